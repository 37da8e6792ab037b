#include "goldvec/sim/engine/buffer.hpp"

#include <sys/mman.h>

#include <new>

#include "goldvec/sim/engine/kernels/kernels.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::engine {

void Buffer::allocate(size_t bytes) {
  // Huge pages make packed weights several times cheaper to fault in, and spare the TLB.
  constexpr size_t kHugePage = size_t{1} << 21;
  const size_t alignment = bytes >= kHugePage / 2 && !kSnug ? kHugePage : 64;
  const size_t total = round_up(bytes + kSlack, alignment);
  memory_.reset(std::aligned_alloc(alignment, total));
  if (memory_ == nullptr) throw std::bad_alloc();
  if (alignment == kHugePage) madvise(memory_.get(), total, MADV_HUGEPAGE);
  size_ = total - kSlack;
}

Scratch& Scratch::local() {
  thread_local Scratch scratch;
  return scratch;
}

}  // namespace goldvec::engine
