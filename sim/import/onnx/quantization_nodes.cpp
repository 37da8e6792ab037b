// The ONNX and QONNX operators that quantize. Each QOperator is its float operator between those.

#include "goldvec/sim/import/onnx/call.hpp"

namespace goldvec::importing {
namespace {

/// A scale or a zero point, shaped to broadcast to a tensor of `dims`.
Constant spread_over(const Constant& part, const Dims& dims, int64_t axis, int64_t block) {
  if (part.values.size() == 1) return part.reshaped({});
  const int own = axis_in(axis, dims.size());
  if (block <= 0) return part.along(own, dims.size());
  Dims blocks = dims;
  blocks[own] = (dims[own] - 1) / block + 1;
  require(part.dims == blocks, "{} is not {} in blocks of {}", text_of(part.dims), text_of(dims), block);
  const Dims strides = strides_of(dims);
  Constant result{dims, {}, part.format};
  for (int64_t i = 0, inner = strides[own], count = count_of(dims); i < count; ++i)
    result.values.push_back(
        part.values[(i / inner / dims[own] * blocks[own] + i / inner % dims[own] / block) * inner + i % inner]);
  return result;
}

int64_t sole_zero_point(const Constant& zero_points) {
  const Dims values = zero_points.integers();
  require(!values.empty() && zero_points.values == std::vector(values.size(), static_cast<double>(values[0])),
          "a tensor that the network computes has one whole zero point");
  return values[0];
}

Item quantize_by(Importer& importer, const Item& item, Grid grid, const Constant& scale, const Constant& zero_point,
                 bool as_integers) {
  if (const auto* value = std::get_if<Value>(&item)) {
    grid.format.zero_point = sole_zero_point(zero_point);
    return importer.quantize(*value, grid, scale, as_integers);
  }
  Constant levels = std::get<Constant>(item).real().quantized_by(scale, zero_point);
  const Constant scales = levels.scales->broadcast(levels.dims);
  const Dims zero_points = levels.zero_points->broadcast(levels.dims).integers();
  for (size_t i = 0; i < levels.values.size(); ++i) {
    require(std::isfinite(levels.values[i]), "a weight or bias is a NaN or an infinity");
    grid.scales[0] = static_cast<float>(scales.values[i]);
    grid.format.zero_point = zero_points[i];
    levels.values[i] = static_cast<double>(grid.level(static_cast<float>(levels.values[i])));
  }
  levels.format = {grid.format.bits, grid.format.is_signed};
  return as_integers ? Constant{levels.dims, levels.values, levels.format} : levels;
}

/// Inputs `scale` and the next are the scale and the zero point, which lie along `axis` if they are lists.
struct Parameters {
  Constant scale, zero_point;

  Parameters(const Call& call, const Dims& dims, std::optional<size_t> scale_input, size_t zero_input, int64_t axis)
      : scale(scale_input ? call.constant(*scale_input) : Constant::scalar(1)),
        zero_point(call.has(zero_input) ? call.constant(zero_input) : Constant{{}, {0}, NumberFormat{8, false}}) {
    for (Constant* part : {&scale, &zero_point}) *part = spread_over(*part, dims, axis, call.integer("block_size", 0));
  }
};

Item quantized_at(const Call& call, const Item& item, size_t scale_input, int64_t axis = 1) {
  const Parameters given(call, dims_of(item), scale_input, scale_input + 1, axis);
  const int64_t stated = call.integer("output_dtype", 0);
  const FileFormat format = stated != 0 ? file_format_of(stated) : given.zero_point.format;
  require(format.has_value(), "only integers can be quantized to");
  return quantize_by(call.importer, item, {*format}, given.scale, given.zero_point, true);
}

Item dequantized(const Call& call, size_t input, std::optional<size_t> scale_input, size_t zero_input, int64_t axis) {
  const Parameters given(call, call.dims(input), scale_input, zero_input, axis);
  if (!call.is_constant(input))
    return call.importer.dequantize(call.value(input), {{.zero_point = sole_zero_point(given.zero_point)}},
                                    given.scale);
  require(call.constant(input).format.has_value() && !call.constant(input).scales, "input {} is not an integer tensor",
          input);
  return call.constant(input).quantized_by(given.scale, given.zero_point);
}

/// An input that its scale and zero point follow.
Item dequantized_at(const Call& call, size_t input, int64_t axis = 1) {
  return dequantized(call, input, input + 1, input + 2, axis);
}

Item in_float(const Call& call, std::string_view op, std::vector<std::optional<Item>> inputs) {
  return find_handler(op)(call.with(std::move(inputs)));
}

std::optional<Item> optional_item(const Call& call, size_t index) {
  return call.has(index) ? std::optional(call.item(index)) : std::nullopt;
}

/// QLinearX of one input, or of two.
template <size_t kInputs>
Item qlinear_node(const Call& call) {
  require(call.integer("channels_last", 0) == 0, "its channels must come first");
  const std::string op = call.node.op_type().substr(std::string_view("QLinear").size());
  std::vector<std::optional<Item>> inputs{dequantized_at(call, 0)};
  if (kInputs == 2) inputs.emplace_back(dequantized_at(call, 3, op == "Conv" ? 0 : -1));
  if (op == "Conv") inputs.push_back(optional_item(call, 8));
  Call typed = call;
  // Without a zero point, the output has the type of the input.
  if (!call.has(3 * kInputs + 1)) {
    typed.items.resize(3 * kInputs + 2);
    typed.items.back() =
        std::make_shared<Item>(Constant{{}, {0}, call.has(2) ? call.constant(2).format : NumberFormat{8, false}});
  }
  return quantized_at(typed, in_float(call, op, inputs), 3 * kInputs);
}

Item qgemm_node(const Call& call) {
  require(call.real("alpha", 1) == 1, "its alpha must be 1");
  const Item sums = in_float(call, "Gemm",
                             {dequantized_at(call, 0), dequantized_at(call, 3, call.integer("transB", 0) != 0 ? 0 : 1),
                              optional_item(call, 6)});
  return call.has(7) ? quantized_at(call, sums, 7) : sums;
}

Item qlinear_concat_node(const Call& call) {
  std::vector<std::optional<Item>> parts;
  for (size_t input = 2; input < call.items.size(); input += 3) parts.emplace_back(dequantized_at(call, input));
  return quantized_at(call, in_float(call, "Concat", parts), 0);
}

template <bool kConv>
Item integer_node(const Call& call) {
  return in_float(call, kConv ? "Conv" : "MatMul",
                  {dequantized(call, 0, {}, 2, 1), dequantized(call, 1, {}, 3, kConv ? 0 : -1)});
}

/// The levels are -1 and 1. A floor tells the signs apart.
Item bipolar(Importer& importer, const Item& item, const Constant& scale) {
  const Constant zero = Constant::scalar(0);
  const Item below = quantize_by(importer, item, {.format = {1}, .rounding = Rounding::floor}, scale, zero, false);
  const Item spread = compute_pair(importer, {Operation::Kind::multiply}, below, Constant::scalar(2));
  return quantize_by(importer, compute_pair(importer, {Operation::Kind::add}, spread, scale), {.format = {2}}, scale,
                     zero, false);
}

Item quant_node(const Call& call) {
  const double bits = call.constant(3).only();
  require(bits >= 1 && bits <= 64 && bits == std::floor(bits), "its width must be 1 to 64 bits, not {:g}", bits);
  const NumberFormat format{static_cast<int>(bits), call.integer("signed", 1) != 0, call.integer("narrow", 1) != 0};
  validate(format);
  if (bits == 1 && format.is_signed) {
    require(sole_zero_point(call.constant(2)) == 0, "a signed bit cannot have a zero point");
    return bipolar(call.importer, call.item(0), call.constant(1));
  }
  using enum Rounding;
  constexpr std::array kRules{half_even,      half_even,   Rounding::ceil, Rounding::floor,
                              away_from_zero, toward_zero, half_away,      half_to_zero};
  const size_t rule = choose(name_list("round", "half_even", "ceil", "floor", "up", "down", "half_up", "half_down"),
                             call.text("rounding_mode", "ROUND"));
  const Grid grid{.format = format, .rounding = kRules.at(rule), .zero_point_first = true};
  return quantize_by(call.importer, call.item(0), grid, call.constant(1), call.constant(2), false);
}

}  // namespace

const Handlers& quantization_handlers() {
  static const Handlers handlers{
      {"QuantizeLinear", [](const Call& call) { return quantized_at(call, call.item(0), 1, call.integer("axis", 1)); }},
      {"DequantizeLinear", [](const Call& call) { return dequantized_at(call, 0, call.integer("axis", 1)); }},
      {"QLinearConv", qlinear_node<2>},
      {"QLinearMatMul", qlinear_node<2>},
      {"QLinearAdd", qlinear_node<2>},
      {"QLinearMul", qlinear_node<2>},
      {"QLinearLeakyRelu", qlinear_node<1>},
      {"QLinearSigmoid", qlinear_node<1>},
      {"QLinearSoftmax", qlinear_node<1>},
      {"QLinearAveragePool", qlinear_node<1>},
      {"QLinearGlobalAveragePool", qlinear_node<1>},
      {"QLinearConcat", qlinear_concat_node},
      {"QGemm", qgemm_node},
      {"ConvInteger", integer_node<true>},
      {"MatMulInteger", integer_node<false>},
      {"Quant", quant_node},
      {"IntQuant", quant_node},
      {"BipolarQuant", [](const Call& call) { return bipolar(call.importer, call.item(0), call.constant(1)); }},
  };
  return handlers;
}

}  // namespace goldvec::importing
