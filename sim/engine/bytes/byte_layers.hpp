// The layers that are tuned for bytes.
#pragma once

#include "goldvec/sim/engine/prepared_layer.hpp"

namespace goldvec::engine {

/// Whether every input, weight and output has at most 8 bits, and any sum is exact and goes through a standard stage in
/// 32 bits.
bool is_byte_layer(const LayerSource& source);

std::unique_ptr<PreparedLayer> make_direct_conv(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_byte_maxpool(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_byte_avgpool(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_byte_add(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_byte_matmul(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_byte_lookup(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_byte_mean(const LayerSource& source);
/// These two return null for layers that they do not suit.
std::unique_ptr<PreparedLayer> make_winograd_conv(const LayerSource& source);
std::unique_ptr<PreparedLayer> make_depthwise_conv(const LayerSource& source);

/// XORed into a byte, gives its value as a signed byte (less 128 if it was unsigned).
inline uint8_t flip_to_signed(const NumberFormat& format) { return format.is_signed ? 0 : 0x80; }

/// The zero point of that signed reading.
inline int signed_zero_point(const NumberFormat& format) {
  return static_cast<int>(format.zero_point) - flip_to_signed(format);
}

inline int centred_byte(const NumberFormat& format, int8_t byte) {
  return static_cast<int8_t>(byte ^ flip_to_signed(format)) - signed_zero_point(format);
}

}  // namespace goldvec::engine
