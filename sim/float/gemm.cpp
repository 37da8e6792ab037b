// A library's matrix product orders its sums by the CPU's vectors and caches, and so would give each CPU its own model.
// Here a lane holds one output, whose products are rounded and added in one fixed order, however wide the vectors are.

#include "goldvec/sim/float/gemm.hpp"

#include <cstring>
#include <memory>

namespace goldvec {
namespace {

using std::ptrdiff_t;

#if defined(__AVX512F__)
constexpr ptrdiff_t kLanes = 16;
#elif defined(__AVX2__)
constexpr ptrdiff_t kLanes = 8;
#else
constexpr ptrdiff_t kLanes = 4;
#endif
using Floats = float __attribute__((vector_size(kLanes * sizeof(float))));

/// Products are summed in runs of this many, and then the runs are added up. It is the one size that affects results.
constexpr ptrdiff_t kRun = 256;
constexpr ptrdiff_t kTileRows = 6;
constexpr ptrdiff_t kTileColumns = 2 * kLanes;
constexpr ptrdiff_t kBlockRows = 32 * kTileRows;
constexpr ptrdiff_t kBlockColumns = 256;

/// One run of a block of each matrix, in the order that the tiles read it.
struct PackedBlocks {
  Floats right[kBlockColumns / kTileColumns][kRun][2];
  float left[kBlockRows][kRun];
};

/// std::min could be linked from the build for a wider instruction set.
constexpr ptrdiff_t smaller(ptrdiff_t a, ptrdiff_t b) { return a < b ? a : b; }

/// Gives each of `count` rows a lane. Spare lanes repeat the last row.
void pack_right(const float* rows, ptrdiff_t pitch, ptrdiff_t count, ptrdiff_t length, Floats (*panel)[2]) {
  for (ptrdiff_t half = 0; half < 2; ++half) {
    const float* sources[kLanes];
    for (ptrdiff_t lane = 0; lane < kLanes; ++lane)
      sources[lane] = rows + smaller(half * kLanes + lane, count - 1) * pitch;
    for (ptrdiff_t k = 0; k < length; ++k) {
      Floats column{};
      for (ptrdiff_t lane = 0; lane < kLanes; ++lane) column[lane] = sources[lane][k];
      panel[k][half] = column;
    }
  }
}

struct Tile {
  float* out;
  ptrdiff_t pitch, rows, columns;
  bool is_first_run;
};

/// `kHalves` is 1 where the tile's columns fit in one vector.
template <int kHalves>
void multiply_tile(const float (*left)[kRun], const Floats (*right)[2], ptrdiff_t length, const Tile& tile) {
  Floats sums[kTileRows][kHalves]{};
  for (ptrdiff_t k = 0; k < length; ++k) {
    for (ptrdiff_t row = 0; row < kTileRows; ++row) {
      for (int half = 0; half < kHalves; ++half) sums[row][half] += right[k][half] * left[row][k];
    }
  }
  float results[kTileRows][kHalves * kLanes];
  for (ptrdiff_t row = 0; row < kTileRows; ++row) {
    for (int half = 0; half < kHalves; ++half) {
      const Floats sum = sums[row][half];
      std::memcpy(&results[row][half * kLanes], &sum, sizeof sum);
    }
  }
  for (ptrdiff_t row = 0; row < tile.rows; ++row) {
    float* out = tile.out + row * tile.pitch;
    for (ptrdiff_t column = 0; column < tile.columns; ++column)
      out[column] = (tile.is_first_run ? 0.0F : out[column]) + results[row][column];
  }
}

/// `block` has at most kBlockColumns columns, and a depth of at most one run.
void multiply_block(const GemmArguments& block, bool is_first_run, PackedBlocks& packed) {
  for (ptrdiff_t column = 0; column < block.columns; column += kTileColumns) {
    pack_right(block.right + column * block.right_pitch, block.right_pitch, block.columns - column, block.depth,
               packed.right[column / kTileColumns]);
  }
  for (ptrdiff_t top = 0; top < block.rows; top += kBlockRows) {
    const ptrdiff_t rows = smaller(kBlockRows, block.rows - top);
    for (ptrdiff_t row = 0; row < rows; ++row)
      std::memcpy(packed.left[row], block.left + (top + row) * block.left_pitch, block.depth * sizeof(float));
    for (ptrdiff_t column = 0; column < block.columns; column += kTileColumns) {
      const ptrdiff_t columns = smaller(kTileColumns, block.columns - column);
      const auto multiply = columns > kLanes ? multiply_tile<2> : multiply_tile<1>;
      for (ptrdiff_t row = 0; row < rows; row += kTileRows) {
        const Tile tile{block.out + (top + row) * block.out_pitch + column, block.out_pitch,
                        smaller(kTileRows, rows - row), columns, is_first_run};
        multiply(&packed.left[row], packed.right[column / kTileColumns], block.depth, tile);
      }
    }
  }
}

}  // namespace

void GOLDVEC_GEMM(const GemmArguments& arguments) {
  thread_local const auto packed = std::make_unique<PackedBlocks>();
  for (ptrdiff_t column = 0; column < arguments.columns; column += kBlockColumns) {
    for (ptrdiff_t k = 0; k < arguments.depth; k += kRun) {
      GemmArguments block = arguments;
      block.left += k;
      block.right += column * arguments.right_pitch + k;
      block.out += column;
      block.columns = smaller(kBlockColumns, arguments.columns - column);
      block.depth = smaller(kRun, arguments.depth - k);
      multiply_block(block, k == 0, *packed);
    }
  }
}

}  // namespace goldvec
