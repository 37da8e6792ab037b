// Written by tools/registers.py from hw/registers.toml.
#pragma once

#include <stdint.h>

namespace goldvec {
namespace pl {

constexpr uint32_t kControlOffset = 0x00;
constexpr uint32_t kGlobalInterruptEnableOffset = 0x04;
constexpr uint32_t kInterruptEnableOffset = 0x08;
constexpr uint32_t kInterruptStatusOffset = 0x0C;
constexpr uint32_t kStartMask = 1U << 0;
constexpr uint32_t kDoneMask = 1U << 1;
constexpr uint32_t kIdleMask = 1U << 2;
constexpr uint32_t kReadyMask = 1U << 3;
constexpr uint32_t kAutoRestartMask = 1U << 7;
constexpr uint32_t kInterruptMask = 1U << 9;

enum Register {
  kMode,
  kCounts,
  kInputSize,
  kPadding,
  kOutputSize,
  kKernelSize,
  kStride,
  kZeroPoints,
  kTileSize,
  kRegisterCount,
};

constexpr uint32_t offset_of(int index) { return 0x20 + 8 * index; }
constexpr uint32_t index_of(uint32_t offset) { return (offset - 0x20) / 8; }

struct Field {
  Register in;
  int first_bit;
  int bits;
};

constexpr Field kPool{kMode, 0, 1};
constexpr Field kInputUnsigned{kMode, 1, 1};
constexpr Field kOutputUnsigned{kMode, 2, 1};
constexpr Field kLateBias{kMode, 3, 1};
constexpr Field kLateActivation{kMode, 4, 1};
constexpr Field kUseTable{kMode, 5, 1};
constexpr Field kOverflow{kMode, 6, 2};
constexpr Field kRounding{kMode, 8, 4};
constexpr Field kFusePool{kMode, 12, 1};
constexpr Field kPairColumns{kMode, 13, 1};
constexpr Field kNegativeShift{kMode, 16, 6};
constexpr Field kGroupBlocks{kMode, 24, 8};
constexpr Field kOutputBlocks{kCounts, 0, 16};
constexpr Field kInputBlocks{kCounts, 16, 16};
constexpr Field kInputRows{kInputSize, 0, 16};
constexpr Field kInputColumns{kInputSize, 16, 16};
constexpr Field kPadTop{kPadding, 0, 16};
constexpr Field kPadLeft{kPadding, 16, 16};
constexpr Field kOutputRows{kOutputSize, 0, 16};
constexpr Field kOutputColumns{kOutputSize, 16, 16};
constexpr Field kKernelRows{kKernelSize, 0, 16};
constexpr Field kKernelColumns{kKernelSize, 16, 16};
constexpr Field kStrideY{kStride, 0, 16};
constexpr Field kStrideX{kStride, 16, 16};
constexpr Field kPadByte{kZeroPoints, 0, 8};
constexpr Field kOutputZeroByte{kZeroPoints, 8, 8};
constexpr Field kTileRows{kTileSize, 0, 16};
constexpr Field kTileColumns{kTileSize, 16, 16};

enum RoundingCode {
  kFloor,
  kCeil,
  kTowardZero,
  kAwayFromZero,
  kHalfUp,
  kHalfDown,
  kHalfAway,
  kHalfToZero,
  kHalfEven,
  kHalfOdd,
};

enum OverflowCode {
  kSaturate,
  kSymmetric,
  kWrap,
};

}  // namespace pl
}  // namespace goldvec
