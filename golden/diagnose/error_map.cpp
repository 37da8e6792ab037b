#include "goldvec/golden/diagnose/error_map.hpp"

#include <cstring>
#include <numeric>

#include "goldvec/golden/diagnose/evidence.hpp"

namespace goldvec {
namespace {

/// Names the lanes of a tile if the errors keep to at most half of them in every tile.
std::string tile_pattern(std::span<const int64_t> counts) {
  for (const size_t tile : {2, 3, 4, 8, 16, 32, 64}) {
    if (2 * tile > counts.size()) break;
    std::vector<int64_t> lanes(tile);
    for (size_t i = 0; i < counts.size(); ++i) lanes[i % tile] += counts[i];
    const auto is_wrong = [](int64_t count) { return count > 0; };
    const auto used = static_cast<size_t>(std::count_if(lanes.begin(), lanes.end(), is_wrong));
    const auto wrong = static_cast<size_t>(std::count_if(counts.begin(), counts.end(), is_wrong));
    if (2 * used <= tile && wrong > used && wrong >= used * (counts.size() / tile))
      return fmt::format("; lanes {} of every tile of {}", ranges_of(lanes), tile);
  }
  return "";
}

std::string describe_axis(std::string_view name, std::span<const int64_t> counts) {
  const auto wrong = std::count_if(counts.begin(), counts.end(), [](int64_t count) { return count > 0; });
  if (wrong == std::ssize(counts)) return fmt::format("{}: all {}", name, wrong);
  return fmt::format("{}: {} of {} ({}){}", name, wrong, counts.size(), ranges_of(counts), tile_pattern(counts));
}

template <class T>
ErrorMap map_errors_of(const Tensor& expected, const Tensor& actual) {
  using Difference = std::conditional_t<sizeof(T) <= 2, int, int64_t>;
  ErrorMap errors;
  const Shape shape = errors.shape = expected.shape();
  errors.by_channel.resize(shape.channels);
  errors.by_row.resize(shape.height);
  errors.by_column.resize(shape.width);
  const Shape heat{std::min(shape.height, ErrorMap::kHeatSide), std::min(shape.width, ErrorMap::kHeatSide), 1};
  errors.heat = make_tensor<int32_t>(heat);
  errors.heat.fill(0);
  for_each_position({shape.height, shape.width, 1}, [&](Position at) {
    const T* right = expected.data<T>() + shape.index(at);
    const T* got = actual.data<T>() + shape.index(at);
    if (std::memcmp(right, got, shape.channels * sizeof(T)) == 0) return;
    const int first = static_cast<int>(std::mismatch(right, right + shape.channels, got).first - right);
    if (!errors.first || first < errors.first->channel) errors.first = {at.y, at.x, first};
    int wrong = 0;
    int too_high = 0;
    auto largest = static_cast<Difference>(errors.largest);
    int64_t* __restrict by_channel = errors.by_channel.data();
    for (int c = 0; c < shape.channels; ++c) {
      wrong += got[c] != right[c] ? 1 : 0;
      too_high += got[c] > right[c] ? 1 : 0;
      by_channel[c] += got[c] != right[c] ? 1 : 0;
      // A difference of 64-bit values may not fit, and is then the largest there is.
      using Distance = std::make_unsigned_t<Difference>;
      const Distance distance =
          static_cast<Distance>(std::max(got[c], right[c])) - static_cast<Distance>(std::min(got[c], right[c]));
      largest = std::max(largest,
                         static_cast<Difference>(std::min<Distance>(distance, std::numeric_limits<Difference>::max())));
    }
    errors.count += wrong;
    errors.too_high += too_high;
    errors.largest = largest;
    errors.by_row[at.y] += wrong;
    errors.by_column[at.x] += wrong;
    errors.heat(at.y * heat.height / shape.height, at.x * heat.width / shape.width, 0) += wrong;
    if (at.y == 0 || at.x == 0 || at.y == shape.height - 1 || at.x == shape.width - 1) errors.on_border += wrong;
  });
  return errors;
}

}  // namespace

ErrorMap map_errors(const Tensor& expected, const Tensor& actual) {
  return visit_storage(expected.storage(), [&]<class T>(T) { return map_errors_of<T>(expected, actual); });
}

size_t first_difference(const Tensor& a, const Tensor& b, size_t first, size_t end) {
  const int8_t* byte = std::mismatch(a.address(first), a.address(end), b.address(first)).first;
  return (byte - a.data()) / a.storage().bytes;
}

int64_t count_differences(const Tensor& a, const Tensor& b) {
  return a.visit([&]<class T>(std::span<const T> values) {
    return std::inner_product(values.begin(), values.end(), b.data<T>(), int64_t{0}, std::plus{}, std::not_equal_to{});
  });
}

std::string ranges_of(std::span<const int64_t> counts) {
  constexpr size_t kMostRanges = 6;
  std::vector<std::string> ranges;
  for (size_t first = 0, end = 0; first < counts.size() && ranges.size() <= kMostRanges; first = end + 1) {
    for (end = first; end < counts.size() && counts[end] > 0;) ++end;
    if (end > first)
      ranges.push_back(ranges.size() == kMostRanges ? "..."
                       : end == first + 1           ? std::to_string(first)
                                                    : fmt::format("{}-{}", first, end - 1));
  }
  return fmt::format("{}", fmt::join(ranges, ", "));
}

std::vector<std::string> describe(const ErrorMap& errors) {
  const Shape shape = errors.shape;
  const double inner = std::max(0.0, shape.height - 2.0) * std::max(0.0, shape.width - 2.0);
  return {describe_axis("channels", errors.by_channel), describe_axis("rows", errors.by_row),
          describe_axis("columns", errors.by_column),
          fmt::format("border: {} of {} errors, in {:.0f}% of the pixels", errors.on_border, errors.count,
                      100 - 100 * inner / static_cast<double>(shape.pixels())),
          fmt::format("sign: {} too high, {} too low, by at most {}", errors.too_high, errors.count - errors.too_high,
                      errors.largest)};
}

}  // namespace goldvec
