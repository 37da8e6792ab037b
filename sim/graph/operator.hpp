#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/graph/network.hpp"

namespace goldvec {

/// An input tensor, with the format in which a layer reads it.
struct Operand {
  const Tensor* tensor;
  NumberFormat format;

  Shape shape() const { return tensor->shape(); }
  /// A fault may read the bits with the other signedness.
  int64_t value(size_t index) const { return format.wrapped((*tensor)[index]); }
  int64_t value(Position at) const { return value(shape().index(at)); }
  int64_t centred(Position at) const { return value(at) - format.zero_point; }
};

using Operands = std::span<const Operand>;
using FloatInputs = std::span<const FloatTensor* const>;
using Shapes = std::span<const Shape>;
using Formats = std::span<const NumberFormat>;

/// The input and the channel whose values fill an output channel. Either is kEvery if there are several.
struct ChannelSource {
  static constexpr int kEvery = -1;
  int input = 0;
  int channel = 0;
};

/// One product of a sum: `weight` times an input element less its zero point.
struct Term {
  int input;
  Position at;
  int64_t weight;
  /// In a product of two tensors, the cell of the second input that stands in the place of the weight.
  std::optional<Position> partner{};

  int64_t factor(Operands operands) const { return partner ? operands[1].centred(*partner) : weight; }
};

/// The definition of one kind of layer. It knows nothing of the quantizer or of the engine.
struct Operator {
  enum class Kind {
    input,
    sums,      ///< has an accumulator and an output stage, and `bounds` and `terms`
    moves,     ///< keeps the format of its inputs, and has `channel_source`
    own_rule,  ///< has neither: a table, a softmax, or a rule of another runtime
  };
  static constexpr int kAnyCount = -1;

  std::string_view name;
  Kind kind;
  int input_count = 1;
  /// Lists the layer's own parameters, if it has any.
  Fields (*parameters)(Node&) = nullptr;
  Shape (*output_shape)(const Node&, Shapes inputs) = nullptr;
  /// The float layer, before its activation. The output is already sized.
  void (*run_float)(const FloatLayer&, FloatInputs, FloatTensor& output) = nullptr;
  /// The integer definition: one element's exact sum, or the element itself.
  int64_t (*element)(const Layer&, Operands, Position) = nullptr;
  /// Rejects parameters that do not fit the layer.
  void (*check)(const Layer&, Shapes, Formats) = nullptr;
  /// The range of each channel's exact sum, over all possible inputs.
  std::vector<Bound> (*bounds)(const Layer&, Shapes, Formats) = nullptr;
  /// The products that `element` sums, in the order of row, column and channel.
  std::vector<Term> (*terms)(const Layer&, Shapes, Position) = nullptr;
  ChannelSource (*channel_source)(const Node&, Shapes, int channel) = nullptr;
  /// Multiply-accumulates for one output element, if it has weights.
  int64_t (*macs_per_element)(const Node&, Shapes) = nullptr;

  bool accumulates() const { return kind == Kind::sums; }
  bool moves_values() const { return kind == Kind::moves; }
};

/// Serves as Operator::parameters.
template <class Parameters>
Fields list_parameters(Node& node) {
  return node.edit<Parameters>().fields();
}

namespace ops {
extern const Operator input;
}

}  // namespace goldvec
