#include "goldvec/golden/faults/stream_faults.hpp"

#include <set>

#include "goldvec/sim/support/integers.hpp"

namespace goldvec {

int64_t StreamFault::slot(const Slots& slots, Shape shape, Position at) const {
  const size_t pixel =
      transposed ? static_cast<size_t>(at.x) * shape.height + at.y : static_cast<size_t>(at.y) * shape.width + at.x;
  return static_cast<int64_t>(slots.of(pixel, at.channel) ^ (reversed_lanes - 1)) + offset;
}

bool StreamFault::turns(const Tensor& expected, const IntegerArray& stream) const {
  const Shape shape = expected.shape();
  const Slots slots(layout, shape);
  const auto size = static_cast<int64_t>(slots.count());
  if (std::ssize(stream) != size && std::ssize(stream) != round_up<int64_t>(size, reversed_lanes) + offset)
    return false;
  const auto agrees = [&](Position at) {
    const int64_t place = slot(slots, shape, at);
    return place < 0 || place >= std::ssize(stream) || stream[place] == expected.at(at);
  };
  // Scattered samples reject nearly every candidate at once.
  for (uint64_t i = 1; i <= 64; ++i) {
    if (!agrees(shape.position(i * 2654435761 % shape.size()))) return false;
  }
  bool all = true;
  for_each_position(shape, [&](Position at) { all = all && agrees(at); });
  return all;
}

std::vector<StreamFault> stream_faults(const Layout& layout, Shape shape, int element_bytes) {
  std::vector<StreamFault> faults;
  std::vector<Layout> orders{layout};
  const auto same_order = [&](const Layout& a, const Layout& b) {
    const Slots first(a, shape);
    const Slots second(b, shape);
    bool same = first.count() == second.count();
    for (size_t i = 0; same && i < std::min<size_t>(shape.pixels(), 64); ++i) same = first.of(i, 0) == second.of(i, 0);
    for (int c = 0; same && c < shape.channels; ++c) same = first.of(0, c) == second.of(0, c);
    return same;
  };
  for (const char* name :
       {"chw", "hwc", "blocked:2", "blocked:4", "blocked:8", "blocked:16", "blocked:32", "blocked:64", "hwc:4", "hwc:8",
        "hwc:16", "hwc:32", "mmul:4x8x8", "mmul:4x8x4", "mmul:8x8x8", "mmul:2x8x8"}) {
    const Layout other = Layout::parse(name);
    if (Slots::fit(other, shape) &&
        std::none_of(orders.begin(), orders.end(), [&](const Layout& known) { return same_order(known, other); }))
      orders.push_back(other);
  }
  for (const Layout& order : orders) {
    const std::string id = "layout:" + order.name();
    const std::string fix =
        fmt::format("The values are right but in {0} order, not {1}; give --layout {0}, or reorder them.", order.name(),
                    layout.name());
    if (order != layout) faults.push_back({.id = id, .fix = fix, .layout = order, .counted = order.name() == "hwc"});
    for (const int lanes : {2, 4, 8, 16, 32, 64}) {
      const int bytes = lanes * element_bytes;
      const std::string swap_id = fmt::format("byte_order:{}", 8 * bytes);
      const std::string swap_fix = fmt::format(
          "The values in each {0}-bit word are reversed; give --bus-bits {0} and the other --byte-order, or swap the "
          "lanes.",
          8 * bytes);
      if (2 * static_cast<size_t>(lanes) > shape.size()) break;
      faults.push_back({.id = order == layout ? swap_id : fmt::format("{}+{}", id, swap_id),
                        .fix = order == layout ? swap_fix : fmt::format("{} {}", fix, swap_fix),
                        .layout = order,
                        .reversed_lanes = lanes,
                        .counted = order == layout && bytes == 4});
    }
  }
  if (std::min(shape.height, shape.width) > 1)
    faults.push_back({.id = "layout:transposed",
                      .fix = "The values are right, but rows and columns are exchanged; swap those two loops.",
                      .layout = layout,
                      .transposed = true,
                      .counted = true});
  std::set<int64_t> distances{shape.width, shape.channels, int64_t{shape.width} * shape.channels,
                              static_cast<int64_t>(shape.pixels())};
  for (int distance = 1; distance <= 256; ++distance) distances.insert(distance);
  for (const int64_t distance : distances) {
    // What shifts in could be anything, so most of the stream must remain as evidence.
    if (static_cast<size_t>(4 * distance + 4) > shape.size()) break;
    faults.push_back(
        {.id = fmt::format("offset:+{}", distance),
         .fix = fmt::format("The stream is {} elements late; drop what comes before the first valid one.", distance),
         .layout = layout,
         .offset = distance,
         .counted = distance == 1});
    faults.push_back({.id = fmt::format("offset:-{}", distance),
                      .fix = fmt::format("The stream lacks its first {} elements; start capturing earlier.", distance),
                      .layout = layout,
                      .offset = -distance});
  }
  return faults;
}

}  // namespace goldvec
