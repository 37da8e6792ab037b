// The state of one emulated tile: its arithmetic modes, and the memory that the running kernel may touch.
#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>
#include <vector>

using int8 = int8_t;
using uint8 = uint8_t;
using int16 = int16_t;
using int32 = int32_t;

namespace aie {

enum class rounding_mode : unsigned {
  floor = 0,
  ceil = 1,
  symmetric_floor = 2,
  symmetric_ceil = 3,
  negative_inf = 8,
  positive_inf = 9,
  symmetric_zero = 10,
  symmetric_inf = 11,
  conv_even = 12,
  conv_odd = 13
};

enum class saturation_mode : unsigned { none = 0, saturate = 1, symmetric = 3 };

inline constexpr unsigned vector_decl_align = 32;

namespace host {

/// The kernel did what is undefined or illegal on the device.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

[[noreturn]] inline void refuse(const std::string& what) { throw Violation(what); }

struct Region {
  uintptr_t begin;
  uintptr_t end;
};

/// Each host thread is a tile. As on the device, the modes outlive a kernel call.
struct Tile {
  rounding_mode rounding = rounding_mode::floor;
  saturation_mode saturation = saturation_mode::none;
  static constexpr int kMaxBuffers = 8;
  Region buffers[kMaxBuffers] = {};
  int buffer_count = 0;
};

inline constinit thread_local Tile tile;

inline void check_access(const void* pointer, size_t bytes, size_t alignment) {
  const auto address = reinterpret_cast<uintptr_t>(pointer);
  if (address % alignment != 0) refuse("misaligned vector load or store");
  for (int i = 0; i < tile.buffer_count; ++i) {
    if (address >= tile.buffers[i].begin && address + bytes <= tile.buffers[i].end) return;
  }
  refuse("vector load or store outside the kernel's buffers");
}

/// Shift, round and saturate under the tile's modes.
template <class T>
T shift_round_saturate(int64_t value, int shift) {
  if (shift > 0) {
    const auto mode = static_cast<unsigned>(tile.rounding);
    const int64_t whole = value >> shift;
    const int64_t twice_rest = (value - (whole << shift)) * 2;
    const int64_t one = int64_t{1} << shift;
    // Bit 3 of the code selects rounding to nearest. The low bits pick a direction: fixed, by sign or by parity.
    const bool condition = (mode & 4) != 0 ? (whole & 1) != 0 : (mode & 2) != 0 && value < 0;
    const bool upward = condition != ((mode & 1) != 0);
    const bool undecided = (mode & 8) != 0 ? twice_rest == one : twice_rest != 0;
    value = whole + ((undecided ? upward : twice_rest > one) ? 1 : 0);
  }
  if (tile.saturation == saturation_mode::none) return static_cast<T>(value);
  constexpr int64_t kHighest = (int64_t{1} << (8 * sizeof(T) - (std::is_signed_v<T> ? 1 : 0))) - 1;
  const int64_t lowest = !std::is_signed_v<T>                            ? 0
                         : tile.saturation == saturation_mode::symmetric ? -kHighest
                                                                         : -kHighest - 1;
  return static_cast<T>(value < lowest ? lowest : value > kHighest ? kHighest : value);
}

}  // namespace host

inline void set_rounding(rounding_mode mode) {
  const auto code = static_cast<unsigned>(mode);
  if (code > 13 || (code > 3 && code < 8)) host::refuse("no such rounding mode");
  host::tile.rounding = mode;
}

inline void set_saturation(saturation_mode mode) {
  if (static_cast<unsigned>(mode) > 3 || static_cast<unsigned>(mode) == 2) host::refuse("no such saturation mode");
  host::tile.saturation = mode;
}

}  // namespace aie
