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
  Shape layer_shape(int layer) const override { return draft_.layers[layer].shape; }
  bool is_quantized() const override { return true; }
  bool takes_element_constants(Signal signal) const override;
  Shape shape(Signal signal) const override { return signals_[signal].shape; }
  std::optional<int> unread_input(Signal signal) const override;

  Signal convolve(Signal input, const Window& window, int groups, const Filters& filters,
                  const Constant* bias) override;
  Signal move(Node node, const std::vector<Signal>& inputs) override;
  Signal average(Signal input, const Window& window, Average kind) override;
  Signal pad(Node node, Signal input) override;
  Signal resize(Signal input, const Resizing& resizing) override;
  Signal multiply_matrices(Signal first, Signal second, MatrixKernel kernel) override;
  Signal apply(const Operation& operation, Signal input, const Constant& operand) override;
  Signal combine(const Operation& operation, Signal first, Signal second) override;
  Signal softmax(Signal input, Softmax form) override;
  Signal argmax(Signal input, TieRule rule) override;
  Signal quantize(Signal input, const Grid& grid, bool as_integers) override;
  Signal dequantize(Signal input, Grid grid) override;
  void mark_as_float(Signal signal) override;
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
    Softmax form;
    bool is_in_floats = false;
  };
  /// A function of sums that no output stage has.
  struct Curved {
    Signal sums;
    FloatCurve curve;
    std::string name;
    /// If the function is one activation alone.
    std::optional<Operation> activation{};
  };
  /// Values that are held to limits before they are quantized; quantizing them first gives the same.
  struct Limited {
    Signal input;
    Operation limit;
    Constant operand;
  };
  /// A resize in float32, whose rounding depends on its output's scale.
  struct Blended {
    ValueTable input;
    Resizing resizing;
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
    std::variant<RealInput, ValueTable, Sums, Moved, Probabilities, Curved, WidePair, Limited, Blended> value;
    std::string tensor{};
    /// What it has already been quantized to.
    std::vector<std::pair<Grid, ValueTable>> quantized{};
    /// The network's input, if that is not yet quantized and this only moves or limits it.
    std::optional<Signal> real_input{};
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
  Signal apply_to_parts(const Operation& operation, Signal input, const Constant& operand);
  /// The signal as a function of sums, if it is one.
  std::optional<Curved> as_curved(Signal signal) const;
  /// The signal as a function of one byte, which need not lie on a grid.
  ValueTable function_of_byte(Signal signal);
  /// Adds or subtracts exactly. Either signal may be sums, which then become a wide layer.
  Signal add_exactly(const Operation& operation, Signal first, Signal second);
  /// A layer whose outputs are the sums themselves, before their bias.
  int append_bare_sums(const Sums& sums);
  /// A resize of the stored integers, which keeps their grid.
  Signal blend_integers(const ValueTable& values, const Resizing& resizing, const Blends& blends, Rounding rule);
  /// `append`, for a layer that the file's runtime sums in float32, and perhaps not exactly.
  ValueTable append_float_sum(Layer layer, const Grid& grid);
  ValueTable quantize_average(const Sums& sums, Layer mean, const Grid& grid);
  ValueTable quantize_curved(const Curved& curved, const Grid& grid);
  ValueTable quantize_limited(const Limited& limited, const Grid& grid);
  ValueTable quantize_blended(const Blended& blended, const Grid& grid);
  ValueTable quantize_moved(const Moved& moved, const Grid& grid);
  ValueTable quantize_probabilities(const Probabilities& softmax, const Grid& grid);
  void add_notes(const Model& model);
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
  std::vector<int> float_sums_;
  std::set<int> plain_softmaxes_;  ///< those that do not scale their input, as a class head does not
  std::set<int> summed_layers_;    ///< those that sums read, which may not be layers yet
};

}  // namespace goldvec::importing
