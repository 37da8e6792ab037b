#pragma once

#include <deque>
#include <variant>

#include "goldvec/sim/image/samples.hpp"
#include "goldvec/sim/import/cells.hpp"
#include "goldvec/sim/import/draft.hpp"

namespace goldvec::importing {

/// Keeps a quantized graph's integers. What lies between two quantizers is held back until the second says its grid.
class IntegerBackend final : public Backend {
 public:
  /// `arithmetic`, if given, replaces the runtime's output stages. `calibration` is for ends that have no quantizer.
  IntegerBackend(Shape input, Element element, const Runtime& runtime, const std::optional<Arithmetic>& arithmetic,
                 std::function<Samples(InputSpec)> calibration);

  NetworkInfo& info() override { return draft_; }
  Shape shape(Signal signal) const override { return signals_[signal].shape; }
  bool has_layers() const override { return draft_.size() > 1 || has_sums_; }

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
  struct State {
    Shape shape;
    std::variant<RealInput, Cells, Sums, Moved, Probabilities, Curved> value;
    std::string tensor{};
  };

  template <class Kind>
  const Kind* as(Signal signal) const {
    return std::get_if<Kind>(&signals_[signal].value);
  }
  Signal add(Shape shape, decltype(State::value) value);
  /// A layer that is made, and its bytes.
  Cells append(Layer layer, const Grid& grid, bool as_levels = false);
  Cells append_lookup(const Cells& cells, std::vector<int8_t> table, const Grid& grid);
  /// The signal as the bytes of a layer.
  Cells bytes_of(Signal signal);
  Cells settle_input(const Grid& grid);
  Sums start_sums(Signal input, Node node, Sums::Form form);
  Cells quantize_sums(Sums sums, const Grid& grid);
  std::optional<Layer> as_add_layer(const Cells& cells, std::span<const int8_t> table, const Grid& grid) const;
  Cells quantized(Signal signal, const Grid& grid);
  Grid open_grid(Signal signal);
  /// `input_is_real` says that the samples are to set the input's own scale.
  const Samples& samples(bool input_is_real);

  Draft<Model> draft_;
  std::deque<State> signals_;
  const Runtime& runtime_;
  std::optional<Arithmetic> arithmetic_;
  std::function<Samples(InputSpec)> calibration_;
  std::optional<Samples> samples_;
  std::optional<Grid> input_grid_;
  std::vector<bool> named_by_integers_;
  bool moved_biases_ = false;
  bool has_sums_ = false;
};

}  // namespace goldvec::importing
