#pragma once

#include <functional>
#include <string>

#include "goldvec/sim/graph/network.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec {

/// Inputs to measure ranges on, made on demand so that they need not fit in memory together.
struct CalibrationSet {
  size_t count = 0;
  std::function<FloatTensor(size_t)> input;
  std::string description;
};

/// Pictures and folders of pictures. With no paths, generated pictures stand in. Keeps a reference to `network`.
CalibrationSet calibration_pictures(const Network& network, std::span<const fs::path> paths);

/// Always includes 0, which padding and zero points need.
struct Range {
  double low = 0;
  double high = 0;

  double width() const { return high - low; }
  void include(Range other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
};

/// Per layer and channel, the range of the output before its activation. Layers that only move values have none.
using Ranges = std::vector<std::vector<Range>>;

Ranges calibrate(const Network& network, const CalibrationSet& set);

}  // namespace goldvec
