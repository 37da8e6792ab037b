#pragma once

#include "goldvec/sim/engine/kernels/vector.hpp"

namespace goldvec::engine::GOLDVEC_PATH {

/// Gives each cell a word that holds it and its next kTerms - 1 neighbours to the right, so that one dot product
/// covers that many taps of a kernel row.
template <int kTerms>
HWY_INLINE void gather_neighbours(const DepthwiseJob& job) {
  constexpr hn::RebindToUnsigned<decltype(kWords)> kUnsigned;
  constexpr hn::Rebind<uint8_t, decltype(kWords)> kBytes;
  const ptrdiff_t channels = job.channels;
  const ptrdiff_t cells = ptrdiff_t{job.image_rows} * job.image_columns;
  const uint8_t* image = job.image;
  int32_t* words = job.words;
  // Neighbours past the end of a row meet zero weights.
  auto word = hn::Zero(kUnsigned);
#pragma GCC unroll 4
  for (ptrdiff_t cell = cells - 1; cell >= 0; --cell) {
    word =
        hn::Or(hn::ShiftLeft<32 / kTerms>(word), hn::PromoteTo(kUnsigned, hn::LoadU(kBytes, image + cell * channels)));
    store(hn::BitCast(kWords, word), words + cell * kLanes);
  }
}

/// A fixed kernel size keeps the weights in registers; 0 takes the job's.
template <int kTerms, int kSize>
void sum_neighbours(const DepthwiseJob& given) {
  const DepthwiseJob job = given;
  const int kernel_rows = kSize != 0 ? kSize : job.kernel_rows;
  const int kernel_words = kSize != 0 ? (kSize + kTerms - 1) / kTerms : job.kernel_words;
  const ptrdiff_t line = job.image_columns * kLanes;
  const int32_t* HWY_RESTRICT weights = job.weights;
  int32_t* HWY_RESTRICT out = job.sums;
  for (ptrdiff_t y = 0; y < job.rows; ++y) {
    const int32_t* corner = job.words + y * job.stride_y * line;
    for (int x = 0; x < job.columns; ++x, corner += job.stride_x * kLanes, out += kLanes) {
      Words sum = hn::Zero(kWords);
#pragma GCC unroll 5
      for (int ky = 0; ky < kernel_rows; ++ky) {
#pragma GCC unroll 3
        for (int word = 0; word < kernel_words; ++word) {
          sum = dot<kTerms>(sum, load(corner + ky * line + word * kLanes * kTerms),
                            load(weights + (ky * kernel_words + word) * kLanes));
        }
      }
      store(sum, out);
    }
  }
}

template <int kTerms>
void depthwise(const DepthwiseJob& job) {
  gather_neighbours<kTerms>(job);
  const auto is_square = [&](int size) {
    return job.kernel_rows == size && job.kernel_words == (size + kTerms - 1) / kTerms;
  };
  if (is_square(3)) return sum_neighbours<kTerms, 3>(job);
  if (is_square(5)) return sum_neighbours<kTerms, 5>(job);
  sum_neighbours<kTerms, 0>(job);
}

}  // namespace goldvec::engine::GOLDVEC_PATH
