#pragma once

#include <span>
#include <string_view>

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/graph/network.hpp"

namespace goldvec {

struct LayerQuantizer;

/// An input tensor, with how to read its bytes.
struct Operand {
  const Tensor* tensor;
  Shape shape;
  ByteType type;

  const int8_t* bytes(Position at) const { return tensor->data() + shape.index(at); }
  int value(Position at) const { return type.value(*bytes(at)); }
  int centred(Position at) const { return type.centred(*bytes(at)); }
};

using Operands = std::span<const Operand>;
using FloatInputs = std::span<const FloatTensor* const>;

/// The input channel whose bytes fill an output channel.
struct ChannelSource {
  static constexpr int kEvery = -1;
  int input = 0;
  int channel = 0;
};

/// One product of an accumulator: `weight` times an input element less its zero point.
struct Term {
  int input;
  Position at;
  int32_t weight;
};

/// All that goldvec knows about one kind of layer. An operator accumulates, and then has an output stage, `bounds`,
/// `terms` and `quantize`; or it moves bytes, and has `channel_source`; or it is another runtime's own rule, which only
/// imported models hold, and has `check`.
struct Operator {
  static constexpr int kAnyCount = -1;

  std::string_view name;
  int input_count = 1;
  Shape (*output_shape)(const Node&, std::span<const Shape> inputs) = nullptr;
  /// The float layer, before its activation. The output is already sized.
  void (*run_float)(const FloatLayer&, FloatInputs, FloatTensor& output) = nullptr;
  /// The integer definition: one element's accumulator, or the value moved there.
  int32_t (*element)(const Layer&, Operands, Position) = nullptr;
  /// Also checks the sizes of the layer's parameters.
  std::vector<Bound> (*bounds)(const Layer&, std::span<const Shape>, std::span<const ByteType>) = nullptr;
  /// The products that `element` sums, for explaining them and for solving for inputs.
  std::vector<Term> (*terms)(const Layer&, std::span<const Shape>, Position) = nullptr;
  void (*quantize)(const LayerQuantizer&, Layer&) = nullptr;
  ChannelSource (*channel_source)(const Node&, std::span<const Shape>, int channel) = nullptr;
  /// Of the layer's table or constants.
  void (*check)(const Layer&, std::span<const ByteType>) = nullptr;

  bool accumulates() const { return bounds != nullptr; }
};

namespace ops {
extern const Operator input, conv, maxpool, avgpool, add, route, reorg, upsample, shuffle;
extern const Operator lookup, mean, mean_float32, softmax, softmax_float32;
}  // namespace ops

const Operator& find_operator(std::string_view name);

/// The output shape of a layer that works element by element.
Shape same_shape(const Node& node, std::span<const Shape> inputs);

/// The output shape of a sliding window that keeps the channels.
Shape slide(const Node& node, std::span<const Shape> inputs);

/// The same, for a window that must hold at least one cell.
Shape slide_over_cells(const Node& node, std::span<const Shape> inputs);

ChannelSource any_channel(const Node& node, std::span<const Shape> inputs, int channel);
ChannelSource same_channel(const Node& node, std::span<const Shape> inputs, int channel);

/// Calls `visit(ky, kx, y, x)` for each cell of the window of output `at` that lies inside the input.
template <class Visit>
void for_each_tap(const Window& window, Shape input, Position at, Visit visit) {
  for (int ky = 0; ky < window.y.size; ++ky) {
    for (int kx = 0; kx < window.x.size; ++kx) {
      const int y = window.y.start(at.y) + ky;
      const int x = window.x.start(at.x) + kx;
      if (input.contains(y, x)) visit(ky, kx, y, x);
    }
  }
}

}  // namespace goldvec
