#pragma once

#include "goldvec/golden/check/choose_reading.hpp"
#include "goldvec/golden/check/observed.hpp"

namespace goldvec {

/// What one file or array holds of the cases that it should.
struct ReadPart {
  std::vector<ObservedLayer> cases;   ///< fewer than are due if it ends early
  std::optional<Defect> shortfall{};  ///< set if it ends between two cases
  std::vector<Skipped> skipped{};
};

/// Puts a file's values in their places. With `is_partial`, it may hold only the first cases.
ReadPart read_part(const DumpContents& contents, Expectation expected, const GoldenCases& golden, bool is_partial);

/// One case's outputs, from a device that gives them as integers in the tensor's own order.
Observed<int8_t> read_output(const Words& words, const Tensor& golden, const Quantization& type);

/// For a dump that has `actual` values.
Defect size_defect(size_t actual, size_t expected);

}  // namespace goldvec
