// These causes are read off the output, not replayed. So each needs several wrong elements in a regular region, which
// random damage does not give.

#include "goldvec/golden/diagnose/diagnose.hpp"
#include "goldvec/golden/diagnose/error_map.hpp"
#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

constexpr int64_t kLeastEvidence = 4;

/// Whether `holds(index)` is true of every wrong element.
template <class Holds>
bool all_wrong(const Evidence& evidence, Holds holds) {
  for (size_t i = 0; i < evidence.actual.size(); ++i) {
    if (evidence.actual.data()[i] != evidence.expected.data()[i] && !holds(i)) return false;
  }
  return true;
}

/// Whether each wrong channel holds one value throughout, which in some of them should vary.
bool wrong_channels_are_flat(const Evidence& evidence, const ErrorMap& errors) {
  const size_t channels = errors.shape.channels;
  const auto is_flat = [&](const Tensor& tensor, size_t channel) {
    for (size_t i = channel; i < tensor.size(); i += channels) {
      if (tensor.data()[i] != tensor.data()[channel]) return false;
    }
    return true;
  };
  bool should_vary = false;
  for (size_t c = 0; c < channels; ++c) {
    if (errors.by_channel[c] == 0) continue;
    if (!is_flat(evidence.actual, c)) return false;
    should_vary = should_vary || !is_flat(evidence.expected, c);
  }
  return should_vary && errors.shape.pixels() >= kLeastEvidence;
}

/// Whether the stream holds `fill` all the way from its first wrong element to its last.
bool is_one_run(const Evidence& evidence, const Layout& layout, int8_t fill) {
  const Slots slots(layout, shape_of(evidence.actual));
  size_t first = SIZE_MAX;
  size_t last = 0;
  slots.for_each([&](size_t i, size_t slot) {
    if (evidence.actual.data()[i] == evidence.expected.data()[i]) return;
    first = std::min(first, slot);
    last = std::max(last, slot);
  });
  bool filled = true;
  slots.for_each([&](size_t i, size_t slot) {
    filled = filled && (slot < first || slot > last || evidence.actual.data()[i] == fill);
  });
  return filled;
}

std::optional<Cause> filled_region(const Layer& layer, const Evidence& evidence, const ErrorMap& errors) {
  const Shape shape = layer.shape;
  const Tensor& actual = evidence.actual;
  const int8_t fill = *std::mismatch(actual.data(), actual.data() + actual.size(), evidence.expected.data()).first;
  if (!all_wrong(evidence, [&](size_t i) { return actual.data()[i] == fill; })) return std::nullopt;
  std::vector<bool> filled_channel(shape.channels, true);
  std::vector<bool> filled_row(shape.height, true);
  std::vector<bool> filled_column(shape.width, true);
  bool filled_box = true;
  for_each_position(shape, [&](Position at) {
    if (actual.data()[shape.index(at)] == fill) return;
    filled_channel[at.channel] = filled_row[at.y] = filled_column[at.x] = false;
    filled_box =
        filled_box && !(errors.by_channel[at.channel] > 0 && errors.by_row[at.y] > 0 && errors.by_column[at.x] > 0);
  });
  const int value = layer.quantization.value(fill);
  const bool everything = std::count(filled_channel.begin(), filled_channel.end(), false) == 0;
  if (!everything && shape.pixels() > 1 &&
      all_wrong(evidence, [&](size_t i) { return filled_channel[i % shape.channels]; })) {
    return Cause{
        "dropped:channels",
        fmt::format("Channels {} hold {} throughout; compute and store every channel, the last partial tile too.",
                    ranges_of(errors.by_channel), value)};
  }
  const auto in_strip = [&](size_t i) { return filled_row[shape.position(i).y] || filled_column[shape.position(i).x]; };
  if (!everything && all_wrong(evidence, in_strip)) {
    return Cause{
        "dropped:tile",
        fmt::format("Whole rows or columns hold {}; compute and store every tile, the partial ones at the edges too.",
                    value)};
  }
  if (!filled_box && !is_one_run(evidence, evidence.layout, fill) && !is_one_run(evidence, {Layout::Kind::hwc}, fill))
    return std::nullopt;
  return Cause{
      "unwritten",
      fmt::format(
          "{} holds {} throughout, so it was probably never written; check addresses, lengths and cache flushes.",
          everything ? "The output" : "One region", value)};
}

}  // namespace

std::vector<Cause> diagnose_gaps(const Layer& layer, const Evidence& evidence) {
  const int8_t* actual = evidence.actual.data();
  const ErrorMap errors = map_errors(evidence.expected, evidence.actual, layer.quantization);
  if (errors.count < kLeastEvidence) return {};
  if (evidence.prefill.size() > 0 &&
      all_wrong(evidence, [&](size_t i) { return actual[i] == evidence.prefill.data()[i]; })) {
    return {{"unwritten",
             "The wrong elements still hold the bytes that were there before the run; check the loop bounds and "
             "addresses."}};
  }
  std::vector<Cause> causes;
  if (const std::optional<Cause> region = filled_region(layer, evidence, errors)) causes.push_back(*region);
  if (causes.empty() && wrong_channels_are_flat(evidence, errors)) {
    causes.push_back(
        {"dropped:channels",
         fmt::format("Channels {} each hold one value throughout; load their weights and add up their products.",
                     ranges_of(errors.by_channel))});
  }
  if (errors.count < 2 * kLeastEvidence) return causes;
  const Slots slots(evidence.layout, layer.shape);
  for (const auto& [origin, tensor] : evidence.leftovers) {
    const std::vector<int8_t> old = Slots(evidence.layout, shape_of(tensor)).arrange(tensor.data());
    const auto is_old = [&](size_t i) {
      const size_t slot = slots.of(i / layer.shape.channels, i % layer.shape.channels);
      return slot < old.size() && actual[i] == old[slot];
    };
    if (!all_wrong(evidence, is_old)) continue;
    causes.push_back({"stale", fmt::format("The wrong elements are left over from {}; wait for the write to finish, "
                                           "and invalidate the cache before reading.",
                                           origin)});
    break;
  }
  return causes;
}

}  // namespace goldvec
