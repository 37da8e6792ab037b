#include "goldvec/golden/faults/byte_adders.hpp"

// ThreadSanitizer cannot start up with indirect functions.
#if defined(__x86_64__) && !defined(__clang__) && !defined(__SANITIZE_THREAD__)
#define GOLDVEC_WIDEST_VECTORS __attribute__((flatten, target_clones("arch=x86-64-v4", "avx2", "default")))
#else
#define GOLDVEC_WIDEST_VECTORS
#endif

namespace goldvec {
namespace {

using Adder = SumRule::Adder;

/// `windows` is [term][kWidth].
template <size_t kWidth>
void add_side_by_side(const AdderJob& job, const int16_t* windows, int32_t* out) {
  std::array<int32_t, kWidth> sums{};
  const std::span<const int16_t> w = job.weights;
  if (job.adder == Adder::exact) {
    for (size_t k = 0; k < w.size(); ++k, windows += kWidth) {
#pragma GCC unroll 1
      for (size_t i = 0; i < kWidth; ++i)
        sums[i] = static_cast<int32_t>(static_cast<uint32_t>(sums[i]) + w[k] * windows[i]);
    }
  } else if (job.adder == Adder::saturating) {
    sums.fill(job.start);
    for (size_t k = 0; k < w.size(); ++k, windows += kWidth) {
#pragma GCC unroll 1
      for (size_t i = 0; i < kWidth; ++i)
        sums[i] = std::min(std::max(sums[i] + w[k] * windows[i], -job.limit), job.limit - 1);
    }
    for (int32_t& sum : sums) sum -= job.start;
  } else {
    for (size_t k = 0; k < w.size(); k += 2, windows += 2 * kWidth) {
      const bool paired = k + 1 < w.size();
      const int16_t second = paired ? w[k + 1] : int16_t{0};
      const int16_t* next = paired ? windows + kWidth : windows;
      const int32_t offset = (w[k] + second) * job.pair_offset;
#pragma GCC unroll 1
      for (size_t i = 0; i < kWidth; ++i) {
        const int32_t pair =
            std::min(std::max(w[k] * windows[i] + second * next[i], INT16_MIN - offset), INT16_MAX - offset);
        sums[i] = static_cast<int32_t>(static_cast<uint32_t>(sums[i]) + pair);
      }
    }
  }
  std::copy(sums.begin(), sums.end(), out);
}

GOLDVEC_WIDEST_VECTORS void add_in_vectors(const AdderJob& job, const int16_t* windows, int32_t* out) {
  add_side_by_side<kSideBySide>(job, windows, out);
}

}  // namespace

void run_adder(const AdderJob& job, const int16_t* window, int32_t* sum) { add_side_by_side<1>(job, window, sum); }

void run_wide_adder(const AdderJob& job, const int16_t* windows, int32_t* sums) { add_in_vectors(job, windows, sums); }

}  // namespace goldvec
