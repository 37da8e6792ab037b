#include "goldvec/sim/quantize/outliers.hpp"

#include <bit>
#include <numeric>

namespace goldvec {
namespace {

/// Outliers are at least this many times as large as every other value.
constexpr float kLeastGap = 8;
/// They are at most one in this many of their own channel's values, since a whole feature may rightly be large.
constexpr int64_t kRarity = 20;

/// The magnitudes that share a float's exponent.
struct Octave {
  int64_t count = 0;
  float least = INFINITY;
  float largest = 0;
};

/// Calls visit(channel, magnitude) for each real value that is not 0. Pictures have no outliers.
template <class Visit>
void for_each_magnitude(const Network& network, int input, const Samples& samples, Visit visit) {
  const int channels = network.layers[input].shape.channels;
  for (const SampleSet& set : samples.sets()) {
    if (has_image_extension(set.source)) continue;
    for (size_t event = 0; event < set.count; ++event) {
      const Sample sample = std::move(set.load(event, 1)[input]);
      if (sample.values.size() == 0 || sample.are_shades) break;
      const FloatTensor values = sample.fitted(network, input);
      for (size_t first = 0; first < values.size(); first += channels) {
        for (int c = 0; c < channels; ++c) {
          if (values.flat(first + c) != 0) visit(c, std::abs(values.flat(first + c)));
        }
      }
    }
  }
}

/// The magnitudes at which a wide gap begins with few values above it, from the lowest up.
std::vector<float> gap_starts(const Network& network, int input, const Samples& samples) {
  std::array<Octave, 256> octaves{};
  int64_t total = 0;
  for_each_magnitude(network, input, samples, [&](int, float magnitude) {
    Octave& octave = octaves[std::bit_cast<uint32_t>(magnitude) >> 23];
    octave = {octave.count + 1, std::min(octave.least, magnitude), std::max(octave.largest, magnitude)};
    ++total;
  });
  std::vector<float> starts;
  int64_t above = total;
  float largest = 0;
  for (const Octave& octave : octaves) {
    if (octave.count == 0) continue;
    if (octave.least >= kLeastGap * largest && above * kRarity <= total) starts.push_back(largest);
    above -= octave.count;
    largest = octave.largest;
  }
  return starts;
}

void limit_outliers(const Network& network, int input, Samples& samples) {
  const Shape shape = network.layers[input].shape;
  const auto values_a_channel = static_cast<int64_t>(samples.size() * shape.pixels());
  for (const float limit : gap_starts(network, input, samples)) {
    std::vector<int64_t> beyond(shape.channels);
    for_each_magnitude(network, input, samples,
                       [&](int channel, float magnitude) { beyond[channel] += magnitude > limit ? 1 : 0; });
    const int64_t most = *std::max_element(beyond.begin(), beyond.end());
    const bool is_lone = most == 1 && values_a_channel > 2;
    if (!is_lone && most * kRarity > values_a_channel) continue;
    samples.notes.push_back(fmt::format(
        "Calibration limited {} to {:.4g}, as more than {} times the size of all the others. Such inputs will clip.",
        counted(std::accumulate(beyond.begin(), beyond.end(), int64_t{0}), "outlier"), limit, kLeastGap));
    samples.limits[input] = limit;
    return;
  }
}

}  // namespace

Samples with_outliers_limited(const Network& network, Samples samples) {
  samples.limits.assign(network.input_count(), INFINITY);
  for (int input = 0; input < network.input_count(); ++input) limit_outliers(network, input, samples);
  return samples;
}

}  // namespace goldvec
