// These causes are read off the output, not replayed. So each needs several wrong elements in a regular region, which
// random damage does not give.

#include "goldvec/golden/diagnose/diagnose.hpp"
#include "goldvec/golden/diagnose/error_map.hpp"
#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

constexpr int64_t kLeastEvidence = 4;

/// Whether `holds(index)` is true of every wrong element.
template <class T, class Holds>
bool all_wrong(const Evidence<T>& evidence, Holds holds) {
  for (size_t i = 0; i < evidence.actual.size(); ++i) {
    if (evidence.actual.data()[i] != evidence.expected.data()[i] && !holds(i)) return false;
  }
  return true;
}

template <class T>
bool is_flat(const Hwc<T>& tensor, size_t channel) {
  for (size_t i = channel; i < tensor.size(); i += tensor.shape(2)) {
    if (tensor.data()[i] != tensor.data()[channel]) return false;
  }
  return true;
}

/// Whether each wrong channel holds one value throughout, which in some of them should vary.
template <class T>
bool wrong_channels_are_flat(const Evidence<T>& evidence, const ErrorMap& errors) {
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
template <class T>
bool is_one_run(const Evidence<T>& evidence, const Layout& layout, T fill) {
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

template <class T>
std::optional<Cause> filled_region(const Layer& layer, const Evidence<T>& evidence, const ErrorMap& errors, T fill) {
  const Shape shape = layer.shape;
  const Hwc<T>& actual = evidence.actual;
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
  const int value = number_of(fill, layer.quantization);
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

/// Makes a test of a case, for a fault that spoils the elements which are wrong in `first`, and maybe others that are
/// right there by chance. `spoilt_in(evidence)` gives a function that says whether an element holds what the fault
/// leaves.
template <class T, class SpoiltIn>
auto same_gap_as(const Evidence<T>& first, SpoiltIn spoilt_in) {
  return [&first, spoilt_in](const Evidence<T>& evidence) {
    const auto is_spoilt = spoilt_in(evidence);
    return all_wrong(first, is_spoilt) && all_wrong(evidence, is_spoilt);
  };
}

template <class T>
std::optional<Suspect<T>> suspect_stale(const Layer& layer, const Evidence<T>& first, int kind) {
  const auto holds_leftover = [&layer, kind](const Evidence<T>& evidence) {
    const Hwc<T> tensor = evidence.leftover(kind).tensor;
    std::vector<T> old;
    if (tensor.size() > 0) old = Slots(evidence.layout, shape_of(tensor)).arrange(tensor.data());
    return [&evidence, old, slots = Slots(evidence.layout, layer.shape), channels = layer.shape.channels](size_t i) {
      // A case with nothing before it, such as the first, has nothing stale to hold.
      if (old.empty()) return evidence.actual.data()[i] == evidence.expected.data()[i];
      const size_t slot = slots.of(i / channels, i % channels);
      return slot < old.size() && evidence.actual.data()[i] == old[slot];
    };
  };
  const auto fits = same_gap_as(first, holds_leftover);
  if (!fits(first)) return std::nullopt;
  return Suspect<T>{{"stale", fmt::format("The wrong elements are left over from {}; wait for the write to finish, and "
                                          "invalidate the cache before reading.",
                                          first.leftover(kind).origin)},
                    fits};
}

}  // namespace

template <class T>
std::vector<Suspect<T>> suspect_gaps(const Layer& layer, const Evidence<T>& evidence) {
  using Case = const Evidence<T>&;
  const ErrorMap errors = map_errors(evidence.expected, evidence.actual, layer.quantization);
  if (errors.count < kLeastEvidence) return {};
  const auto holds_prefill = [](Case each) {
    return [&each](size_t i) { return each.prefill.size() > 0 && each.actual.data()[i] == each.prefill.data()[i]; };
  };
  if (all_wrong(evidence, holds_prefill(evidence))) {
    return {{{"unwritten",
              "The wrong elements still hold the bytes that were there before the run; check the loop bounds and "
              "addresses."},
             same_gap_as(evidence, holds_prefill)}};
  }
  std::vector<Suspect<T>> suspects;
  const T* actual = evidence.actual.data();
  const T fill = *std::mismatch(actual, actual + evidence.actual.size(), evidence.expected.data()).first;
  if (const std::optional<Cause> region = filled_region(layer, evidence, errors, fill)) {
    const auto holds_fill = [fill](Case each) {
      return [&each, fill](size_t i) { return each.actual.data()[i] == fill; };
    };
    suspects.push_back({*region, same_gap_as(evidence, holds_fill)});
  } else if (wrong_channels_are_flat(evidence, errors)) {
    const auto is_in_flat_channel = [](Case each) {
      std::vector<bool> flat;
      for (size_t channel = 0; channel < each.actual.shape(2); ++channel) flat.push_back(is_flat(each.actual, channel));
      return [flat](size_t i) -> bool { return flat[i % flat.size()]; };
    };
    suspects.push_back(
        {{"dropped:channels",
          fmt::format("Channels {} each hold one value throughout; load their weights and add up their products.",
                      ranges_of(errors.by_channel))},
         same_gap_as(evidence, is_in_flat_channel)});
  }
  const bool has_enough = errors.count >= std::min<int64_t>(2 * kLeastEvidence, std::ssize(evidence.actual) / 2);
  for (int kind = 0; has_enough && evidence.prefill.size() == 0 && kind < Leftover<T>::kKinds; ++kind) {
    if (const std::optional<Suspect<T>> stale = suspect_stale(layer, evidence, kind)) suspects.push_back(*stale);
  }
  return suspects;
}

template std::vector<Suspect<int8_t>> suspect_gaps(const Layer&, const Evidence<int8_t>&);
template std::vector<Suspect<int32_t>> suspect_gaps(const Layer&, const Evidence<int32_t>&);

}  // namespace goldvec
