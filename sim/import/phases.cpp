#include "goldvec/sim/import/phases.hpp"

#include "goldvec/sim/support/integers.hpp"

namespace goldvec::importing {
namespace {

/// Output `stride * q + phase` takes input `q + offset` through tap `phase + cut - stride * offset`.
WindowAxis window_of_offsets(int64_t cells, int64_t taps, int64_t stride, int64_t cut, int64_t outputs) {
  constexpr int64_t kLongest = 4096;
  require(
      stride > 0 && stride <= 64 && std::abs(cut) <= kLongest && taps <= kLongest && outputs > 0 && outputs <= kMaxSide,
      "its stride must lie in 1..64, its size and padding within {}, and its output must not be empty", kLongest);
  const int64_t before = std::max<int64_t>(0, (taps - 1 - cut) / stride);
  const int64_t ahead = std::max<int64_t>(0, (stride - 1 + cut) / stride);
  const int64_t after = std::max<int64_t>(0, ceil_div(outputs, stride) + ahead - cells);
  return {static_cast<int>(before + ahead + 1), 1, static_cast<int>(before), static_cast<int>(after)};
}

}  // namespace

Phases::Phases(Shape input, const Filters& transposed, int groups, const Sliding& sliding, std::array<int64_t, 2> size)
    : stride_(sliding.stride), size_(size), group_filters_(static_cast<int>(transposed.count()) / groups) {
  const auto [count, height, width, depth] = transposed.values.shape();
  require(count % groups == 0, "{} groups do not divide {} filters", groups, count);
  window = {window_of_offsets(input.height, static_cast<int64_t>(height), stride_[0], sliding.before[0], size[0]),
            window_of_offsets(input.width, static_cast<int64_t>(width), stride_[1], sliding.before[1], size[1])};
  const auto phases = static_cast<int>(stride_[0] * stride_[1]);
  const Dims sides{static_cast<int64_t>(count) * phases, window.y.size, window.x.size, static_cast<int64_t>(depth)};
  require_modest(count_of(sides), "a transposed filter bank");
  filters = {xt::xtensor<float, 4>::from_shape(sides), transposed.format};
  const Shape kernel{static_cast<int>(height), static_cast<int>(width), 1};
  for_each_position({groups, phases, group_filters_}, [&](Position own) {
    const size_t filter = source_filters.size();
    const int source = source_filters.emplace_back(own.y * group_filters_ + own.channel);
    const bool is_quantized = !transposed.scales.empty();
    if (is_quantized) {
      filters.scales.push_back(transposed.scales[source]);
      filters.zero_points.push_back(transposed.zero_points[source]);
    }
    const auto nothing = static_cast<float>(is_quantized ? transposed.zero_points[source] : 0);
    for_each_position({window.y.size, window.x.size, static_cast<int>(sides[3])}, [&](Position at) {
      const auto row =
          static_cast<int>(own.x / stride_[1] + sliding.before[0] - stride_[0] * (at.y - window.y.pad_before));
      const auto column =
          static_cast<int>(own.x % stride_[1] + sliding.before[1] - stride_[1] * (at.x - window.x.pad_before));
      filters.values(filter, at.y, at.x, at.channel) =
          kernel.contains(row, column) ? transposed.values(source, row, column, at.channel) : nothing;
    });
  });
}

Indices Phases::places(Shape result) const {
  const auto phases = static_cast<int>(stride_[0] * stride_[1]);
  const int count = result.channels / phases;
  Indices places;
  places.reserve(result.size());
  for_each_position({static_cast<int>(size_[0]), static_cast<int>(size_[1]), 1}, [&](Position at) {
    const auto phase = static_cast<int>(at.y % stride_[0] * stride_[1] + at.x % stride_[1]);
    const Position cell{static_cast<int>(at.y / stride_[0]), static_cast<int>(at.x / stride_[1]),
                        phase * group_filters_};
    for (int first = 0; first < count; first += group_filters_) {
      const auto start = static_cast<int32_t>(result.index(cell)) + first * phases;
      for (int i = 0; i < group_filters_; ++i) places.push_back(start + i);
    }
  });
  return places;
}

}  // namespace goldvec::importing
