// These causes are read off the output, not replayed. So each needs several wrong elements in a regular region, which
// random damage does not give.

#include "goldvec/golden/diagnose/diagnose.hpp"
#include "goldvec/golden/diagnose/error_map.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

constexpr int64_t kLeastEvidence = 4;

/// Whether `holds(index)` is true of every wrong element.
template <class Holds>
bool all_wrong(const Evidence& evidence, Holds holds) {
  for (size_t i = 0; i < evidence.actual.size(); ++i) {
    if (evidence.actual[i] != evidence.expected[i] && !holds(i)) return false;
  }
  return true;
}

bool is_flat(const Tensor& tensor, size_t channel) {
  for (size_t i = channel; i < tensor.size(); i += tensor.shape().channels) {
    if (tensor[i] != tensor[channel]) return false;
  }
  return true;
}

/// Whether each wrong channel holds one value throughout, which in some of them should vary.
bool wrong_channels_are_flat(const Evidence& evidence, const ErrorMap& errors) {
  const size_t channels = errors.shape.channels;
  bool should_vary = false;
  for (size_t c = 0; c < channels; ++c) {
    if (errors.by_channel[c] == 0) continue;
    if (!is_flat(evidence.actual, c)) return false;
    should_vary = should_vary || !is_flat(evidence.expected, c);
  }
  return should_vary && errors.shape.pixels() >= kLeastEvidence;
}

/// Whether the stream holds `fill` all the way from its first wrong element to its last.
bool is_one_run(const Evidence& evidence, const Layout& layout, int64_t fill) {
  const Slots slots(layout, evidence.actual.shape());
  size_t first = SIZE_MAX;
  size_t last = 0;
  slots.for_each([&](size_t i, size_t slot) {
    if (evidence.actual[i] == evidence.expected[i]) return;
    first = std::min(first, slot);
    last = std::max(last, slot);
  });
  bool filled = true;
  slots.for_each(
      [&](size_t i, size_t slot) { filled = filled && (slot < first || slot > last || evidence.actual[i] == fill); });
  return filled;
}

std::optional<Cause> filled_region(const Layer& layer, const Evidence& evidence, const ErrorMap& errors, int64_t fill) {
  const Shape shape = layer.shape;
  const Tensor& actual = evidence.actual;
  if (!all_wrong(evidence, [&](size_t i) { return actual[i] == fill; })) return std::nullopt;
  std::vector<bool> filled_channel(shape.channels, true);
  std::vector<bool> filled_row(shape.height, true);
  std::vector<bool> filled_column(shape.width, true);
  bool filled_box = true;
  for_each_position(shape, [&](Position at) {
    if (actual[shape.index(at)] == fill) return;
    filled_channel[at.channel] = filled_row[at.y] = filled_column[at.x] = false;
    filled_box =
        filled_box && !(errors.by_channel[at.channel] > 0 && errors.by_row[at.y] > 0 && errors.by_column[at.x] > 0);
  });

  const bool everything = std::count(filled_channel.begin(), filled_channel.end(), false) == 0;
  if (!everything && shape.pixels() > 1 &&
      all_wrong(evidence, [&](size_t i) { return filled_channel[i % shape.channels]; })) {
    return Cause{
        "dropped:channels",
        fmt::format("Channels {} hold {} throughout; compute and store every channel, the last partial tile too.",
                    ranges_of(errors.by_channel), fill)};
  }
  const auto in_strip = [&](size_t i) { return filled_row[shape.position(i).y] || filled_column[shape.position(i).x]; };
  if (!everything && all_wrong(evidence, in_strip)) {
    return Cause{
        "dropped:tile",
        fmt::format("Whole rows or columns hold {}; compute and store every tile, the partial ones at the edges too.",
                    fill)};
  }
  if (!filled_box && !is_one_run(evidence, evidence.layout, fill) && !is_one_run(evidence, {Layout::Kind::hwc}, fill))
    return std::nullopt;
  return Cause{
      "unwritten",
      fmt::format(
          "{} holds {} throughout, so it was probably never written; check addresses, lengths and cache flushes.",
          everything ? "The output" : "One region", fill)};
}

/// Makes a test of a case, for a fault that spoils the elements which are wrong in `first`, and maybe others that are
/// right there by chance. `spoilt_in(evidence)` gives a function that says whether an element holds what the fault
/// leaves.
template <class SpoiltIn>
auto same_gap_as(const Evidence& first, SpoiltIn spoilt_in) {
  return [&first, spoilt_in](const Evidence& evidence) {
    const auto is_spoilt = spoilt_in(evidence);
    return all_wrong(first, is_spoilt) && all_wrong(evidence, is_spoilt);
  };
}

std::optional<Suspect> suspect_stale(const Layer& layer, const Evidence& first, int kind) {
  const auto holds_leftover = [&layer, kind](const Evidence& evidence) {
    const Tensor tensor = evidence.leftover(kind).tensor;
    IntegerArray old;
    if (!tensor.empty()) old = Slots(evidence.layout, tensor.shape()).arrange(tensor);
    return [&evidence, old, slots = Slots(evidence.layout, layer.shape), channels = layer.shape.channels](size_t i) {
      // A case with nothing before it, such as the first, has nothing stale to hold.
      if (old.empty()) return evidence.actual[i] == evidence.expected[i];
      const size_t slot = slots.of(i / channels, i % channels);
      return slot < old.size() && evidence.actual[i] == old[slot];
    };
  };
  const auto fits = same_gap_as(first, holds_leftover);
  if (!fits(first)) return std::nullopt;
  return Suspect{{"stale", fmt::format("The wrong elements are left over from {}; wait for the write to finish, and "
                                       "invalidate the cache before reading.",
                                       first.leftover(kind).origin)},
                 fits};
}

}  // namespace

std::vector<Suspect> suspect_gaps(const Layer& layer, const Evidence& evidence) {
  using Case = const Evidence&;
  const ErrorMap errors = map_errors(evidence.expected, evidence.actual);
  if (errors.count < kLeastEvidence) return {};
  const auto holds_prefill = [](Case each) {
    return [&each](size_t i) { return !each.prefill.empty() && each.actual[i] == each.prefill[i]; };
  };
  if (all_wrong(evidence, holds_prefill(evidence))) {
    return {{{"unwritten",
              "The wrong elements still hold the values that were there before the run; check the loop bounds and "
              "addresses."},
             same_gap_as(evidence, holds_prefill)}};
  }
  std::vector<Suspect> suspects;
  const int64_t fill = evidence.actual[first_difference(evidence.actual, evidence.expected, 0, evidence.actual.size())];
  if (const std::optional<Cause> region = filled_region(layer, evidence, errors, fill)) {
    const auto holds_fill = [fill](Case each) { return [&each, fill](size_t i) { return each.actual[i] == fill; }; };
    suspects.push_back({*region, same_gap_as(evidence, holds_fill)});
  } else if (wrong_channels_are_flat(evidence, errors)) {
    const auto is_in_flat_channel = [](Case each) {
      std::vector<bool> flat;
      for (size_t channel = 0; std::cmp_less(channel, each.actual.shape().channels); ++channel)
        flat.push_back(is_flat(each.actual, channel));
      return [flat](size_t i) -> bool { return flat[i % flat.size()]; };
    };
    suspects.push_back(
        {{"dropped:channels",
          fmt::format("Channels {} each hold one value throughout; load their weights and add up their products.",
                      ranges_of(errors.by_channel))},
         same_gap_as(evidence, is_in_flat_channel)});
  }
  const bool has_enough = errors.count >= std::min<int64_t>(2 * kLeastEvidence, std::ssize(evidence.actual) / 2);
  for (int kind = 0; has_enough && evidence.prefill.empty() && kind < Leftover::kKinds; ++kind) {
    if (const std::optional<Suspect> stale = suspect_stale(layer, evidence, kind)) suspects.push_back(*stale);
  }
  return suspects;
}

}  // namespace goldvec
