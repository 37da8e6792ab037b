#pragma once

#include <optional>

#include "goldvec/sim/arithmetic/output_stage.hpp"
#include "goldvec/sim/graph/graph.hpp"

namespace goldvec {

struct Weights {
  /// Raw bytes, indexed (filter, row, column, channel within the group).
  xt::xtensor<int8_t, 4> values;
  bool is_signed = true;
  std::vector<int32_t> zero_points;  ///< one per filter
  std::vector<double> scales;        ///< the real value of one accumulator step, per filter

  ByteType type(int filter) const { return {is_signed, zero_points[filter]}; }
  int group_channels() const { return static_cast<int>(values.shape(3)); }
  size_t filter_size() const { return values.size() / values.shape(0); }
  std::span<const int8_t> filter(int index) const {
    return elements(values).subspan(index * filter_size(), filter_size());
  }
};

/// The sum of a filter's positive weights, and the magnitude of the sum of its negative ones, zero point removed.
struct WeightSums {
  int64_t positive = 0;
  int64_t negative = 0;
};

WeightSums weight_sums(const Weights& weights, int filter);

struct Layer : Node {
  Quantization quantization;               ///< of the output
  Weights weights;                         ///< conv
  std::vector<int32_t> input_multipliers;  ///< add: one per channel of the first input, then of the second
  OutputStage stage;                       ///< every operator that accumulates
  std::vector<int8_t> table;               ///< lookup
  std::vector<double> constants;           ///< the means and softmaxes
};

/// An integer network: all that is needed to compute its bits.
struct Model : Graph<Layer> {
  std::string arithmetic;
  std::string calibration;  ///< what the ranges were measured on

  /// Whether the integers are those of a file that was already quantized.
  bool has_quantized_source() const { return calibration == "nothing" || calibration.ends_with(kOpenEndsAlone); }

  /// Ends the `calibration` of such a model, if it had any.
  static constexpr std::string_view kOpenEndsAlone = " (for what the file leaves in float)";

  std::vector<ByteType> input_types(const Layer& layer) const;
  /// Accepts a whole name, or the number that it starts with.
  std::optional<int> layer_index(std::string_view layer_name) const;
  /// The same, but a missing layer is an error.
  int find_layer(std::string_view layer_name) const;
  int64_t macs() const;
};

/// One tensor per layer. Those that a run did not keep are empty.
using Activations = std::vector<Tensor>;

/// A layer's input tensors, in order.
using Inputs = std::vector<const Tensor*>;

template <class T>
std::vector<const T*> inputs_of(const Node& node, const std::vector<T>& tensors) {
  std::vector<const T*> inputs;
  for (const int source : node.inputs) inputs.push_back(&tensors[source]);
  return inputs;
}

/// Rejects tensors that do not have the `shapes` that `layer` takes.
void require_inputs(const Node& layer, std::span<const Shape> shapes, const Inputs& inputs);

/// The range of each output channel's accumulator over all possible inputs. Empty for operators that only move bytes.
std::vector<Bound> accumulator_bounds(const Model& model, const Layer& layer);

/// The width of a signed register that holds any of them.
int accumulator_bits(std::span<const Bound> bounds);

/// Checks every size and index, and that no accumulator can overflow. Everything that runs a model relies on this.
void validate(const Model& model);

/// The part of that which checks one layer's scales, parameters and bounds.
void validate_arithmetic(const Model& model, const Layer& layer);

}  // namespace goldvec
