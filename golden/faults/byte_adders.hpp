// The adders of faulty hardware, for products of bytes.
#pragma once

#include "goldvec/golden/faults/sum_rule.hpp"

namespace goldvec {

/// Pixels that are summed side by side.
inline constexpr size_t kSideBySide = 32;

struct AdderJob {
  SumRule::Adder adder;
  int32_t limit;
  int32_t start;
  int16_t pair_offset;  ///< added to each value before it is multiplied, and taken off the sum again
  std::span<const int16_t> weights;
};

/// For one window, and for kSideBySide windows that lie as [term][window].
void run_adder(const AdderJob& job, const int16_t* window, int32_t* sum);
void run_wide_adder(const AdderJob& job, const int16_t* windows, int32_t* sums);

}  // namespace goldvec
