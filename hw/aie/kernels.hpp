// Convolution and pooling for one AIE-ML tile. Each buffer fits a 16 KiB bank; settings are run-time parameters.
#pragma once

#include <adf.h>

#include <aie_api/aie.hpp>

namespace goldvec::aie_ml {

inline constexpr int kBankBytes = 16384;
/// mmul<4, 8, 8> takes 4 pixels of a block of 8 channels, for 8 filters. Kernels unroll 2 x 2 of them.
inline constexpr int kBlock = 8;
inline constexpr int kPixelStep = 8;
inline constexpr int kFilters = 16;
inline constexpr int kPoolChannels = 32;

enum WindowSetting {
  kRows,        ///< of the output tile
  kColumns,     ///< for a convolution, a multiple of kPixelStep
  kKernelRows,  ///< in this call
  kKernelColumns,
  kStrideY,
  kStrideX,
  kLineBytes,   ///< from one row of the pixel buffer to the next
  kBlockBytes,  ///< convolution: from one block to the next
  kBlocks,      ///< convolution: in this call
  kFirstKernelRow,
  kContinues,  ///< convolution: 0 starts the sums from zero
  kWindowSettings
};

enum StageSetting {
  kPixels,
  kShift,
  kNegativeShift,
  kLateActivation,
  kZeroPoint,
  kRoundingMode,    ///< an aie::rounding_mode
  kSaturationMode,  ///< an aie::saturation_mode
  kUseTable,
  kStageSettings
};

/// The constants buffer: for each half of the filters, these vectors of 2 pixels x 8 filters. Then 256 table bytes.
enum StageVector { kEarlyAddend, kMultiplier, kNegativeMultiplier, kLateAddend, kStageVectors };
inline constexpr int kStageLanes = 16;
inline constexpr int kTableOffset = 2 * kStageVectors * kStageLanes;
inline constexpr int kConstantWords = kTableOffset + 256 / 4;

/// Adds some input blocks' products to the sums of kFilters filters.
///   pixels   [block][row][column % stride][column / stride][8], padded, so that 4 windows' cells are adjacent
///   weights  [kernel row][kernel column][block][half][8 channels][8 filters]
///   sums     [pixel / 4][half][4 pixels][8 filters]
template <class Pixel>
void accumulate(adf::input_buffer<Pixel>& pixels, adf::input_buffer<int8>& weights, adf::input_buffer<int32>& sums_in,
                adf::output_buffer<int32>& sums_out, const int32 (&settings)[kWindowSettings]);

/// The output stage. `out` has the order of the sums.
template <class Pixel>
void requantize(adf::input_buffer<int32>& sums, adf::input_buffer<int32>& constants, adf::output_buffer<Pixel>& out,
                const int32 (&settings)[kStageSettings]);

/// Both buffers are [row][column][kPoolChannels]; `pixels` is padded with the lowest value.
template <class Pixel>
void max_pool(adf::input_buffer<Pixel>& pixels, adf::output_buffer<Pixel>& out,
              const int32 (&settings)[kWindowSettings]);

}  // namespace goldvec::aie_ml
