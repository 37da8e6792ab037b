#include "goldvec/vectors/exchange/text/literal.hpp"

#include <algorithm>
#include <bit>

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/text.hpp"

namespace goldvec::text {
namespace {

std::optional<uint64_t> whole_value(std::string_view digits, int base) {
  uint64_t value = 0;
  for (const char c : digits) {
    if (c == '_') continue;
    if (digit_value(c) >= base) return std::nullopt;
    const bool overflows =
        __builtin_mul_overflow(value, base, &value) || __builtin_add_overflow(value, digit_value(c), &value);
    if (overflows) reject("'{}' has more than 64 bits; print it in hexadecimal", printable(digits));
  }
  return value;
}

}  // namespace

bool is_in_base(std::string_view digits, int base) {
  const auto fits = [&](char c) { return digit_value(c) < base || digit_value(c) == kUnknownDigit || c == '_'; };
  return !digits.empty() && digits[0] != '_' && std::all_of(digits.begin(), digits.end(), fits);
}

bool is_not_a_number(std::string_view token) {
  if (token.size() < 3 || token.size() > 4 || digit_value(token[token.size() - 3]) != kNoDigit) return false;
  const std::string word = lower(token.substr(token.size() == 4 && (token[0] == '-' || token[0] == '+') ? 1 : 0));
  return word == "nan" || word == "inf";
}

Literal take_apart(std::string_view token) {
  Literal literal{token};
  if (token.size() < 2) return literal;
  if (token[0] == '-' || token[0] == '+') {
    literal.is_negative = token[0] == '-';
    literal.digits.remove_prefix(1);
  }
  const std::string_view rest = literal.digits;
  const auto base_named = [](char letter) {
    const size_t found = std::string_view("bodhx").find(static_cast<char>(letter | 0x20));
    return found == std::string_view::npos ? 0 : std::array{2, 8, 10, 16, 16}.at(found);
  };
  if (rest.size() < 3) return literal;
  if (rest[0] == '0' && ((rest[1] | 0x20) == 'x' || ((rest[1] | 0x20) == 'b' && is_in_base(rest.substr(2), 2))))
    return {rest.substr(2), base_named(rest[1]), 0, literal.is_negative, true};
  if (rest[1] == '"' && rest.back() == '"')
    return {rest.substr(2, rest.size() - 3), base_named(rest[0]), 0, literal.is_negative};
  int bits = 0;
  const char* mark = std::from_chars(rest.begin(), rest.end(), bits).ptr;
  if (mark == rest.end() || *mark != '\'') return literal;
  std::string_view sized(mark + 1, rest.end());
  const bool is_signed = !sized.empty() && (sized[0] | 0x20) == 's';
  if (is_signed) sized.remove_prefix(1);
  if (sized.empty() || base_named(sized[0]) == 0) return literal;
  return {sized.substr(1), base_named(sized[0]), bits, literal.is_negative, false, is_signed && bits > 0 && bits <= 64};
}

std::string_view real_digits(std::string_view digits) {
  const bool has_suffix = digits.ends_with('f') && digits.find('.') != std::string_view::npos;
  return digits.substr(0, digits.size() - (has_suffix ? 1 : 0));
}

bool is_whole_decimal(std::string_view digits) {
  return !digits.empty() && std::all_of(digits.begin(), digits.end(), [](char c) { return digit_value(c) < 10; });
}

bool is_real(std::string_view digits) {
  digits = real_digits(digits);
  if (digits.empty() || (digit_value(digits[0]) >= 10 && digits[0] != '.')) return false;
  double value = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), value);
  return error == std::errc{} && end == digits.end();
}

bool is_unknown(std::string_view token) {
  return std::all_of(token.begin(), token.end(), [](char c) { return digit_value(c) == kUnknownDigit; }) ||
         is_not_a_number(token);
}

bool is_value(std::string_view token) {
  if (is_in_base(token, 16)) return true;
  const Literal literal = take_apart(token);
  if (literal.base != 0) return is_in_base(literal.digits, literal.base);
  return is_whole_decimal(literal.digits) || is_real(literal.digits) || is_not_a_number(token);
}

bool is_number(std::string_view token) {
  return !token.empty() && is_value(token) &&
         (std::isalpha(static_cast<unsigned char>(token[0])) == 0 || is_unknown(token));
}

void require_within_size(const Literal& literal, int bits_used) {
  if (literal.bits > 0 && bits_used > literal.bits)
    reject("'{}' is wider than its own {} bits", printable(literal.digits), literal.bits);
}

std::optional<int64_t> integer_of(const Literal& literal, int usual_base) {
  const std::optional<uint64_t> value = whole_value(literal.digits, literal.base != 0 ? literal.base : usual_base);
  if (!value || literal.digits.empty()) return std::nullopt;
  require_within_size(literal, static_cast<int>(std::bit_width(*value)));
  const auto number = static_cast<int64_t>(literal.is_negative ? 0 - *value : *value);
  return literal.is_signed ? sign_extend(number, literal.bits) : number;
}

}  // namespace goldvec::text
