#pragma once

#include <cstdint>

namespace goldvec {

/// The rule of every check: it passes only if everything that was asked for was compared, and matched. The user may
/// excuse what could not be compared, but something must have been.
///
/// The stimulus and the layers that a target leaves to its host by design count for nothing here. The two checkers and
/// the board's driver, which stand alone, follow the same rule.
struct Verdict {
  int64_t matched = 0;
  int64_t wrong = 0;
  int64_t not_compared = 0;  ///< refused by the target, or missing from the dump
  bool is_partial = false;

  bool passed() const { return matched > 0 && wrong == 0 && (not_compared == 0 || is_partial); }
};

}  // namespace goldvec
