// The ONNX operators that compute.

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

Item gemm_node(const Call& call) {
  Importer& importer = call.importer;
  const Value input = call.integer("transA", 0) != 0 ? importer.transpose(call.value(0), {1, 0}) : call.value(0);
  const Constant weights = call.integer("transB", 0) != 0 ? call.constant(1) : call.constant(1).transposed({1, 0});
  const Constant bias = call.has(2) ? call.constant(2).reshaped({count_of(call.dims(2))}) : Constant::scalar(0);
  const float alpha = call.real("alpha", 1);
  const float beta = call.real("beta", 1);
  if (alpha == 1 && beta == 1) return importer.dense(input, weights, call.has(2) ? &bias : nullptr);
  const Value product =
      importer.apply({Kind::multiply}, importer.dense(input, weights, nullptr), Constant::scalar(alpha));
  return compute_pair(importer, {Kind::add}, product,
                      compute_pair(importer, {Kind::multiply}, bias, Constant::scalar(beta)));
}

Item matmul_node(const Call& call) {
  Constant weights = call.constant(1);
  require(weights.dims.size() >= 2, "its weights must be a matrix");
  // A matrix for each input of a batch will do if they are all one.
  const Dims matrix(weights.dims.end() - 2, weights.dims.end());
  if (weights.dims.size() > 2) {
    const std::vector<double> reals = weights.real().values;
    const int64_t count = count_of(matrix);
    require(!reals.empty() && std::equal(reals.begin() + count, reals.end(), reals.begin()) &&
                (!weights.scales || weights.scales->values.size() + weights.zero_points->values.size() == 2),
            "its weights differ along the batch");
    Constant first{matrix, {weights.values.begin(), weights.values.begin() + count}, weights.format};
    weights = weights.scales ? first.quantized_by(*weights.scales, *weights.zero_points) : first;
  }
  return call.importer.dense(call.value(0), weights.transposed({1, 0}), nullptr);
}

Item batch_norm_node(const Call& call) {
  require(call.integer("training_mode", 0) == 0, "it is in training mode");
  const auto parameter = [&](size_t index) { return call.constant(index).real().broadcast({count_of(call.dims(1))}); };
  Constant gains = parameter(1);
  Constant offsets = parameter(2);
  const Constant means = parameter(3);
  const Constant variances = parameter(4);
  for (size_t c = 0; c < gains.values.size(); ++c) {
    require(variances.values[c] >= 0, "channel {} has a variance of {}", c, variances.values[c]);
    gains.values[c] /= std::sqrt(variances.values[c] + call.real("epsilon", 1e-5F));
    offsets.values[c] -= means.values[c] * gains.values[c];
  }
  // One Keras exporter transposes a dense layer's output first.
  const Dims& dims = call.dims(0);
  const int axis = dims.size() == 2 && dims[1] == 1 ? 0 : 1;
  const Value scaled = call.importer.apply({Kind::multiply}, call.value(0), gains.along(axis, dims.size()));
  return call.importer.apply({Kind::add}, scaled, offsets.along(axis, dims.size()));
}

template <Kind kKind>
Item pair_node(const Call& call) {
  require(call.items.size() == 2, "it must have two inputs");
  return compute_pair(call.importer, {kKind}, call.item(0), call.item(1));
}

Item apply_to(const Call& call, const Operation& operation) {
  return compute_pair(call.importer, operation, call.item(0), Constant::scalar(0));
}

template <Activation kActivation>
Item activation_node(const Call& call) {
  require(call.real("alpha", 1) == 1, "its alpha must be 1");
  return apply_to(call, Operation::of(kActivation));
}

Item leaky_node(const Call& call) {
  const float slope = call.has(1) ? static_cast<float>(call.constant(1).only()) : call.real("alpha", 0.01F);
  return apply_to(call, slope == 0 ? Operation::between(0, INFINITY) : Operation::of(Activation::leaky, slope));
}

Item clip_node(const Call& call) {
  const auto limit = [&](const char* name, size_t input, float usual) {
    const Constant given = call.numbers(name, input);
    return given.values.empty() || std::abs(given.only()) >= std::numeric_limits<float>::max()
               ? usual
               : static_cast<float>(given.only());
  };
  return apply_to(call, Operation::between(limit("min", 1, -INFINITY), limit("max", 2, INFINITY)));
}

/// Min or Max against one number.
template <bool kMaximum>
Item limit_node(const Call& call) {
  require(call.items.size() == 2, "it must have two inputs");
  const size_t tensor = call.is_constant(1) ? 0 : 1;
  const auto limit = static_cast<float>(call.constant(1 - tensor).only());
  return apply_to(call.with({call.item(tensor)}),
                  kMaximum ? Operation::between(limit, INFINITY) : Operation::between(-INFINITY, limit));
}

Item hard_sigmoid_node(const Call& call) {
  const float alpha = call.real("alpha", 0.2F);
  const float beta = call.real("beta", 0.5F);
  if (std::abs(alpha * 6 - 1) < 1e-5 && beta == 0.5) return apply_to(call, Operation::of(Activation::hard_sigmoid));
  Importer& importer = call.importer;
  const Value scaled = importer.apply({Kind::multiply}, call.value(0), Constant::scalar(alpha));
  return importer.apply(Operation::between(0, 1), importer.apply({Kind::add}, scaled, Constant::scalar(beta)));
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

template <bool kMaximum>
Item reduce_node(const Call& call) {
  const Dims axes = call.integers("axes", 1);
  require(!axes.empty(), "it must name its axes");
  return call.importer.reduce(call.value(0), axes, call.integer("keepdims", 1) != 0, kMaximum);
}

Item softmax_node(const Call& call) {
  const Value& input = call.value(0);
  const int64_t opset = call.integer("opset", call.opset);
  const int axis = axis_in(call.integer("axis", opset < 13 ? 1 : -1), input.dims.size());
  if (opset >= 13 || axis + 1 == std::ssize(input.dims)) return call.importer.softmax(input, axis);
  // Older opsets take all the axes from there on as one.
  Dims flat(input.dims.begin(), input.dims.begin() + axis);
  flat.push_back(-1);
  return Importer::reshape(call.importer.softmax(Importer::reshape(input, flat), -1), input.dims);
}

/// Which input cell a nearest Resize takes for an output cell.
int64_t nearest_cell(const Call& call, int64_t cell, int64_t cells, int64_t factor) {
  const bool is_old = call.opset < 11 || call.node.op_type() == "Upsample";
  const auto at = static_cast<double>(cell);
  const auto by = static_cast<double>(factor);
  const auto kModes = name_list("half_pixel", "pytorch_half_pixel", "half_pixel_symmetric", "asymmetric",
                                "tf_half_pixel_for_nn", "align_corners");
  const double centred = (at + 0.5) / by - 0.5;
  const std::array places{
      centred,
      centred,
      centred,
      at / by,
      (at + 0.5) / by,
      at * static_cast<double>(cells - 1) / static_cast<double>(std::max<int64_t>(1, cells * factor - 1))};
  const double place =
      places[choose(kModes, call.text("coordinate_transformation_mode", is_old ? "asymmetric" : "half_pixel"))];
  using enum Rounding;
  const size_t rule = choose(name_list("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
                             call.text("nearest_mode", is_old ? "floor" : "round_prefer_floor"));
  return std::clamp<int64_t>(round_real(place, std::array{half_down, half_up, Rounding::floor, Rounding::ceil}[rule]),
                             0, cells - 1);
}

Item resize_node(const Call& call) {
  require(call.text("mode", "nearest") == "nearest", "only the mode nearest is supported");
  const Dims& dims = call.dims(0);
  const bool by_size = call.has(3) && !call.constant(3).values.empty();
  require(!by_size || call.text("keep_aspect_ratio_policy", "stretch") == "stretch",
          "only the keep_aspect_ratio_policy stretch is supported");
  const Constant given = call.numbers("scales", by_size ? 3 : call.items.size() > 2 ? 2 : 1);
  const Dims axes = call.axes(dims.size());
  require(given.values.size() == axes.size(), "it needs a scale or a size for each axis");
  Dims factors(dims.size(), 1);
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = axis_in(axes[i], dims.size());
    const double factor = axis == 0 ? 1 : given.values[i] / (by_size ? static_cast<double>(dims[axis]) : 1);
    require(factor >= 1 && factor <= 64 && factor == std::floor(factor),
            "it must grow by whole factors up to 64, not {:g}", factor);
    factors[axis] = static_cast<int64_t>(factor);
    for (int64_t cell = 0; factor > 1 && cell < dims[axis] * factors[axis]; ++cell)
      require(nearest_cell(call, cell, dims[axis], factors[axis]) == cell / factors[axis],
              "its modes do not repeat each cell evenly");
  }
  return call.importer.upsample(call.value(0), factors);
}

Item pad_node(const Call& call) {
  const size_t rank = call.dims(0).size();
  const Dims pads = call.integers("pads", 1);
  const Dims axes = call.axes(rank, 3);
  require(pads.size() == 2 * axes.size(), "it needs two amounts for each axis");
  const Constant filling = call.numbers("value", 2);
  require(pads == Dims(pads.size()) ||
              (call.text("mode", "constant") == "constant" && (filling.values.empty() || filling.only() == 0)),
          "only padding with zeros is supported");
  Dims before(rank);
  Dims after(rank);
  for (size_t i = 0; i < axes.size(); ++i)
    std::tie(before[axis_in(axes[i], rank)], after[axis_in(axes[i], rank)]) = std::pair{pads[i], pads[axes.size() + i]};
  return call.importer.pad(call.value(0), before, after);
}

}  // namespace

const Handlers& layer_handlers() {
  using enum Activation;
  static const Handlers handlers{
      {"Conv", conv_node},
      {"Gemm", gemm_node},
      {"MatMul", matmul_node},
      {"BatchNormalization", batch_norm_node},
      {"ImageScaler", image_scaler_node},
      {"Add", pair_node<Kind::add>},
      {"Sum", pair_node<Kind::add>},
      {"Sub", pair_node<Kind::subtract>},
      {"Mul", pair_node<Kind::multiply>},
      {"Div", pair_node<Kind::divide>},
      {"Relu", [](const Call& call) { return apply_to(call, Operation::between(0, INFINITY)); }},
      {"LeakyRelu", leaky_node},
      {"PRelu", leaky_node},
      {"Clip", clip_node},
      {"Min", limit_node<false>},
      {"Max", limit_node<true>},
      {"Sigmoid", activation_node<logistic>},
      {"Tanh", activation_node<Activation::tanh>},
      {"HardSigmoid", hard_sigmoid_node},
      {"HardSwish", activation_node<hard_swish>},
      {"Swish", activation_node<swish>},
      {"Mish", activation_node<mish>},
      {"Softplus", activation_node<softplus>},
      {"MaxPool", [](const Call& call) -> Item { return call.importer.max_pool(call.value(0), sliding_of(call)); }},
      {"AveragePool",
       [](const Call& call) -> Item {
         return call.importer.average_pool(call.value(0), sliding_of(call), call.integer("count_include_pad", 0) != 0,
                                           true);
       }},
      {"GlobalAveragePool", global_pool_node<false>},
      {"GlobalMaxPool", global_pool_node<true>},
      {"ReduceMean", reduce_node<false>},
      {"ReduceMax", reduce_node<true>},
      {"Softmax", softmax_node},
      {"Resize", resize_node},
      {"Upsample", resize_node},
      {"Pad", pad_node},
  };
  return handlers;
}

}  // namespace goldvec::importing
