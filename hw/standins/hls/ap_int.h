// Host stand-in for the part of Vitis HLS's ap_int.h that hw/hls uses. Keep this folder out of a synthesis run.
#pragma once

#include <cstdint>

template <int kWidth>
class ap_uint {
  static_assert(kWidth >= 1 && kWidth <= 64, "the stand-in holds at most 64 bits");

 public:
  ap_uint() = default;
  ap_uint(uint64_t value) : bits_(value & (~uint64_t{0} >> (64 - kWidth))) {}
  operator uint64_t() const { return bits_; }
  uint64_t to_uint64() const { return bits_; }

 private:
  uint64_t bits_ = 0;
};
