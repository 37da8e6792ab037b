#include "goldvec/sim/quantize/scales.hpp"

#include <limits>
#include <map>
#include <numeric>

#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/quantize/clipping.hpp"
#include "goldvec/sim/quantize/head_values.hpp"
#include "goldvec/sim/quantize/split_tables.hpp"
#include "goldvec/sim/support/disjoint_sets.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

/// Which channels must share a scale, and which tensors a zero point. Channels are numbered across all layers.
struct Ties {
  std::vector<int> first_channel;
  DisjointSets scales{0};
  DisjointSets zero_points{0};

  Ties(const Network& network, const Arithmetic& arithmetic, std::span<const LayerWidths> widths)
      : first_channel{0}, zero_points(network.size()) {
    for (const FloatLayer& layer : network.layers) first_channel.push_back(first_channel.back() + layer.shape.channels);
    scales = DisjointSets(first_channel.back());
    const std::vector<int> last_reader = network.last_readers();
    for (int i = 0; i < network.size(); ++i) {
      const FloatLayer& layer = network.layers[i];
      // A hidden channel's scale is no more than a factor moved between two layers' weights, so any hardware allows it.
      const bool is_output = last_reader[i] == network.size();
      const bool has_fixed_steps =
          layer.op->accumulates() && !layer.is(ops::conv) && (!layer.is(ops::add) || arithmetic.multiplier_bits > 0);
      const bool uniform = (is_output || has_fixed_steps) && arithmetic.scales == Granularity::layer;
      // A table of wide values is too long to have a row for each channel.
      const bool has_one_table =
          reads_whole_pixels(layer) || (layer.is(ops::lookup) && widths[layer.inputs[0]].output_bits > 8);
      if (network.is_input(i) || arithmetic.fix_points || (needs_table(layer.activation) && !is_split_table(layer)) ||
          uniform || has_one_table)
        join_channels(i);
      if (has_one_table || (uniform && !layer.is(ops::conv) && !layer.is(ops::lookup))) {
        for (const int source : layer.inputs) join_channels(source);
      }
      if (layer.is(ops::matmul)) join_channels(layer.inputs[0]);
      if (layer.op->moves_values() || is_plain_add(layer, arithmetic)) join_to_inputs(network, i);
    }
    for (const Head& head : network.heads) join_classes(network, head);
  }

  /// For a layer that does not rescale.
  void join_to_inputs(const Network& network, int index) {
    const FloatLayer& layer = network.layers[index];
    for (const int source : layer.inputs) zero_points.join(index, source);
    const std::vector<Shape> shapes = network.input_shapes(layer);
    bool mixes_channels = false;
    for (int c = 0; c < layer.shape.channels; ++c) {
      const ChannelSource from =
          (layer.is(ops::add) ? same_channel_of_each : layer.op->channel_source)(layer, shapes, c);
      mixes_channels = mixes_channels || from.channel == ChannelSource::kEvery;
      const std::span<const int> all = layer.inputs;
      for (const int source : from.input == ChannelSource::kEvery ? all : all.subspan(from.input, 1))
        scales.join(first_channel[index] + c, first_channel[source] + std::max(from.channel, 0));
    }
    if (mixes_channels) join_channels(layer.inputs[0]);
  }

  /// Calibration pictures show only some classes, and the others need room to score as high.
  void join_classes(const Network& network, const Head& head) {
    const FloatLayer& layer = network.layers[head.layer];
    if (head.kind == HeadKind::classes) {
      join_channels(head.layer);
      if (layer.is(ops::avgpool)) join_channels(layer.inputs[0]);
      return;
    }
    std::vector<int> channels;
    for (const int part : head.layers()) {
      for (int c = first_channel[part]; c < first_channel[part + 1]; ++c) channels.push_back(c);
    }
    const std::vector<int> kinds = channels_of_one_kind(head, network.grid_of(head));
    for (size_t c = 0; c < kinds.size(); ++c) scales.join(channels[c], channels[kinds[c]]);
  }

  void join_channels(int layer) {
    for (int c = first_channel[layer]; c < first_channel[layer + 1]; ++c) scales.join(first_channel[layer], c);
  }
};

}  // namespace

Quantization cover(std::span<const Range> ranges, const Arithmetic& arithmetic, int bits) {
  constexpr double kNarrowest = 1e-12;
  const bool symmetric = arithmetic.activations == Symmetry::symmetric;
  const int highest = (1 << (bits - 1)) - 1;
  const int lowest = symmetric || arithmetic.overflow == Overflow::symmetric ? -highest : -highest - 1;
  const auto scale_for = [&](Range range, int zero_point) {
    if (range.width() < kNarrowest) return 1.0 / highest;
    const double below = range.low < 0 ? range.low / (lowest - zero_point) : 0;
    const double above = range.high > 0 ? range.high / (highest - zero_point) : 0;
    return std::max(std::abs(below), above);
  };
  Quantization best{{bits}, {}};
  // Trying 256 zero points is enough at any width.
  const int stride = 1 << std::max(0, bits - 8);
  double least_waste = std::numeric_limits<double>::infinity();
  for (int zero_point = lowest; !symmetric && zero_point <= highest; zero_point += stride) {
    double waste = 0;
    for (const Range range : ranges) {
      if (range.width() >= kNarrowest) waste += std::pow(scale_for(range, zero_point) / range.width(), 2);
    }
    if (waste < least_waste) {
      least_waste = waste;
      best.zero_point = zero_point;
    }
  }
  for (const Range range : ranges) {
    const double scale = scale_for(range, static_cast<int>(best.zero_point));
    best.scales.push_back(arithmetic.fix_points ? power_of_two_above(scale) : scale);
  }
  return best;
}

Scales::Scales(const Network& network, const Distributions& seen, size_t inputs_seen, const Arithmetic& arithmetic,
               std::span<const LayerWidths> widths)
    : formats_(network.size()), shared_of_(network.size()) {
  Ties ties(network, arithmetic, widths);
  // For each family of tensors with one zero point, the range of each set of channels with one scale.
  std::map<int, std::map<int, Range>> families;
  std::vector<std::vector<Range>> wanted(network.size());
  const std::vector<int> last_reader = network.last_readers();
  parallel_for(wanted.size(), [&](size_t i) {
    // A clipped value would wrap; and an output's rare, large values are the very objects that it finds.
    const bool may_clip = arithmetic.overflow != Overflow::wrap && last_reader[i] < network.size();
    wanted[i] =
        choose_ranges(network.layers[i], seen[i], inputs_seen, arithmetic.activations, widths[i].output_bits, may_clip);
  });
  for (int i = 0; i < network.size(); ++i) {
    const FloatLayer& layer = network.layers[i];
    if (!is_split_table(layer)) continue;
    // The table's input need not reach where the function is flat, or where its output is clipped.
    for (int c = 0; c < layer.shape.channels; ++c) {
      Range& range = wanted[layer.inputs[0]][c];
      range = {std::max(range.low, varying_part(layer.activation).first), wanted[i][c].high + kMostBelowIdentity};
    }
  }
  for (int i = 0; i < network.size(); ++i) {
    int channel = ties.first_channel[i];
    for (const Range range : wanted[i]) {
      families[ties.zero_points.root(i)][ties.scales.root(channel++)].include(range);
    }
  }
  shared_.resize(ties.first_channel.back());
  for (const auto& [first_layer, members] : families) {
    std::vector<Range> member_ranges;
    for (const auto& member : members) member_ranges.push_back(member.second);
    const Quantization family = cover(member_ranges, arithmetic, widths[first_layer].output_bits);
    formats_[first_layer] = family.format();
    auto scale = family.scales.begin();
    for (const auto& member : members) shared_[member.first].scale = *scale++;
  }
  for (int i = 0; i < network.size(); ++i) {
    if (!network.layers[i].is(ops::argmax)) continue;
    formats_[ties.zero_points.root(i)] = index_format(network.input_shapes(network.layers[i])[0].channels);
    shared_[ties.scales.root(ties.first_channel[i])] = {1, true};
  }
  for (int i = 0; i < network.size(); ++i) {
    formats_[i] = formats_[ties.zero_points.root(i)];
    for (int c = ties.first_channel[i]; c < ties.first_channel[i + 1]; ++c)
      shared_of_[i].push_back(ties.scales.root(c));
  }
}

Quantization Scales::of(int layer) const {
  Quantization quantization{formats_[layer], {}};
  for (const int shared : shared_of_[layer]) quantization.scales.push_back(shared_[shared].scale);
  return quantization;
}

std::vector<double> Scales::widened(int layer, std::span<const double> wanted) const {
  std::map<int, double> largest;
  for (size_t c = 0; c < wanted.size(); ++c) {
    const int shared = shared_of_[layer][c];
    largest[shared] = std::max({largest[shared], shared_[shared].scale, shared_[shared].settled ? 0 : wanted[c]});
  }
  std::vector<double> result;
  for (const int shared : shared_of_[layer]) result.push_back(largest[shared]);
  return result;
}

void Scales::widen(int layer, std::span<const double> wanted) {
  const std::vector<double> result = widened(layer, wanted);
  for (size_t c = 0; c < result.size(); ++c) shared_[shared_of_[layer][c]].scale = result[c];
}

void Scales::settle(int layer) {
  for (const int shared : shared_of_[layer]) shared_[shared].settled = true;
}

}  // namespace goldvec
