#pragma once

#include <fmt/ranges.h>

#include <charconv>
#include <cmath>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "goldvec/sim/support/error.hpp"

namespace goldvec {

/// ASCII only, so that the locale changes nothing.
std::string lower(std::string_view text);

std::string_view trim(std::string_view text);

/// The non-empty pieces between any of `separators`.
std::vector<std::string_view> split(std::string_view text, std::string_view separators);

/// Also rejects UTF-16.
std::string_view without_byte_order_mark(std::string_view text);

/// Every line, trimmed, whether it ends in LF, CRLF or CR. Drops a UTF-8 byte-order mark.
std::vector<std::string_view> lines_of(std::string_view text);

/// A short, single-line form of a user's text, for messages.
std::string printable(std::string_view text);

/// "1 case", "2 cases".
inline std::string counted(int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// "a, b, c and 4 more".
std::string some_of(std::span<const std::string> items);

template <class Number>
Number parse_number(std::string_view text) {
  Number value{};
  const char* last = text.data() + text.size();
  const auto [end, error] = std::from_chars(text.data() + (text.starts_with('+') ? 1 : 0), last, value);
  require(error == std::errc{} && end == last && std::isfinite(value), "'{}' is not a {}number", printable(text),
          std::is_integral_v<Number> ? "whole " : "");
  return value;
}

}  // namespace goldvec
