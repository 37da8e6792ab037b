// What the kernels for one AIE-ML tile share.
#pragma once

#include <adf.h>

#include <aie_api/aie.hpp>

namespace goldvec::aie_ml {

/// A tile has four: two for the halves of its double-buffered input and output, one for weights, and one for constants
/// and the stack.
inline constexpr int kBankBytes = 16384;
inline constexpr int kStackBytes = 2048;

/// A tile's share of a matrix product. Each is a multiple of twice the mmul's side.
struct Slice {
  int rows;     ///< M
  int inputs;   ///< K
  int outputs;  ///< N
};

struct StageSettings {
  int shift;
  int negative_shift;
  bool late_activation;
  int zero_point;
  aie::rounding_mode rounding;
  aie::saturation_mode saturation;
  bool use_table;
};

/// The constants: a table of 256 bytes, then for each mmul's columns these vectors, which repeat them to fill 16 lanes.
enum StageVector { kEarlyAddend, kMultiplier, kNegativeMultiplier, kLateAddend, kStageVectors };
inline constexpr int kStageLanes = 16;
inline constexpr int kTableWords = 256 / 4;

inline constexpr int kPoolChannels = 32;

struct PoolSettings {
  int rows, columns;  ///< of the output
  int kernel_rows, kernel_columns;
  int stride_y, stride_x;
  int line_bytes;  ///< from one row of the input to the next
};

/// Both buffers are [row][column][kPoolChannels]; `pixels` is padded with the lowest value.
template <class Pixel>
void max_pool(adf::input_buffer<Pixel>& pixels, adf::output_buffer<Pixel>& out, const PoolSettings& settings);

}  // namespace goldvec::aie_ml
