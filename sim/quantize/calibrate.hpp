#pragma once

#include <bit>

#include "goldvec/sim/graph/network.hpp"
#include "goldvec/sim/image/samples.hpp"

namespace goldvec {

/// Always includes 0, which padding and zero points need.
struct Range {
  double low = 0;
  double high = 0;

  double width() const { return high - low; }
  void include(Range other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
};

/// The values that one channel took. Its bins are the top bits of a float, so they need no range in advance.
class Distribution {
 public:
  void add(float value) {
    const auto bits = std::bit_cast<uint32_t>(value);
    ++counts_[std::clamp(static_cast<int>(bits << 1 >> (kDroppedBits + 1)) - kFirstBin, 0, kBins - 1) * 2 +
              (bits >> 31)];
    low_ = std::min(low_, value);
    input_high_ = std::max(input_high_, value);
  }

  /// Comes after the values of each input.
  void end_input() { include_high(std::exchange(input_high_, 0)); }

  void merge(const Distribution& other);
  Range range() const { return {low_, high_}; }
  /// The top of the range without the input that reached highest.
  double runner_up() const { return runner_up_; }

  /// The middle of each bin that holds anything, and its share of all values.
  std::vector<std::pair<double, double>> shares() const;

 private:
  void include_high(float value) {
    runner_up_ = std::max(runner_up_, std::min(high_, value));
    high_ = std::max(high_, value);
  }

  /// Eight bins an octave, for magnitudes from 2^-16 to 2^16.
  static constexpr int kDroppedBits = 20;
  static constexpr int kFirstBin = (127 - 16) * 8;
  static constexpr int kBins = 32 * 8;

  float low_ = 0;
  float high_ = 0;
  float runner_up_ = 0;
  float input_high_ = 0;
  std::array<uint64_t, 2 * kBins> counts_{};
};

/// Per layer and channel, the output before its activation. Layers that only move values have none.
using Distributions = std::vector<std::vector<Distribution>>;

/// If its layer `may_saturate`, a head's logits are recorded only as far out as decoding tells them apart.
Distributions calibrate(const Network& network, const Samples& samples, const std::vector<bool>& may_saturate);

}  // namespace goldvec
