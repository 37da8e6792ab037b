#pragma once

#include <cstddef>
#include <cstdint>

/// The engine's innermost loops. kernels.cpp is compiled once per instruction set, so this interface is plain data:
/// an inline function shared with other code could be linked in its AVX-512 form and run on a CPU without it.
namespace goldvec::engine {

using std::ptrdiff_t;

/// Scratch buffers end with this many spare bytes, so that kernels may use whole vectors.
inline constexpr int kSlack = 256;

/// Adding this to a small float rounds it to the nearest whole number, ties to even.
inline constexpr float kRounder = 0x1.8p23F;

/// A matrix product in 32-bit words, each of four bytes or two 16-bit values. A row of the left matrix is several
/// segments of a padded image, so no window is ever copied.
struct MultiplyJob {
  const uint8_t* image;
  const int32_t* row_offsets;  ///< in bytes
  int rows;
  const int32_t* segment_offsets;
  int segments;
  int words;                ///< per segment
  const int32_t* weights;   ///< [segment][word][column]
  int columns;              ///< one or two vectors
  int32_t* sums;            ///< [row][column], with room for a multiple of 4 rows
  const uint8_t* upcoming;  ///< memory to bring into cache meanwhile
  int upcoming_step;        ///< bytes of it per word multiplied
};

/// A rounding rule as what to add before a flooring shift: half * 2^(shift - 1) + nudge, by sign and parity.
struct RoundingTerms {
  int32_t halves_positive, halves_negative;
  int32_t nudge_positive, nudge_negative;
  int32_t nudge_if_odd;
};

/// An output stage, with one entry per channel in each array. Unsigned outputs are computed 128 lower and flipped.
struct StageTables {
  const int32_t* offset;  ///< added to each sum: the zero-point correction, and an early bias
  const int32_t* multiplier;
  const int32_t* negative_multiplier;
  const int32_t* shift;
  /// If not null, the stage is the nearest even to float(sum) * factor.
  const float *factor, *negative_factor;
  /// If not null, the stage is ((sum * multiplier + addend) >> 32) >> shift, and the fields up to `zero_point` are
  /// unused. Each vector's even lanes come first, then its odd lanes. Negative sums add `negative_drop` less.
  const int64_t* addend;
  uint32_t negative_drop;
  bool rounds_twice, rounds_to_floats;
  const int32_t *fraction, *negative_fraction;  ///< added to the product
  const int32_t* late_bias;
  int32_t negative_shift;
  bool late_activation;
  RoundingTerms rounding;
  int32_t zero_point;
  int32_t lowest;
  bool wrap;
  uint8_t flip;
  const int8_t* table;
};

struct FinishJob {
  const StageTables* stage;
  int first_channel;  ///< a multiple of the lane count
  int channels;
  const int32_t* sums;
  ptrdiff_t sum_pitch;
  /// If not 0, each output takes the largest of four sums: its own, and those this far right and down.
  ptrdiff_t pool_right, pool_down;
  int rows;
  int8_t* out;
  ptrdiff_t out_pitch;
};

/// One vector of channels over a band of a padded image of unsigned bytes.
struct DepthwiseJob {
  const uint8_t* image;
  int image_rows, image_columns, channels;
  int kernel_rows, kernel_words, stride_y, stride_x;
  int rows, columns;
  const int32_t* weights;  ///< [kernel row][word][lane]
  int32_t* words;          ///< scratch: [image row][image column][lane]
  int32_t* sums;           ///< [row][column][lane]
};

/// F(4x4, 3x3) over a band of 6x6 tiles that start every 4 cells.
struct WinogradInputJob {
  const int16_t* image;
  int image_columns, channels;
  int tile_rows, tile_columns;
  int16_t* transformed;  ///< [36][tile][channel]
  ptrdiff_t position_pitch, tile_pitch;
};

struct WinogradOutputJob {
  const int32_t* products;  ///< [36][tile][column]
  ptrdiff_t position_pitch;
  int tile_rows, tile_columns, columns;
  bool add_to_sums;
  int32_t* sums;  ///< [4 * tile_rows][4 * tile_columns][column]
};

/// The largest of `count` windows along a line of signed bytes. May read and write a vector past the end.
struct PoolLineJob {
  const int8_t* line;
  int channels, size, stride, count;
  int8_t* out;
};

struct AddJob {
  const int8_t *first, *second;
  uint8_t first_flip, second_flip;
  const int32_t *first_multipliers, *second_multipliers;
  int rows, columns;
  int32_t* sums;
};

inline constexpr int kProductLanes = 16;

/// The sums of kProductLanes filters over one window, a product at a time. They wrap, unless they saturate.
template <class Lane>
struct ProductJob {
  const Lane* window = nullptr;
  const int32_t* places;          ///< of each term's cell in the window
  bool is_channelwise;            ///< each lane reads the cell after that of the lane before
  const Lane* weights = nullptr;  ///< [term][lane]
  ptrdiff_t terms;
  int shift;  ///< of each product
  RoundingTerms rounding;
  bool saturates;
  Lane lowest, highest;
  Lane* sums = nullptr;  ///< read and written
};

/// The usual steps of a wide output stage, in place: bias, scale, offset and limits. No multiplier is negative, and the
/// rounding does not look at a lowest bit. Each row may be overwritten up to a whole vector.
struct WideScaleJob {
  struct Factors {
    const int32_t *multipliers, *shifts;
  };

  int64_t* values;
  ptrdiff_t pitch;
  int rows, columns;
  const int64_t* biases;
  Factors positive, negative;
  RoundingTerms rounding;
  int64_t offset, lowest, highest;
};

struct Kernels {
  int lanes;      ///< 32-bit lanes in a vector
  int tile_rows;  ///< rows that one pass over the weights serves
  /// Whether the byte dot product takes the image as unsigned (x86) or as signed (Arm).
  bool unsigned_image;
  /// Null where the CPU has no 8-bit dot product.
  void (*multiply_bytes)(const MultiplyJob&);
  void (*depthwise_bytes)(const DepthwiseJob&);
  void (*multiply_pairs)(const MultiplyJob&);
  void (*depthwise_pairs)(const DepthwiseJob&);
  void (*winograd_input)(const WinogradInputJob&);
  void (*winograd_output)(const WinogradOutputJob&);
  void (*finish)(const FinishJob&);
  void (*add)(const AddJob&);
  void (*add_products_32)(const ProductJob<int32_t>&);
  void (*add_products_64)(const ProductJob<int64_t>&);
  /// sums[i] += parts[i] * 2^shift
  void (*add_shifted)(const int32_t* parts, int shift, size_t count, int64_t* sums);
  void (*scale_wide)(const WideScaleJob&);
  void (*pool_line)(const PoolLineJob&);
  /// Each of these reads `from` with `flip` XORed in.
  void (*copy_flipped)(const int8_t* from, uint8_t flip, size_t count, uint8_t* to);
  void (*widen_flipped)(const int8_t* from, uint8_t flip, size_t count, int16_t* to);
  void (*max_flipped)(const int8_t* from, uint8_t flip, size_t count, int8_t* largest);
};

extern const Kernels kernels_portable, kernels_avx2, kernels_avx2_vnni, kernels_avx512, kernels_avx512_vnni,
    kernels_neon_dot;

}  // namespace goldvec::engine
