#pragma once

#include "goldvec/sim/support/random.hpp"

namespace goldvec::rtl {

/// When one channel of the test bench holds back: mostly for a cycle or three, and now and then for long enough to fill
/// or empty a FIFO.
class Stalls {
 public:
  Stalls(int percent, uint64_t seed, uint64_t channel) : percent_(percent), random_(seed, channel) {}

  bool ever() const { return percent_ > 0; }

  /// Moves on a cycle, and says whether to stall in it.
  bool next() {
    if (percent_ == 0) return false;
    if (--left_ <= 0) {
      left_ = random_.between(1, random_.one_in(32) ? 256 : 3);
      stalled_ = random_.between(1, 100) <= percent_;
    }
    return stalled_;
  }

 private:
  int percent_;
  Random random_;
  int left_ = 0;
  bool stalled_ = false;
};

}  // namespace goldvec::rtl
