#include "goldvec/sim/quantize/clipping.hpp"

#include <numbers>

#include "goldvec/sim/arithmetic/elementary.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/quantize/split_tables.hpp"

namespace goldvec {
namespace {

Range after_activation(const FloatLayer& layer, Range before) {
  // Mish and swish dip between the ends.
  const int steps = needs_table(layer.activation) ? 256 : 1;
  Range after;
  for (int i = 0; i <= steps; ++i) {
    const double value = activate(layer.activation, layer.leaky_slope, before.low + before.width() * i / steps);
    after.include({value, value});
  }
  return after;
}

/// The part of `seen` for which rounding inside it and clipping outside it together err the least.
Range least_error_range(const FloatLayer& layer, const Distribution& channel, Range seen, Symmetry symmetry, int bits) {
  // The range is widened afterwards, and the weights that read it get coarser with it, so rounding counts for more.
  constexpr double kRoundingWeight = 3;
  std::vector<std::pair<double, double>> shares = channel.shares();
  for (auto& entry : shares) entry.first = activate(layer.activation, layer.leaky_slope, entry.first);
  Range best = seen;
  double least = std::numeric_limits<double>::infinity();
  for (int sixteenths = 0; sixteenths <= 48; ++sixteenths) {
    const double reach = std::max(-seen.low, seen.high) * portable::exp(-sixteenths * std::numbers::ln2 / 16);
    const Range range{std::max(seen.low, -reach), std::min(seen.high, reach)};
    const double step =
        symmetry == Symmetry::symmetric ? reach / ((1 << (bits - 1)) - 1) : range.width() / ((1 << bits) - 1);
    double error = kRoundingWeight * std::pow(step, 2) / 12;
    for (const auto& [value, share] : shares)
      error += share * std::pow(value - std::clamp(value, range.low, range.high), 2);
    if (error >= least) continue;
    least = error;
    best = range;
  }
  return best;
}

/// The furthest that any one input took a channel beyond what all the others would have allowed for.
double largest_surprise(std::span<const Distribution> channels) {
  constexpr double kAllowed = 1.5;
  double largest = 0;
  for (const Distribution& channel : channels)
    largest = std::max(largest, channel.range().high - kAllowed * channel.runner_up());
  return largest;
}

}  // namespace

std::vector<Range> choose_ranges(const FloatLayer& layer, std::span<const Distribution> channels, size_t inputs_seen,
                                 Symmetry symmetry, int bits, bool may_clip) {
  std::vector<Range> ranges;
  Range whole;
  for (const Distribution& channel : channels)
    whole.include(ranges.emplace_back(after_activation(layer, channel.range())));
  if (layer.is(ops::input)) {
    // Pictures span 0..1 however dark the calibration set is.
    if (whole.low == 0) whole.include({0, 1});
    std::fill(ranges.begin(), ranges.end(), whole);
    return ranges;
  }
  // A channel that was quiet on a few inputs may wake on another, so each is widened towards the whole tensor's
  // range, and more so the fewer values were seen.
  const double doubt =
      1 / std::sqrt(static_cast<double>(inputs_seen) * std::max(1.0, static_cast<double>(layer.shape.pixels()) / 100));
  // A vector's channel is one feature, which whole kinds of input may never stir, so it gets half the range at least.
  double share = layer.shape.pixels() == 1 ? 0.5 : doubt / 4;
  // Behind an unbounded curve, a rare object may drive any channel as far as one input has driven another.
  if (is_split_table(layer) && whole.high > 0) share = std::max(share, 2 * largest_surprise(channels) / whole.high);
  for (size_t c = 0; c < ranges.size(); ++c) {
    const Range kept = may_clip ? least_error_range(layer, channels[c], ranges[c], symmetry, bits) : ranges[c];
    const auto widen = [&](double own, double widest) { return own * (1 + 3 * doubt) + widest * share; };
    ranges[c] = {std::max(whole.low, widen(kept.low, whole.low)), std::min(whole.high, widen(kept.high, whole.high))};
    if (bits < kRoomyBits) continue;
    // With bits to spare, a value that calibration never saw costs more than a coarser step.
    ranges[c].include({whole.low / 4, whole.high / 4});
    ranges[c] = {2 * ranges[c].low, 2 * ranges[c].high};
  }
  return ranges;
}

}  // namespace goldvec
