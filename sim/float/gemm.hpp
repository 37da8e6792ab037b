#pragma once

#include <cstddef>

namespace goldvec {

/// out(row, column) = the dot product of a row of `left` and a row of `right`. Pitches count floats.
struct GemmArguments {
  const float* left;
  const float* right;
  float* out;
  std::ptrdiff_t rows, columns, depth;
  std::ptrdiff_t left_pitch, right_pitch, out_pitch;
};

// gemm.cpp is compiled once for each of these, and all give the same bits.
void gemm_baseline(const GemmArguments& arguments);
void gemm_avx2(const GemmArguments& arguments);
void gemm_avx512(const GemmArguments& arguments);

}  // namespace goldvec
