// The TFLite operators that compute.

#include "goldvec/sim/import/tflite/operators.hpp"
#include "goldvec/sim/import/window.hpp"

namespace goldvec::importing {
namespace {

/// Every windowed operator's options start with its padding and strides, columns first.
Sliding tflite_sliding(const FlatTable& options) {
  return {.stride = {options.get<int32_t>(2), options.get<int32_t>(1)},
          .padding = options.get<int8_t>(0) == 0 ? Sliding::Padding::same_after : Sliding::Padding::given};
}

Sliding tflite_pool(const FlatTable& options) {
  Sliding sliding = tflite_sliding(options);
  sliding.size = {options.get<int32_t>(4), options.get<int32_t>(3)};
  return sliding;
}

/// Integer kernels take a bias as it is stored, whatever its scale says.
std::optional<Constant> tflite_bias(const TfliteCall& call, size_t input = 2) {
  if (!call.has(input)) return std::nullopt;
  const Constant& bias = call.constant(input);
  return Constant{{std::ssize(bias.values)}, bias.values, bias.format};
}

template <bool kDepthwise>
Item convolve(const TfliteCall& call) {
  constexpr int kDilation = kDepthwise ? 5 : 4;
  Sliding sliding = tflite_sliding(call.options);
  sliding.dilation = {call.options.get<int32_t>(kDilation + 1, 1), call.options.get<int32_t>(kDilation, 1)};
  const std::optional<Constant> bias = tflite_bias(call);
  return call.importer.convolve(call.value(0),
                                kDepthwise ? call.constant(1).transposed({3, 1, 2, 0}) : call.constant(1),
                                bias ? &*bias : nullptr, sliding);
}

/// Its padding is that of the convolution which would take its output back to its input.
Item convolve_transposed(const TfliteCall& call) {
  const Dims wanted = call.constant(0).integers();
  require(wanted.size() == 4 && call.dims(1).size() == 4, "only rows and columns can be convolved");
  Sliding sliding = tflite_sliding(call.options);
  sliding.size = {call.dims(1)[1], call.dims(1)[2]};
  const Window back = window_over(picture_shape({1, wanted[1], wanted[2], 1}, AxisOrder::hwc), sliding);
  sliding.before = {back.y.pad_before, back.x.pad_before};
  const std::optional<Constant> bias = tflite_bias(call, 3);
  return call.importer.convolve_transposed(call.value(2), call.constant(1), bias ? &*bias : nullptr, sliding,
                                           {wanted[1], wanted[2]});
}

Item fully_connect(const TfliteCall& call) {
  require(call.options.get<int8_t>(1) == 0 && call.dims(1).size() == 2, "its weights must be a plain matrix");
  const std::optional<Constant> bias = tflite_bias(call);
  const Item rows = call.options.get<uint8_t>(2) != 0 ? call.item(0) : reshaped(call.item(0), {-1, call.dims(1)[1]});
  if (call.is_constant(1) && !call.is_constant(0))
    return call.importer.dense(std::get<Value>(rows), call.constant(1), bias ? &*bias : nullptr);
  require(!call.is_constant(1), "its input cannot be a constant");
  Item product =
      matrix_product(call.importer, rows, with_last_axes_exchanged(call.importer, call.item(1)), MatrixKernel::dense);
  if (!bias || std::ranges::all_of(bias->values, std::logical_not{})) return product;
  require(!bias->format, "a product of two computed tensors cannot have an integer bias");
  return compute_pair(call.importer, {Operation::Kind::add}, product, *bias);
}

Item multiply_batches(const TfliteCall& call) {
  require(!call.is_constant(0) || !call.is_constant(1), "its inputs cannot both be constants");
  const auto matrix = [&](int input) {
    return call.options.get<uint8_t>(input) != 0 ? with_last_axes_exchanged(call.importer, call.item(input))
                                                 : call.item(input);
  };
  return matrix_product(call.importer, matrix(0), matrix(1), MatrixKernel::general);
}

template <Operation::Kind kKind>
Item combine_inputs(const TfliteCall& call) {
  return compute_pair(call.importer, {kKind}, call.item(0), call.item(1));
}

Item apply_to_input(const TfliteCall& call, const Operation& operation) {
  return compute_each(call.importer, operation, call.item(0));
}

template <Activation kActivation>
Item activate_input(const TfliteCall& call) {
  return apply_to_input(call,
                        Operation::of(kActivation, kActivation == Activation::leaky ? call.options.get<float>(0) : 1));
}

float float_exp(float x) { return static_cast<float>(portable::exp(x)); }

/// A table's entry can lie very near a tie, so this takes the float32 steps that LiteRT takes.
Item logistic_of_input(const TfliteCall& call) {
  return apply_to_input(call, Operation::of(Activation::logistic, [](float x) { return 1 / (1 + float_exp(-x)); }));
}

Item gelu_of_input(const TfliteCall& call) {
  return apply_to_input(call, call.options.get<uint8_t>(0) != 0 ? Operation::named("gelu", gelu_by_tanh)
                                                                : Operation::of(Activation::gelu));
}

template <int kNumerator, int kDenominator = 1>
Item raise_input(const TfliteCall& call) {
  return compute_pair(call.importer, {Operation::Kind::power}, call.item(0),
                      Constant::scalar(double{kNumerator} / kDenominator));
}

template <int kCode>
Item clamp_input(const TfliteCall& call) {
  return apply_to_input(call, tflite_limits(kCode));
}

template <bool kMaximum>
Item reduce_input(const TfliteCall& call) {
  return call.importer.reduce(call.value(0), call.constant(1).integers(), call.options.get<uint8_t>(0) != 0, kMaximum);
}

Item sum_input(const TfliteCall& call) {
  const Item mean = reduce_input<false>(call);
  const int64_t count = count_of(call.dims(0)) / count_of(dims_of(mean));
  return compute_pair(call.importer, {Operation::Kind::multiply}, mean, Constant::scalar(static_cast<double>(count)));
}

Item find_largest(const TfliteCall& call) {
  const Dims axis = call.constant(1).integers();
  require(axis.size() == 1, "it takes one axis");
  return squeezed(call.importer.argmax(call.value(0), axis[0]), axis);
}

/// Unsigned bytes and floats are blended in float32, and signed integers with 10 fraction bits.
void add_tflite_blends(const TfliteCall& call, int32_t cells, int32_t count, Resizing& resizing) {
  constexpr int64_t kOne = 1 << Resizing::kWholeBits;
  const int corners = call.options.get<uint8_t>(2) != 0 && count > 1 ? 1 : 0;
  const bool is_centred = call.options.get<uint8_t>(3) != 0;
  const float scale = static_cast<float>(cells - corners) / static_cast<float>(count - corners);
  const int64_t whole_scale = (kOne * (cells - corners) + (count - corners) / 2) / (count - corners);
  for (int32_t i = 0; i < count; ++i) {
    const float place = is_centred ? (static_cast<float>(i) + 0.5F) * scale - 0.5F : static_cast<float>(i) * scale;
    const int32_t first = std::max(0, static_cast<int32_t>(std::floor(place)));
    const float share = place - static_cast<float>(first);
    resizing.real.cells.insert(resizing.real.cells.end(),
                               {first, std::min(static_cast<int32_t>(std::ceil(place)), cells - 1)});
    resizing.real.shares.insert(resizing.real.shares.end(), {1 - share, share});
    const int64_t whole_place = i * whole_scale + (is_centred ? whole_scale / 2 - kOne / 2 : 0);
    const auto whole_first = static_cast<int32_t>(std::max<int64_t>(0, whole_place / kOne));
    const auto whole_second = static_cast<int32_t>(std::min<int64_t>((whole_place + kOne - 1) / kOne, cells - 1));
    const auto weight = static_cast<int32_t>(whole_place - whole_first * kOne);
    resizing.whole.cells.insert(resizing.whole.cells.end(), {whole_first, whole_second});
    resizing.whole.weights.insert(resizing.whole.weights.end(), {int32_t{kOne} - weight, weight});
  }
}

Item blend_input(const TfliteCall& call) {
  const Dims size = call.constant(1).integers();
  require(call.dims(0).size() == 4 && size.size() == 2, "it takes a picture and two sides");
  const Shape input = picture_shape(call.dims(0), AxisOrder::hwc);
  const Shape output = picture_shape({1, size[0], size[1], 1}, AxisOrder::hwc);
  validate(output);
  Resizing resizing{output.height, output.width};
  resizing.real.rule = call.output_format ? BlendRule::tflite : BlendRule::onnx;
  add_tflite_blends(call, input.height, output.height, resizing);
  add_tflite_blends(call, input.width, output.width, resizing);
  return call.importer.resize(call.value(0), AxisOrder::hwc, resizing);
}

Item pass_input(const TfliteCall& call) { return call.item(0); }

}  // namespace

Operation tflite_limits(int code) {
  constexpr std::array<std::pair<float, float>, 3> kLimits{{{0, INFINITY}, {-1, 1}, {0, 6}}};
  require(code >= 1 && code <= 3, "fused activation {} is not supported", code);
  return Operation::between(kLimits.at(code - 1).first, kLimits.at(code - 1).second);
}

const TfliteOperators& tflite_layer_operators() {
  using Kind = Operation::Kind;
  using enum TfliteOperator::Scales;
  static const TfliteOperators operators{
      {"CONV_2D", {convolve<false>, applied, 3}},
      {"DEPTHWISE_CONV_2D", {convolve<true>, applied, 4}},
      {"TRANSPOSE_CONV", {convolve_transposed, applied, 3}},
      {"FULLY_CONNECTED", {fully_connect, applied, 0}},
      {"BATCH_MATMUL", {multiply_batches}},
      {"AVERAGE_POOL_2D",
       {[](const TfliteCall& call) -> Item {
          return call.importer.average_pool(call.value(0), tflite_pool(call.options), false, false);
        },
        ignored, 5}},
      {"MAX_POOL_2D",
       {[](const TfliteCall& call) -> Item { return call.importer.max_pool(call.value(0), tflite_pool(call.options)); },
        ignored, 5}},
      {"MEAN", {reduce_input<false>}},
      {"SUM", {sum_input, unsupported}},
      {"REDUCE_MAX", {reduce_input<true>, ignored}},
      {"ARG_MAX", {find_largest}},
      {"RESIZE_BILINEAR", {blend_input, ignored}},
      {"SOFTMAX", {[](const TfliteCall& call) -> Item {
         return call.importer.softmax(call.value(0), -1, {call.options.get<float>(0)});
       }}},
      {"LOG_SOFTMAX", {[](const TfliteCall& call) -> Item {
         return call.importer.softmax(call.value(0), -1, {.takes_logarithm = true});
       }}},
      {"ADD", {combine_inputs<Kind::add>, applied, 0}},
      {"SUB", {combine_inputs<Kind::subtract>, applied, 0}},
      {"MUL", {combine_inputs<Kind::multiply>, applied, 0}},
      {"DIV", {combine_inputs<Kind::divide>, unsupported, 0}},
      {"POW", {combine_inputs<Kind::power>, unsupported}},
      {"MAXIMUM", {combine_inputs<Kind::maximum>, ignored}},
      {"MINIMUM", {combine_inputs<Kind::minimum>, ignored}},
      {"PRELU", {combine_inputs<Kind::leak>}},
      {"RELU", {clamp_input<1>}},
      {"RELU_N1_TO_1", {clamp_input<2>}},
      {"RELU6", {clamp_input<3>}},
      {"RELU_0_TO_1", {[](const TfliteCall& call) { return apply_to_input(call, Operation::between(0, 1)); }}},
      {"LEAKY_RELU", {activate_input<Activation::leaky>}},
      {"LOGISTIC", {logistic_of_input}},
      {"TANH", {activate_input<Activation::tanh>}},
      {"HARD_SWISH", {activate_input<Activation::hard_swish>}},
      {"ELU", {activate_input<Activation::elu>}},
      {"GELU", {gelu_of_input}},
      {"EXP", {[](const TfliteCall& call) { return apply_to_input(call, Operation::named("exp", float_exp)); }}},
      {"ABS",
       {[](const TfliteCall& call) {
          return apply_to_input(call, Operation::named("abs", [](float x) { return std::abs(x); }));
        },
        unsupported}},
      {"NEG",
       {[](const TfliteCall& call) {
          return compute_pair(call.importer, {Kind::multiply}, call.item(0), Constant::scalar(-1));
        },
        unsupported}},
      {"SQUARE", {raise_input<2>, unsupported}},
      {"SQRT", {raise_input<1, 2>, unsupported}},
      {"RSQRT", {raise_input<-1, 2>, unsupported}},
      {"QUANTIZE", {pass_input}},
      {"DEQUANTIZE", {pass_input}},
  };
  return operators;
}

}  // namespace goldvec::importing
