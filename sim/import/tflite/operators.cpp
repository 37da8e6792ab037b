// Codes and field numbers are those of TFLite's schema, which only ever adds to them.

#include "goldvec/sim/import/tflite/operators.hpp"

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
std::optional<Constant> tflite_bias(const TfliteCall& call) {
  if (!call.has(2)) return std::nullopt;
  const Constant& bias = call.constant(2);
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

Item fully_connect(const TfliteCall& call) {
  require(call.options.get<int8_t>(1) == 0 && call.dims(1).size() == 2, "its weights must be a plain matrix");
  const std::optional<Constant> bias = tflite_bias(call);
  const Value rows =
      call.options.get<uint8_t>(2) != 0 ? call.value(0) : Importer::reshape(call.value(0), {-1, call.dims(1)[1]});
  return call.importer.dense(rows, call.constant(1), bias ? &*bias : nullptr);
}

template <Operation::Kind kKind>
Item combine_inputs(const TfliteCall& call) {
  return compute_pair(call.importer, {kKind}, call.item(0), call.item(1));
}

template <Activation kActivation>
Item activate_input(const TfliteCall& call) {
  return call.importer.apply(
      Operation::of(kActivation, kActivation == Activation::leaky ? call.options.get<float>(0) : 1), call.value(0));
}

/// By the code of a fused activation.
Operation tflite_limits(int code) {
  constexpr std::array<std::pair<float, float>, 3> kLimits{{{0, INFINITY}, {-1, 1}, {0, 6}}};
  require(code >= 1 && code <= 3, "fused activation {} is not supported", code);
  return Operation::between(kLimits.at(code - 1).first, kLimits.at(code - 1).second);
}

template <int kCode>
Item clamp_input(const TfliteCall& call) {
  return call.importer.apply(tflite_limits(kCode), call.value(0));
}

Item concatenate_inputs(const TfliteCall& call) {
  std::vector<Value> parts;
  for (size_t i = 0; i < call.items.size(); ++i) parts.push_back(call.value(i));
  return call.importer.concatenate(parts, call.options.get<int32_t>(0));
}

Item pad_input(const TfliteCall& call) {
  const Dims pads = call.constant(1).reshaped({std::ssize(call.dims(0)), 2}).transposed({1, 0}).integers();
  const auto middle = pads.begin() + std::ssize(call.dims(0));
  return call.importer.pad(call.value(0), {pads.begin(), middle}, {middle, pads.end()});
}

Item resize_input(const TfliteCall& call) {
  const Dims& dims = call.dims(0);
  const Dims size = call.constant(1).integers();
  require(dims.size() == 4 && size.size() == 2 && size[0] % dims[1] == 0 && size[1] % dims[2] == 0 &&
              call.options.get<uint8_t>(0) == 0,
          "it must repeat each cell evenly");
  return call.importer.upsample(call.value(0), {1, size[0] / dims[1], size[1] / dims[2], 1});
}

Item space_to_depth(const TfliteCall& call) {
  const int64_t block = call.options.get<int32_t>(0);
  const Dims& dims = call.dims(0);
  require(dims.size() == 4 && block > 0, "it takes a picture and a positive block");
  const Item split = reshaped(call.item(0), {1, dims[1] / block, block, dims[2] / block, block, -1});
  return reshaped(transposed(call.importer, split, {0, 1, 3, 2, 4, 5}), call.output_dims);
}

template <bool kMaximum>
Item reduce_input(const TfliteCall& call) {
  return call.importer.reduce(call.value(0), call.constant(1).integers(), call.options.get<uint8_t>(0) != 0, kMaximum);
}

Item reshape_input(const TfliteCall& call) { return reshaped(call.item(0), call.output_dims); }
Item pass_input(const TfliteCall& call) { return call.item(0); }

constexpr auto kTfliteOperators = std::to_array<TfliteOperator>({
    {0, "ADD", combine_inputs<Operation::Kind::add>, 0},
    {1, "AVERAGE_POOL_2D",
     [](const TfliteCall& call) -> Item {
       return call.importer.average_pool(call.value(0), tflite_pool(call.options), false, false);
     },
     5},
    {2, "CONCATENATION", concatenate_inputs, 1},
    {3, "CONV_2D", convolve<false>, 3},
    {4, "DEPTHWISE_CONV_2D", convolve<true>, 4},
    {6, "DEQUANTIZE", pass_input},
    {9, "FULLY_CONNECTED", fully_connect, 0},
    {14, "LOGISTIC", activate_input<Activation::logistic>},
    {17, "MAX_POOL_2D",
     [](const TfliteCall& call) -> Item { return call.importer.max_pool(call.value(0), tflite_pool(call.options)); },
     5},
    {18, "MUL", combine_inputs<Operation::Kind::multiply>, 0},
    {19, "RELU", clamp_input<1>},
    {20, "RELU_N1_TO_1", clamp_input<2>},
    {21, "RELU6", clamp_input<3>},
    {22, "RESHAPE", reshape_input},
    {25, "SOFTMAX",
     [](const TfliteCall& call) -> Item {
       return call.importer.softmax(call.value(0), -1, call.options.get<float>(0));
     }},
    {26, "SPACE_TO_DEPTH", space_to_depth},
    {28, "TANH", activate_input<Activation::tanh>},
    {34, "PAD", pad_input},
    {39, "TRANSPOSE",
     [](const TfliteCall& call) { return transposed(call.importer, call.item(0), call.constant(1).integers()); }},
    {40, "MEAN", reduce_input<false>},
    {41, "SUB", combine_inputs<Operation::Kind::subtract>, 0},
    {43, "SQUEEZE", reshape_input},
    {70, "EXPAND_DIMS", reshape_input},
    {82, "REDUCE_MAX", reduce_input<true>},
    {97, "RESIZE_NEAREST_NEIGHBOR", resize_input},
    {98, "LEAKY_RELU", activate_input<Activation::leaky>},
    {114, "QUANTIZE", pass_input},
    {117, "HARD_SWISH", activate_input<Activation::hard_swish>},
    {5, "DEPTH_TO_SPACE"},
    {11, "L2_NORMALIZATION"},
    {16, "LSTM"},
    {23, "RESIZE_BILINEAR"},
    {36, "GATHER"},
    {42, "DIV"},
    {44, "UNIDIRECTIONAL_SEQUENCE_LSTM"},
    {45, "STRIDED_SLICE"},
    {47, "EXP"},
    {49, "SPLIT"},
    {53, "CAST"},
    {54, "PRELU"},
    {55, "MAXIMUM"},
    {56, "ARG_MAX"},
    {57, "MINIMUM"},
    {65, "SLICE"},
    {67, "TRANSPOSE_CONV"},
    {74, "SUM"},
    {77, "SHAPE"},
    {83, "PACK"},
    {88, "UNPACK"},
    {111, "ELU"},
    {126, "BATCH_MATMUL"},
    {150, "GELU"},
});

}  // namespace

const TfliteOperator* find_tflite_operator(int code) {
  const auto* found = std::find_if(kTfliteOperators.begin(), kTfliteOperators.end(),
                                   [&](const TfliteOperator& op) { return op.code == code; });
  return found == kTfliteOperators.end() ? nullptr : found;
}

bool keeps_grid(const TfliteOperator& op) {
  constexpr std::array kMovers{concatenate_inputs, pad_input,     resize_input,
                               space_to_depth,     reshape_input, reduce_input<true>};
  return op.name.ends_with("POOL_2D") || op.name == "TRANSPOSE" ||
         std::count(kMovers.begin(), kMovers.end(), op.compute) > 0;
}

Item compute(const TfliteOperator& op, const TfliteCall& call) {
  Item result = op.compute(call);
  const int fused = op.activation_field < 0 ? 0 : call.options.get<uint8_t>(op.activation_field);
  return fused == 0 ? result : compute_pair(call.importer, tflite_limits(fused), result, Constant::scalar(0));
}

}  // namespace goldvec::importing
