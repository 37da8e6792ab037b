#include "goldvec/sim/import/window.hpp"

#include "goldvec/sim/support/integers.hpp"

namespace goldvec::importing {
namespace {

WindowAxis axis_over(int64_t cells, const Sliding& sliding, size_t i) {
  constexpr int64_t kLongest = 4096;
  const int64_t stride = sliding.stride[i];
  int64_t before = sliding.before[i];
  int64_t after = sliding.after[i];
  require(std::min({sliding.size[i], stride, sliding.dilation[i]}) > 0 && std::min(before, after) >= 0 &&
              std::max({sliding.size[i], stride, sliding.dilation[i], before, after}) <= kLongest,
          "size, stride and dilation must lie in 1..{0}, and padding in 0..{0}", kLongest);
  const int64_t size = (sliding.size[i] - 1) * sliding.dilation[i] + 1;
  if (sliding.padding != Sliding::Padding::given) {
    const int64_t total = std::max<int64_t>(0, (ceil_div(cells, stride) - 1) * stride + size - cells);
    before = (total + (sliding.padding == Sliding::Padding::same_before ? 1 : 0)) / 2;
    after = total - before;
  } else if (const int64_t last = round_up(cells + before + after - size, stride);
             sliding.covers_the_end && last < cells + before) {
    after = std::max(after, last + size - cells - before);
  }
  return {static_cast<int>(size), static_cast<int>(stride), static_cast<int>(before), static_cast<int>(after)};
}

std::vector<double> one_per_filter(const Constant& part, int64_t filters) {
  const std::vector<double> values = part.broadcast({filters, part.dims[1], part.dims[2], part.dims[3]}).values;
  const size_t run = values.size() / filters;
  std::vector<double> result;
  for (size_t i = 0; i < values.size(); ++i) {
    if (i % run == 0) result.push_back(values[i]);
    require(values[i] == result.back(), "its weights' scale or zero point changes within a filter");
  }
  return result;
}

}  // namespace

Window window_over(Shape input, const Sliding& sliding) {
  return {axis_over(input.height, sliding, 0), axis_over(input.width, sliding, 1)};
}

Filters filters_of(const Constant& weights, std::array<int64_t, 2> dilation) {
  require(!weights.values.empty(), "it has no weights");
  const Dims& dims = weights.dims;
  const Dims spread{dims[0], (dims[1] - 1) * dilation[0] + 1, (dims[2] - 1) * dilation[1] + 1, dims[3]};
  if (spread != dims) require_modest(count_of(spread), "a dilated filter bank");
  Filters filters{xt::xtensor<float, 4>::from_shape(spread), weights.format};
  if (weights.scales) {
    for (const double scale : one_per_filter(*weights.scales, dims[0]))
      filters.scales.push_back(static_cast<float>(scale));
    for (const double zero_point : one_per_filter(*weights.zero_points, dims[0])) {
      require(zero_point == std::floor(zero_point) && std::abs(zero_point) < 1 << 16,
              "a zero point of {} is not a small integer", zero_point);
      filters.zero_points.push_back(static_cast<int32_t>(zero_point));
    }
  }
  if (spread == dims) {
    std::copy(weights.values.begin(), weights.values.end(), filters.values.data());
    return filters;
  }
  for (size_t i = 0; i < filters.values.size(); ++i)
    filters.values.flat(i) = static_cast<float>(weights.scales ? filters.zero_points[i / filters.filter_size()] : 0);
  const Dims strides = strides_of(spread);
  const Indices places = strided_indices(dims, {strides[0], strides[1] * dilation[0], strides[2] * dilation[1], 1});
  for (size_t i = 0; i < places.size(); ++i) filters.values.flat(places[i]) = static_cast<float>(weights.values[i]);
  return filters;
}

}  // namespace goldvec::importing
