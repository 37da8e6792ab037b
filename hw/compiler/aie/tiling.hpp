// Two-level tiling: a matrix product is spread over columns (P_K) and rows (P_N) of tiles, and each runs mmuls.
#pragma once

#include <string>

#include "goldvec/hw/aie/gemm_table.hpp"

namespace goldvec::aie_ml {

inline constexpr int kArrayColumns = 38;
inline constexpr int kArrayRows = 8;
/// The tools that the calibration data comes from use columns 7 to 37.
inline constexpr int kUsualColumns = 31;

struct Tiling {
  int columns = 1;  ///< P_K, the length of each cascade
  int rows = 1;     ///< P_N
  Mmul mmul = kMmuls[0];

  int tiles() const { return columns * rows; }
  std::string text() const;
};

std::string name_of(Mmul mmul);
/// "4x8x8"
Mmul parse_mmul(std::string_view text);
/// "4x2"
std::pair<int, int> parse_pair(std::string_view text);

/// One tile's share of the `whole` product, padded for the unrolled mmul and to 128-bit words.
Slice slice_of(Slice whole, const Tiling& tiling);

int constant_words(Slice slice, Mmul mmul);

/// Why the tiling cannot be used; empty if it can.
std::string objection_to(Slice whole, const Tiling& tiling);

}  // namespace goldvec::aie_ml
