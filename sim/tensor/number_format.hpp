// How integers are stored, and what they stand for.
#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

#include "goldvec/sim/support/integers.hpp"

namespace goldvec {

/// The C type that holds some integers in memory and in files.
struct Storage {
  int bytes = 1;  ///< 1, 2, 4 or 8. Eight bytes are always signed.
  bool is_signed = true;

  bool operator==(const Storage&) const = default;
  int bits() const { return 8 * bytes; }
  /// As NumPy spells it: "int8", "uint16".
  std::string name() const;
};

inline constexpr Storage kInt32{4};
inline constexpr Storage kInt64{8};

/// The least and the greatest of some integers.
struct Bound {
  int64_t low = 0;
  int64_t high = 0;

  int64_t magnitude() const { return std::max(-std::max(low, -INT64_MAX), high); }
  bool holds(Bound other) const { return other.low >= low && other.high <= high; }
  void include(Bound other) { *this = {std::min(low, other.low), std::max(high, other.high)}; }
  /// The width of the narrowest signed register that holds both ends.
  int signed_bits() const;
};

/// The integers that a tensor, a weight or a register can hold, and the one that stands for 0.
struct NumberFormat {
  int bits = 8;  ///< 1 to 64; at most 63 if unsigned, since every value is read as an int64
  bool is_signed = true;
  bool is_narrow = false;  ///< the lowest signed or the highest unsigned value is not used
  int64_t zero_point = 0;

  bool operator==(const NumberFormat&) const = default;

  /// Every value of that storage, with zero point 0.
  static NumberFormat of(Storage storage) { return {storage.bits(), storage.is_signed}; }
  /// Reads "int4", "uint12" or "int8_narrow".
  static NumberFormat parse(std::string_view text);
  std::string name() const;

  int64_t lowest() const { return is_signed ? -highest() - (is_narrow ? 0 : 1) : 0; }
  int64_t highest() const {
    const auto all_ones = static_cast<int64_t>(low_bits_mask(is_signed ? bits - 1 : bits));
    return is_narrow && !is_signed ? all_ones - 1 : all_ones;
  }
  Bound range() const { return {lowest(), highest()}; }
  bool holds(int64_t value) const { return value >= lowest() && value <= highest(); }

  /// The value whose bits are the low bits of `value`.
  int64_t wrapped(int64_t value) const {
    return is_signed ? sign_extend(value, bits) : static_cast<int64_t>(value & low_bits_mask(bits));
  }

  /// The narrowest that holds it.
  Storage storage() const;
  bool fits_a_byte() const { return bits <= 8; }
};

/// real = scales[channel] * (value - zero_point)
struct Quantization : NumberFormat {
  std::vector<double> scales;

  bool operator==(const Quantization&) const = default;
  const NumberFormat& format() const { return *this; }
};

/// Rejects an impossible width, and a zero point that the width cannot hold.
void validate(const NumberFormat& format);

}  // namespace goldvec
