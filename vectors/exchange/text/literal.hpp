// What one token can be.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>

namespace goldvec::text {

inline constexpr uint8_t kUnknownDigit = 16;
inline constexpr uint8_t kSpacer = 17;
inline constexpr uint8_t kNoDigit = 18;

inline constexpr auto kDigitValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(kNoDigit);
  for (uint8_t i = 0; i < 16; ++i) values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
  for (const char c : std::string_view("xXzZuU?")) values[c] = kUnknownDigit;
  values['_'] = kSpacer;
  return values;
}();

inline uint8_t digit_value(char c) { return kDigitValues[static_cast<uint8_t>(c)]; }

/// A token, taken apart.
struct Literal {
  std::string_view digits;
  int base = 0;  ///< 0 unless the token gives it
  int bits = 0;  ///< the same
  bool is_negative = false;
  bool has_c_prefix = false;  ///< 0x or 0b, which could be hexadecimal digits instead
  bool is_signed = false;     ///< a Verilog literal with an s, whose top bit is its sign
};

Literal take_apart(std::string_view token);

/// Unknown digits are in every base.
bool is_in_base(std::string_view digits, int base);
bool is_whole_decimal(std::string_view digits);
bool is_real(std::string_view digits);
bool is_not_a_number(std::string_view token);

/// Without the suffix of a C float.
std::string_view real_digits(std::string_view digits);

/// Whether it is a number in some notation: decimal, real, hexadecimal or binary digits, or a C, Verilog or VHDL
/// literal.
bool is_value(std::string_view token);
/// A value that is no word too, as "bad" is.
bool is_number(std::string_view token);

/// Whether it could be unknown bits alone, as a simulator prints them.
bool is_unknown(std::string_view token);

void require_within_size(const Literal& literal, int bits_used);

/// Absent if it is unknown. One of 2^63 or more wraps, as the 64-bit word that it is.
std::optional<int64_t> integer_of(const Literal& literal, int usual_base);

}  // namespace goldvec::text
