// The part of IntegerBackend that resizes bilinearly.

#include "goldvec/sim/import/integer_backend.hpp"

namespace goldvec::importing {
namespace {

/// The shares as whole weights with that many fraction bits, if they are exactly such.
std::optional<Blends> exact_blends(const RealBlends& real, int bits) {
  Blends blends{real.cells};
  for (const double share : real.shares) {
    const double weight = std::ldexp(share, bits);
    if (weight != std::floor(weight)) return std::nullopt;
    blends.weights.push_back(static_cast<int32_t>(weight));
  }
  return blends;
}

/// Blends the same values with no negative weight: a pair that names one cell twice gives it all.
Blends tidied(Blends blends) {
  for (size_t pair = 0; pair < blends.cells.size(); pair += 2) {
    if (blends.cells[pair] == blends.cells[pair + 1])
      blends.weights[pair] += std::exchange(blends.weights[pair + 1], 0);
  }
  return blends;
}

Node resizing_node(const Operator& op, const ValueTable& input, const Resizing& resizing, std::any parameters) {
  Node node = node_of(op, input.layers);
  node.name = ops::bilinear.name;
  node.shape = {resizing.height, resizing.width, 0};
  node.parameters = std::move(parameters);
  return node;
}

}  // namespace

Signal IntegerBackend::blend_integers(const ValueTable& values, const Resizing& resizing, const Blends& blends,
                                      Rounding rule) {
  Layer layer = draft_.start(resizing_node(ops::bilinear, values, resizing, tidied(blends)));
  const Shape result = layer.shape;
  // The zero point is blended and rounded with the values.
  NumberFormat format = draft_.input_formats(layer)[0];
  const int64_t zero_point = std::exchange(format.zero_point, 0);
  format.is_narrow = false;
  StandardStage stage = StandardStage::identity(result.channels, format);
  stage.bias.assign(result.channels, zero_point * (1 << 2 * Resizing::kWholeBits));
  stage.shift.assign(result.channels, 2 * Resizing::kWholeBits);
  stage.rounding = rule;
  layer.stage = stage.steps();
  return add(result, append(std::move(layer), *values.grid, values.are_levels));
}

Signal IntegerBackend::resize(Signal input, const Resizing& resizing) {
  const ValueTable values = integers_of(input);
  const Grid& grid = *values.grid;
  const Shape result{resizing.height, resizing.width, shape(input).channels};
  // Float32 holds a byte times two weights of this many bits exactly.
  constexpr int kExactBits = 7;
  const std::optional<Blends> exact = exact_blends(resizing.real, kExactBits);
  if (values.are_levels) {
    // ONNX Runtime blends in integers only where it has put the channels last, as it does behind a convolution. Even
    // there, it takes rows that stay as they are for channels.
    const bool is_blended_in_integers =
        draft_.layers[values.layers[0]].is(ops::conv) && result.height != shape(input).height;
    require(exact || is_blended_in_integers,
            "its runtime blends integers by either of two rules here; resize a dequantized tensor");
    return blend_integers(values, resizing, resizing.whole, Rounding::toward_zero);
  }
  if (resizing.real.rule == BlendRule::tflite) {
    if (grid.format.is_signed) return blend_integers(values, resizing, resizing.whole, Rounding::half_away);
    if (exact)
      return blend_integers(values, resizing, exact_blends(resizing.real, Resizing::kWholeBits).value(),
                            Rounding::half_up);
  }
  if (!exact || !std::ranges::all_of(grid.scales, is_power_of_two)) return add(result, Blended{values, resizing});
  Sums sums = start_sums(input, resizing_node(ops::bilinear, values, resizing, tidied(*exact)), Sums::Form::altered);
  for (size_t c = 0; c < sums.gains.size(); ++c) sums.gains[c] = std::ldexp(grid.scale(c), -2 * kExactBits);
  return add(result, std::move(sums));
}

ValueTable IntegerBackend::quantize_blended(const Blended& blended, const Grid& grid) {
  RealBlends blends = blended.resizing.real;
  require(blended.input.grid->scales.size() + grid.scales.size() == 2, "a bilinear resize has one scale on each side");
  blends.input_scale = {blended.input.grid->scale()};
  const bool rounds_alike =
      blends.rule == BlendRule::tflite ||
      (grid.rounding == Rounding::half_even && (!grid.zero_point_first || grid.format.zero_point == 0));
  require(rounds_alike, "a bilinear resize in float32 must be rounded to even, before any zero point");
  return append(draft_.start(resizing_node(ops::bilinear_float32, blended.input, blended.resizing, blends)), grid);
}

}  // namespace goldvec::importing
