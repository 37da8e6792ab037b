#pragma once

#include <algorithm>
#include <cstddef>
#include <map>

namespace goldvec {

/// Plans offsets in one buffer for things with known lives, each in the first gap that holds it.
class Arena {
 public:
  /// For something that is written at step `now` and last read at `until`. Steps come in order.
  size_t place(size_t length, int now, int until) {
    std::erase_if(live_, [&](const auto& placed) { return placed.second.until < now; });
    size_t offset = 0;
    for (const auto& [start, other] : live_) {
      if (offset + length <= start) break;
      offset = start + other.length;
    }
    live_[offset] = {length, until};
    size_ = std::max(size_, offset + length);
    return offset;
  }

  size_t size() const { return size_; }

 private:
  struct Placed {
    size_t length;
    int until;
  };

  std::map<size_t, Placed> live_;
  size_t size_ = 0;
};

}  // namespace goldvec
