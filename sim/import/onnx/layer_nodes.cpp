// The ONNX operators that sum or pool.

#include "goldvec/sim/import/onnx/call.hpp"

namespace goldvec::importing {
namespace {

using Kind = Operation::Kind;

Sliding sliding_of(const Call& call) {
  const size_t axes = call.dims(0).size() - 2;
  require(axes == 1 || axes == 2, "only rows and columns can be windowed, not {}", text_of(call.dims(0)));
  Sliding sliding;
  const auto read = [&](const char* name, std::array<int64_t, 2>& sides, size_t part = 0, size_t parts = 1) {
    const Dims given = call.integers(name);
    require(given.empty() || given.size() == axes * parts, "{} does not fit {} axes", name, axes);
    if (!given.empty()) std::copy_n(&given[part * axes], axes, sides.end() - axes);
  };
  read("kernel_shape", sliding.size);
  read("strides", sliding.stride);
  read("dilations", sliding.dilation);
  using enum Sliding::Padding;
  const size_t mode = choose(name_list("notset", "valid", "same_upper", "same_lower"), call.text("auto_pad", "NOTSET"));
  sliding.padding = std::array{given, given, same_after, same_before}[mode];
  if (mode == 0) {
    read("pads", sliding.before, 0, 2);
    read("pads", sliding.after, 1, 2);
  }
  sliding.covers_the_end = call.integer("ceil_mode", 0) != 0;
  return sliding;
}

Item conv_node(const Call& call) {
  const Constant& weights = call.constant(1);
  const Dims& dims = weights.dims;
  const Sliding sliding = sliding_of(call);
  require(
      dims.size() == call.dims(0).size() && call.integer("group", 1) == call.dims(0)[1] / std::max<int64_t>(dims[1], 1),
      "weights of {} do not fit an input of {}", text_of(dims), text_of(call.dims(0)));
  const Constant arranged = dims.size() == 3 ? weights.reshaped({dims[0], dims[1], 1, dims[2]}).transposed({0, 2, 3, 1})
                                             : weights.transposed({0, 2, 3, 1});
  return call.importer.convolve(call.value(0), arranged, call.optional(2), sliding);
}

Item transposed_conv_node(const Call& call) {
  const Dims& dims = call.dims(1);
  const Dims& input = call.dims(0);
  Sliding sliding = sliding_of(call);
  const int64_t groups = call.integer("group", 1);
  require(dims.size() == input.size() && dims[0] == input[1] && groups > 0 && dims[0] % groups == 0,
          "weights of {} do not fit an input of {}", text_of(dims), text_of(input));
  const std::array<int64_t, 2> taps{dims.size() == 4 ? dims[2] : 1, dims.back()};
  const std::array<int64_t, 2> cells{dims.size() == 4 ? input[2] : 1, input.back()};
  const Dims extra = call.integers("output_padding");
  const Dims stated = call.integers("output_shape");
  std::array<int64_t, 2> size{1, 1};
  for (size_t i = 4 - dims.size(); i < 2; ++i) {
    const auto own = [&](const Dims& list) { return list.size() >= 2 - i ? list[list.size() + i - 2] : 0; };
    const int64_t full = (cells[i] - 1) * sliding.stride[i] + (taps[i] - 1) * sliding.dilation[i] + 1 + own(extra);
    size[i] = full - sliding.before[i] - sliding.after[i];
    if (stated.empty() && sliding.padding == Sliding::Padding::given) continue;
    size[i] = stated.empty() ? std::min(full, cells[i] * sliding.stride[i]) : own(stated);
    sliding.before[i] =
        (std::max<int64_t>(0, full - size[i]) + (sliding.padding == Sliding::Padding::same_after ? 0 : 1)) / 2;
  }
  const Constant weights = call.constant(1)
                               .reshaped({groups, dims[0] / groups, dims[1], taps[0], taps[1]})
                               .transposed({0, 2, 3, 4, 1})
                               .reshaped({groups * dims[1], taps[0], taps[1], dims[0] / groups});
  return call.importer.convolve_transposed(call.value(0), weights, call.optional(2), sliding, size);
}

Item gemm_node(const Call& call) {
  Importer& importer = call.importer;
  const auto matrix = [&](size_t input, bool is_transposed) {
    return is_transposed ? transposed(importer, call.item(input), {1, 0}) : call.item(input);
  };
  const Item left = matrix(0, call.integer("transA", 0) != 0);
  const bool is_transposed = call.integer("transB", 0) != 0;
  const float alpha = call.real("alpha", 1);
  const float beta = call.real("beta", 1);
  const bool has_plain_bias =
      !call.has(2) || (call.is_constant(2) && (call.dims(2).size() < 2 || call.dims(2)[0] == 1));
  if (alpha == 1 && beta == 1 && call.is_constant(1) && has_plain_bias) {
    const Constant bias = call.has(2) ? call.constant(2).reshaped({count_of(call.dims(2))}) : Constant::scalar(0);
    return importer.dense(std::get<Value>(left), std::get<Constant>(matrix(1, !is_transposed)),
                          call.has(2) ? &bias : nullptr);
  }
  const auto times = [&](const Item& item, float factor) {
    return factor == 1 ? item : compute_pair(importer, {Kind::multiply}, item, Constant::scalar(factor));
  };
  const Item product = times(matrix_product(importer, left, matrix(1, is_transposed), MatrixKernel::dense), alpha);
  return call.has(2) ? compute_pair(importer, {Kind::add}, product, times(call.item(2), beta)) : product;
}

Item matmul_node(const Call& call) {
  return matrix_product(call.importer, call.item(0), call.item(1), MatrixKernel::dense);
}

Item batch_norm_node(const Call& call) {
  require(call.integer("training_mode", 0) == 0, "it is in training mode");
  const auto parameter = [&](size_t index) { return call.constant(index).real().broadcast({count_of(call.dims(1))}); };
  Constant gains = parameter(1);
  Constant offsets = parameter(2);
  const Constant means = parameter(3);
  const Constant variances = parameter(4);
  for (size_t c = 0; c < gains.values.size(); ++c) {
    const double variance = variances.values[c] + call.real("epsilon", 1e-5F);
    require(variance > 0, "channel {} has a variance of {}", c, variances.values[c]);
    if (!call.importer.is_quantized()) {
      gains.values[c] /= std::sqrt(variance);
      offsets.values[c] -= means.values[c] * gains.values[c];
      continue;
    }
    // A table must round as ONNX Runtime does.
    const float gain = 1 / std::sqrt(static_cast<float>(variance)) * static_cast<float>(gains.values[c]);
    gains.values[c] = gain;
    offsets.values[c] = static_cast<float>(offsets.values[c]) - static_cast<float>(means.values[c]) * gain;
  }
  // One Keras exporter transposes a dense layer's output first.
  const Dims& dims = call.dims(0);
  const int axis = dims.size() == 2 && dims[1] == 1 ? 0 : 1;
  const Value scaled = call.importer.apply({Kind::multiply}, call.value(0), gains.along(axis, dims.size()));
  return call.importer.apply({Kind::add}, scaled, offsets.along(axis, dims.size()));
}

Item image_scaler_node(const Call& call) {
  const Value scaled = call.importer.apply({Kind::multiply}, call.value(0), Constant::scalar(call.real("scale", 1)));
  return call.attribute("bias") != nullptr ? call.importer.apply({Kind::add}, scaled, call.numbers("bias").along(1, 4))
                                           : scaled;
}

template <bool kMaximum>
Item global_pool_node(const Call& call) {
  return call.importer.reduce(call.value(0), call.dims(0).size() == 3 ? Dims{2} : Dims{2, 3}, true, kMaximum);
}

enum class Reduction { mean, sum, maximum };

template <Reduction kReduction>
Item reduce_node(const Call& call) {
  if (call.integers("axes", 1).empty() && call.integer("noop_with_empty_axes", 0) != 0) return call.item(0);
  const Dims axes = call.axes(call.dims(0).size(), 1);
  const bool keeps_axes = call.integer("keepdims", 1) != 0;
  const Value result = call.importer.reduce(call.value(0), axes, keeps_axes, kReduction == Reduction::maximum);
  if (kReduction != Reduction::sum) return result;
  const int64_t count = count_of(call.dims(0)) / count_of(result.dims);
  return call.importer.apply({Kind::multiply}, result, Constant::scalar(static_cast<double>(count)));
}

template <bool kLogarithm>
Item softmax_node(const Call& call) {
  const Value& input = call.value(0);
  const Softmax form{.takes_logarithm = kLogarithm};
  const int64_t opset = call.integer("opset", call.opset);
  const int axis = axis_in(call.integer("axis", opset < 13 ? 1 : -1), input.dims.size());
  if (opset >= 13 || axis + 1 == std::ssize(input.dims)) return call.importer.softmax(input, axis, form);
  // Older opsets take all the axes from there on as one.
  Dims flat(input.dims.begin(), input.dims.begin() + axis);
  flat.push_back(-1);
  return Importer::reshape(call.importer.softmax(Importer::reshape(input, flat), -1, form), input.dims);
}

Item argmax_node(const Call& call) {
  const int64_t axis = call.integer("axis", 0);
  const Value places = call.importer.argmax(call.value(0), axis, {call.integer("select_last_index", 0) != 0});
  return call.integer("keepdims", 1) != 0 ? places : squeezed(places, {axis});
}

}  // namespace

const Handlers& layer_handlers() {
  static const Handlers handlers{
      {"Conv", conv_node},
      {"ConvTranspose", transposed_conv_node},
      {"Gemm", gemm_node},
      {"MatMul", matmul_node},
      {"BatchNormalization", batch_norm_node},
      {"ImageScaler", image_scaler_node},
      {"MaxPool", [](const Call& call) -> Item { return call.importer.max_pool(call.value(0), sliding_of(call)); }},
      {"AveragePool",
       [](const Call& call) -> Item {
         return call.importer.average_pool(call.value(0), sliding_of(call), call.integer("count_include_pad", 0) != 0,
                                           true);
       }},
      {"GlobalAveragePool", global_pool_node<false>},
      {"GlobalMaxPool", global_pool_node<true>},
      {"ReduceMean", reduce_node<Reduction::mean>},
      {"ReduceSum", reduce_node<Reduction::sum>},
      {"ReduceMax", reduce_node<Reduction::maximum>},
      {"Softmax", softmax_node<false>},
      {"LogSoftmax", softmax_node<true>},
      {"ArgMax", argmax_node},
      {"Resize", resize_node},
      {"Upsample", resize_node},
  };
  return handlers;
}

}  // namespace goldvec::importing
