// Chooses how to read a file. The file's own notation and its count decide; the golden values only show whether the
// choice matters, and what to report if every reading fails.
#pragma once

#include "goldvec/vectors/exchange/reading.hpp"

namespace goldvec {

/// The golden values of the cases that a file should hold, one below another.
struct GoldenCases {
  const Tensor& outputs;
  std::function<const Tensor&()> sums{};  ///< computed only if they are needed
  std::vector<int64_t> bias{};
};

struct ChosenReading {
  const Series* series;
  Reading reading;
  Values values;
};

/// Rejects a file whose possible readings give different verdicts, and names the option that settles it. If no
/// reading's count fits, the result is the nearest.
ChosenReading choose_reading(const DumpContents& contents, const Expectation& expected, const GoldenCases& golden);

}  // namespace goldvec
