#pragma once

#include <deque>
#include <set>
#include <variant>

#include "goldvec/sim/image/samples.hpp"
#include "goldvec/sim/import/draft.hpp"
#include "goldvec/sim/import/value_table.hpp"

namespace goldvec::importing {

/// Keeps a quantized graph's integers. What lies between two quantizers is held back until the second says its grid.
class IntegerBackend final : public Backend {
 public:
  /// `arithmetic`, if given, replaces the runtime's output stages. `calibration` is for ends that have no quantizer.
  IntegerBackend(std::span<const Node> inputs, std::span<const FileFormat> formats, const Runtime& runtime,
                 const std::optional<Arithmetic>& arithmetic, std::function<Samples(InputSpecs)> calibration);

  NetworkInfo& info() override { return draft_; }
  Shape shape(Signal signal) const override { return signals_[signal].shape; }
  std::optional<int> unread_input(Signal signal) const override;

  Signal convolve(Signal input, const Window& window, int groups, const Filters& filters,
                  const Constant* bias) override;
  Signal move(Node node, const std::vector<Signal>& inputs) override;
  Signal average(Signal input, const Window& window, Average kind) override;
  Signal pad(Signal input, const Window& window) override;
  Signal apply(const Operation& operation, Signal input, const Constant& operand) override;
  Signal combine(const Operation& operation, Signal first, Signal second) override;
  Signal softmax(Signal input, float sharpness) override;
  Signal quantize(Signal input, const Grid& grid, bool as_integers) override;
  Signal dequantize(Signal input, Grid grid) override;
  void name(Signal signal, const std::string& tensor) override;
  void output(Signal signal) override;

  Model finish();

 private:
  struct RealInput {};
  /// Values that are moved before they are quantized; quantizing them first gives the same.
  struct Moved {
    Node node;
    std::vector<Signal> inputs;
  };
  struct Probabilities {
    Signal logits;
    float sharpness;
  };
  /// A curve applied to sums, which only a network's output may be.
  struct Curved {
    Signal sums;
    Operation curve;
  };
  /// Two tensors that are too wide for a table of every pair of their values.
  struct WidePair {
    PairFunction function;
    ValueTable first, second;
    float low = -INFINITY;
    float high = INFINITY;
  };
  struct State {
    Shape shape;
    std::variant<RealInput, ValueTable, Sums, Moved, Probabilities, Curved, WidePair> value;
    std::string tensor{};
  };

  template <class Kind>
  const Kind* as(Signal signal) const {
    return std::get_if<Kind>(&signals_[signal].value);
  }
  Signal add(Shape shape, decltype(State::value) value);
  /// A layer that is made, and its integers.
  ValueTable append(Layer layer, const Grid& grid, bool as_levels = false);
  ValueTable append_lookup(const ValueTable& values, IntegerArray table, const Grid& grid);
  /// The signal as the integers of a layer.
  ValueTable integers_of(Signal signal);
  ValueTable settle_input(int input, const Grid& grid);
  Sums start_sums(Signal input, Node node, Sums::Form form);
  /// Each value as a sum of one, for a tensor that is too wide for a table.
  Sums as_sums(Signal input);
  Signal combine_wide(const Operation& operation, Signal first, Signal second);
  ValueTable quantize_sums(Sums sums, const Grid& grid);
  ValueTable quantize_pair(const WidePair& pair, const Grid& grid);
  ValueTable quantize_values(Signal signal, const Grid& grid);
  std::optional<Layer> as_add_layer(const ValueTable& values, const IntegerArray& table, const Grid& grid) const;
  ValueTable quantized(Signal signal, const Grid& grid);
  Grid open_grid(Signal signal);
  /// `input_is_real` says that the samples are to set the input's own scale.
  const Samples& samples(bool input_is_real);

  Draft<Model> draft_;
  std::deque<State> signals_;
  const Runtime& runtime_;
  std::optional<Arithmetic> arithmetic_;
  std::function<Samples(InputSpecs)> calibration_;
  std::optional<Samples> samples_;
  std::vector<std::optional<Grid>> input_grids_;
  std::vector<bool> named_by_integers_;
  bool moved_biases_ = false;
  std::set<int> summed_layers_;  ///< those that sums read, which may not be layers yet
};

}  // namespace goldvec::importing
