#include "goldvec/sim/quantize/scales.hpp"

#include <limits>
#include <map>
#include <numeric>

#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

class DisjointSets {
 public:
  explicit DisjointSets(int count) : parent_(count) { std::iota(parent_.begin(), parent_.end(), 0); }

  /// The lowest member of the item's set.
  int root(int item) {
    while (parent_[item] != item) item = parent_[item] = parent_[parent_[item]];
    return item;
  }

  void join(int a, int b) {
    const int first = root(a);
    const int second = root(b);
    parent_[std::max(first, second)] = std::min(first, second);
  }

 private:
  std::vector<int> parent_;
};

/// Which channels must share a scale, and which tensors a zero point. Channels are numbered across all layers.
struct Ties {
  std::vector<int> first_channel;
  DisjointSets scales{0};
  DisjointSets zero_points{0};

  Ties(const Network& network, const Arithmetic& arithmetic) : first_channel{0}, zero_points(network.size()) {
    for (const FloatLayer& layer : network.layers) first_channel.push_back(first_channel.back() + layer.shape.channels);
    scales = DisjointSets(first_channel.back());
    for (int i = 0; i < network.size(); ++i) {
      const FloatLayer& layer = network.layers[i];
      if (i == 0 || arithmetic.scales == Granularity::layer || needs_table(layer.activation)) join_channels(i);
      // Without multipliers, an add can only sum tensors of one scale.
      const bool plain_add = layer.is(ops::add) && arithmetic.multiplier_bits == 0 && !needs_table(layer.activation);
      if (layer.op->accumulates() && !plain_add) continue;
      for (const int source : layer.inputs) zero_points.join(i, source);
      const std::vector<Shape> shapes = network.input_shapes(layer);
      for (int c = 0; i > 0 && c < layer.shape.channels; ++c) {
        if (plain_add) {
          for (const int source : layer.inputs) scales.join(first_channel[i] + c, first_channel[source] + c);
          continue;
        }
        const ChannelSource from = layer.op->channel_source(layer, shapes, c);
        const int source = layer.inputs[from.input];
        if (from.channel == ChannelSource::kEvery && c == 0) join_channels(source);
        scales.join(first_channel[i] + c, first_channel[source] + std::max(from.channel, 0));
      }
    }
    for (const Head& head : network.heads) join_classes(network, head);
  }

  /// Calibration pictures show only some classes, and the others need room to score as high.
  void join_classes(const Network& network, const Head& head) {
    const FloatLayer& layer = network.layers[head.layer];
    if (head.kind == HeadKind::classes) {
      join_channels(head.layer);
      if (layer.is(ops::avgpool)) join_channels(layer.inputs[0]);
      return;
    }
    const int fields = Head::kBoxFields + head.classes;
    for (int c = 0; c < layer.shape.channels; ++c)
      scales.join(first_channel[head.layer] + c, first_channel[head.layer] + std::min(c % fields, Head::kBoxFields));
  }

  void join_channels(int layer) {
    for (int c = first_channel[layer]; c < first_channel[layer + 1]; ++c) scales.join(first_channel[layer], c);
  }
};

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

/// The ranges that a layer's channels should cover. A channel that was quiet on a few pictures may wake on another,
/// so each is widened towards the whole tensor's range, and more so the fewer pictures there were.
std::vector<Range> wanted_ranges(const FloatLayer& layer, std::vector<Range> ranges, size_t inputs_seen) {
  Range whole;
  for (Range& range : ranges) whole.include(range = after_activation(layer, range));
  if (layer.is(ops::input)) {
    // Pictures span 0..1 however dark the calibration set is.
    if (whole.low == 0) whole.include({0, 1});
    std::fill(ranges.begin(), ranges.end(), whole);
    return ranges;
  }
  const double doubt = 1 / std::sqrt(static_cast<double>(inputs_seen));
  for (Range& range : ranges) {
    range.low = std::max(whole.low, range.low * (1 + doubt) + whole.low * doubt / 4);
    range.high = std::min(whole.high, range.high * (1 + doubt) + whole.high * doubt / 4);
  }
  return ranges;
}

/// The smallest scale above `least` that an average pool reaches with a shift alone.
double scale_after_shift(double input_scale, int taps, double least) {
  const double step = input_scale / taps;
  return std::ldexp(step, std::max(0, static_cast<int>(std::ceil(std::log2(least / step)))));
}

}  // namespace

Quantization cover(std::span<const Range> ranges, const Arithmetic& arithmetic) {
  constexpr double kNarrowest = 1e-12;
  const bool symmetric = arithmetic.activations == Symmetry::symmetric;
  const int lowest = symmetric || arithmetic.overflow == Overflow::symmetric ? -127 : -128;
  const auto scale_for = [&](Range range, int zero_point) {
    if (range.width() < kNarrowest) return 1.0 / 127;
    const double below = range.low < 0 ? range.low / (lowest - zero_point) : 0;
    const double above = range.high > 0 ? range.high / (127 - zero_point) : 0;
    return std::max(std::abs(below), above);
  };
  Quantization best;
  double least_waste = std::numeric_limits<double>::infinity();
  for (int zero_point = lowest; !symmetric && zero_point <= 127; ++zero_point) {
    double waste = 0;
    for (const Range range : ranges) {
      if (range.width() >= kNarrowest) waste += std::pow(scale_for(range, zero_point) / range.width(), 2);
    }
    if (waste < least_waste) {
      least_waste = waste;
      best.zero_point = zero_point;
    }
  }
  for (const Range range : ranges) best.scales.push_back(scale_for(range, best.zero_point));
  return best;
}

std::vector<Quantization> choose_scales(const Network& network, const Ranges& ranges, size_t inputs_seen,
                                        const Arithmetic& arithmetic) {
  Ties ties(network, arithmetic);
  // For each family of tensors with one zero point, the range of each set of channels with one scale.
  std::map<int, std::map<int, Range>> families;
  for (int i = 0; i < network.size(); ++i) {
    int channel = ties.first_channel[i];
    for (const Range range : wanted_ranges(network.layers[i], ranges[i], inputs_seen)) {
      families[ties.zero_points.root(i)][ties.scales.root(channel++)].include(range);
    }
  }
  std::vector<Quantization> result(network.size());
  std::vector<double> scales(ties.first_channel.back());
  for (const auto& [first_layer, members] : families) {
    std::vector<Range> member_ranges;
    for (const auto& member : members) member_ranges.push_back(member.second);
    const Quantization family = cover(member_ranges, arithmetic);
    result[first_layer].zero_point = family.zero_point;
    auto scale = family.scales.begin();
    for (const auto& member : members) scales[member.first] = *scale++;
  }
  for (int i = 0; i < network.size(); ++i) {
    const FloatLayer& layer = network.layers[i];
    result[i].zero_point = result[ties.zero_points.root(i)].zero_point;
    for (int c = 0; c < layer.shape.channels; ++c) {
      const int root = ties.scales.root(ties.first_channel[i] + c);
      if (layer.is(ops::avgpool) && arithmetic.multiplier_bits == 0 && root == ties.first_channel[i] + c) {
        scales[root] = scale_after_shift(result[layer.inputs[0]].scales[c], layer.window.taps(), scales[root]);
      }
      result[i].scales.push_back(scales[root]);
    }
  }
  return result;
}

}  // namespace goldvec
