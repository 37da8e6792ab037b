#pragma once

#include <cstdint>
#include <vector>

namespace goldvec {

/// How a tensor's bytes read as numbers.
struct ByteType {
  bool is_signed = true;
  int32_t zero_point = 0;

  bool operator==(const ByteType&) const = default;
  int lowest() const { return is_signed ? -128 : 0; }
  int highest() const { return is_signed ? 127 : 255; }
  int value(int8_t byte) const { return is_signed ? byte : static_cast<uint8_t>(byte); }
  int centred(int8_t byte) const { return value(byte) - zero_point; }
};

/// real = scales[channel] * (value - zero_point)
struct Quantization : ByteType {
  std::vector<double> scales;

  bool operator==(const Quantization&) const = default;
};

}  // namespace goldvec
