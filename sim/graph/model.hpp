#pragma once

#include <optional>

#include "goldvec/sim/arithmetic/accumulator.hpp"
#include "goldvec/sim/arithmetic/output_stage.hpp"
#include "goldvec/sim/graph/graph.hpp"

namespace goldvec {

/// What validate() has proven of a layer that sums, for all possible inputs.
struct ProvenWidths {
  int sum_bits = 64;    ///< of a signed register that holds any of its sums
  int stage_bits = 64;  ///< the same for every value in its output stage
};

struct Layer : Node {
  Quantization quantization{};  ///< of the output
  // These three belong to operators that sum.
  Accumulator accumulator{};
  OutputStage stage{};
  ProvenWidths proven{};

  Storage storage() const { return quantization.storage(); }
  Storage sum_storage() const { return proven.sum_bits <= kInt32.bits() ? kInt32 : kInt64; }

  /// Its geometry, its output's format and its operator's parameters.
  Fields fields();
};

/// An integer network: all that is needed to compute its bits.
struct Model : Graph<Layer> {
  std::string arithmetic;
  std::string calibration;  ///< what the ranges were measured on

  /// Whether its integers came from a file or from the user, and not from the quantizer.
  bool has_quantized_source() const { return calibration == "nothing" || calibration.ends_with(kOpenEndsAlone); }

  bool has_own_integers() const { return arithmetic == kOwnArithmetic; }

  /// The `arithmetic` of a model that the user built.
  static constexpr std::string_view kOwnArithmetic = "own";
  /// Ends the `calibration` of a model that was already quantized, if it had any.
  static constexpr std::string_view kOpenEndsAlone = " (for what the file leaves in float)";

  std::vector<NumberFormat> input_formats(const Layer& layer) const;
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

/// Rejects tensors that do not have the shapes and the storage that `layer` takes.
void require_inputs(const Node& layer, std::span<const Shape> shapes, std::span<const NumberFormat> formats,
                    const Inputs& inputs);

/// The range of each output channel's sum over all possible inputs. Empty for an operator that does not sum.
std::vector<Bound> accumulator_bounds(const Model& model, const Layer& layer);

/// Checks every size and index, and proves that no sum can overflow. Everything that runs a model relies on this.
void validate(Model& model);

/// The part of that which checks one layer's formats, parameters and bounds.
void validate_arithmetic(const Model& model, Layer& layer);

}  // namespace goldvec
