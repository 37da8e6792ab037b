// Resize and Upsample. Places are found in float32, as ONNX Runtime finds them.

#include "goldvec/sim/import/onnx/call.hpp"

namespace goldvec::importing {
namespace {

bool is_old(const Call& call) { return call.opset < 11 || call.node.op_type() == "Upsample"; }

/// Where in the input each of an axis's outputs lies.
std::vector<float> source_places(const Call& call, int64_t cells, int64_t count, float scale) {
  enum class Mode { half_pixel, pytorch, symmetric, asymmetric, tensorflow, corners };
  const auto modes = name_list("half_pixel", "pytorch_half_pixel", "half_pixel_symmetric", "asymmetric",
                               "tf_half_pixel_for_nn", "align_corners");
  const auto mode = static_cast<Mode>(
      choose(modes, call.text("coordinate_transformation_mode", is_old(call) ? "asymmetric" : "half_pixel")));
  const auto inputs = static_cast<float>(cells);
  const auto outputs = static_cast<float>(count);
  const auto place_of = [&](float at) {
    if (scale == 1) return at;
    if (count == 1 && (mode == Mode::pytorch || mode == Mode::corners)) return 0.0F;
    if (mode == Mode::corners) return at * (inputs - 1) / (outputs - 1);
    if (mode == Mode::asymmetric) return at / scale;
    const float centre = (at + 0.5F) / scale;
    if (mode == Mode::symmetric) return inputs / 2 * (1 - outputs / (scale * inputs)) + centre - 0.5F;
    return mode == Mode::tensorflow ? centre : centre - 0.5F;
  };
  std::vector<float> places;
  for (int64_t i = 0; i < count; ++i) places.push_back(std::clamp(place_of(static_cast<float>(i)), 0.0F, inputs - 1));
  return places;
}

/// Those of every axis.
std::vector<std::vector<float>> all_source_places(const Call& call) {
  const Dims& dims = call.dims(0);
  const bool by_size = call.has(3) && !call.constant(3).values.empty();
  require(!by_size || call.text("keep_aspect_ratio_policy", "stretch") == "stretch",
          "only the keep_aspect_ratio_policy stretch is supported");
  const Constant given = call.numbers("scales", by_size ? 3 : call.items.size() > 2 ? 2 : 1);
  const Dims axes = call.axes(dims.size());
  require(given.values.size() == axes.size(), "it needs a scale or a size for each axis");
  std::vector<std::vector<float>> places;
  for (const int64_t cells : dims) places.push_back(source_places(call, cells, cells, 1));
  for (size_t i = 0; i < axes.size(); ++i) {
    const int axis = axis_in(axes[i], dims.size());
    // A file with a fixed batch repeats its size.
    if (axis == 0 && dims[0] == 1) continue;
    const auto cells = static_cast<float>(dims[axis]);
    const auto stated = static_cast<float>(given.values[i]);
    const float count = by_size ? stated : std::floor(stated * cells);
    require(count >= 1 && count <= kMaxSide, "a side would be {:g}", count);
    places[axis] = source_places(call, dims[axis], static_cast<int64_t>(count), by_size ? stated / cells : stated);
  }
  return places;
}

Item nearest_node(const Call& call, const std::vector<std::vector<float>>& places) {
  using enum Rounding;
  const size_t stated = choose(name_list("round_prefer_floor", "round_prefer_ceil", "floor", "ceil"),
                               call.text("nearest_mode", "round_prefer_floor"));
  std::vector<Dims> cells;
  for (const std::vector<float>& along : places) {
    const bool shrinks = std::ssize(along) < call.dims(0)[cells.size()];
    const Rounding old_rule = shrinks ? Rounding::ceil : Rounding::floor;
    const Rounding rule =
        is_old(call) ? old_rule : std::array{half_down, half_up, Rounding::floor, Rounding::ceil}[stated];
    Dims& own = cells.emplace_back();
    for (const float place : along) own.push_back(round_real(place, rule));
  }
  return resized_to_nearest(call.importer, call.item(0), cells);
}

void add_blends(const std::vector<float>& places, int64_t cells, Resizing& resizing) {
  constexpr int kOne = 1 << Resizing::kWholeBits;
  for (const float place : places) {
    const auto first = static_cast<int32_t>(place);
    const auto second = static_cast<int32_t>(std::min<int64_t>(first + 1, cells - 1));
    const auto distance_to = [&](int32_t cell) {
      return first == second ? 0.5F : std::abs(place - static_cast<float>(cell));
    };
    const int32_t weight = first == second ? 0 : static_cast<int32_t>(place * kOne) - first * kOne;
    resizing.real.cells.insert(resizing.real.cells.end(), {first, second});
    resizing.real.shares.insert(resizing.real.shares.end(), {distance_to(second), distance_to(first)});
    resizing.whole.weights.insert(resizing.whole.weights.end(), {kOne - weight, weight});
  }
  resizing.whole.cells = resizing.real.cells;
}

Item linear_node(const Call& call, const std::vector<std::vector<float>>& places) {
  const Dims& dims = call.dims(0);
  const auto stays = [&](size_t axis) { return std::ssize(places[axis]) == dims[axis]; };
  const bool is_line = dims.size() == 3 && !call.importer.is_quantized();
  require((dims.size() == 4 || is_line) && (stays(1) || stays(dims.size() - 1)),
          "it may blend only the rows and columns of a picture");
  require(call.integer("antialias", 0) == 0, "antialias is not supported");
  const AxisOrder order = stays(1) ? AxisOrder::chw : AxisOrder::hwc;
  const size_t columns = dims.size() - (order == AxisOrder::chw ? 1 : 2);
  Resizing resizing{is_line ? 1 : static_cast<int>(places[columns - 1].size()),
                    static_cast<int>(places[columns].size())};
  add_blends(is_line ? std::vector{0.0F} : places[columns - 1], is_line ? 1 : dims[columns - 1], resizing);
  add_blends(places[columns], dims[columns], resizing);
  return call.importer.resize(call.value(0), order, resizing);
}

}  // namespace

Item resize_node(const Call& call) {
  const std::string mode = call.text("mode", "nearest");
  require(mode == "nearest" || mode == "linear" || mode == "bilinear",
          "only the modes nearest and linear are supported");
  return (mode == "nearest" ? nearest_node : linear_node)(call, all_source_places(call));
}

}  // namespace goldvec::importing
