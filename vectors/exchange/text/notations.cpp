#include "goldvec/vectors/exchange/text/notations.hpp"

namespace goldvec::text {
namespace {

/// What all of a series' tokens have in common. Unknown ones fit every notation.
struct Survey {
  std::optional<Token> not_decimal, not_hex, not_binary;  ///< the first of each
  bool has_reals = false;
  bool has_signs = false;
  bool has_hex_prefix = false;
  bool has_leading_zero = false;
  size_t known = 0;
  size_t sized = 0;
  size_t prefixed = 0;
  size_t shortest = SIZE_MAX;
  size_t longest = 0;

  Survey(const Source& source, std::span<const Token> tokens) {
    for (const Token token : tokens) {
      const std::string_view text = source[token];
      const bool has_minus = text.size() > 1 && text[0] == '-';
      uint8_t largest = 0;
      for (const char c : text.substr(has_minus ? 1 : 0)) largest = std::max(largest, digit_value(c));
      if (text.empty() || (largest >= kUnknownDigit && is_unknown(text))) continue;
      ++known;
      shortest = std::min(shortest, text.size());
      longest = std::max(longest, text.size());
      has_leading_zero = has_leading_zero || (text.size() > 1 && text[0] == '0' && text[1] != '.');
      if (!not_binary && !is_in_base(text, 2)) not_binary = token;
      if (has_minus && !not_hex) not_hex = token;
      has_signs = has_signs || has_minus;
      if (largest >= 10) add_unusual(token, text, has_minus ? kNoDigit : largest);
    }
  }

  bool has_one_width() const { return shortest == longest; }

 private:
  void add_unusual(Token token, std::string_view text, uint8_t largest) {
    const bool is_plain_hex = largest < kNoDigit;
    if (is_plain_hex && not_decimal && text[0] != '0') return;
    const Literal literal = take_apart(text);
    has_signs = has_signs || literal.is_negative || (literal.is_signed && integer_of(literal, 10).value_or(0) < 0);
    has_hex_prefix = has_hex_prefix || (literal.has_c_prefix && literal.base == 16);
    prefixed += literal.has_c_prefix ? 1 : 0;
    sized += literal.base != 0 && !literal.has_c_prefix ? 1 : 0;
    if (!not_hex && !is_plain_hex && (literal.base == 0 || literal.is_negative)) not_hex = token;
    if (not_decimal || is_whole_decimal(literal.digits)) return;
    if (literal.base == 0 && is_real(literal.digits)) {
      has_reals = true;
    } else if (literal.base == 0 || (literal.has_c_prefix && literal.base == 2)) {
      not_decimal = token;
    }
  }
};

/// Whether the digits could be in a radix, and whether anything points to it.
enum class Chance { none, slight, likely };

Chance chance_of_binary(const Survey& survey, Radix radix) {
  if (survey.not_binary) return Chance::none;
  if (radix.usual == ReadAs::binary) return Chance::likely;
  if (radix.is_stated || survey.longest < 2) return Chance::none;
  return survey.longest >= (radix.usual == ReadAs::hex ? 5 : 4) ? Chance::likely : Chance::slight;
}

Chance chance_of_hex(const Survey& survey, Radix radix) {
  if (survey.not_hex) return Chance::none;
  if (radix.usual == ReadAs::hex) return Chance::likely;
  if (radix.is_stated) return Chance::none;
  if (survey.not_decimal) return Chance::likely;
  if (!survey.has_one_width() || survey.longest < 2) return Chance::none;
  const bool is_whole_bytes = survey.longest % 2 == 0;
  const bool looks_binary = !survey.not_binary && (survey.longest >= 8 || radix.usual == ReadAs::binary);
  return is_whole_bytes && (survey.has_leading_zero || survey.has_reals) && !looks_binary ? Chance::likely
                                                                                          : Chance::slight;
}

Chance chance_of_decimal(const Survey& survey, Radix radix) {
  constexpr size_t kMostDigits = 19;
  if (survey.not_decimal || (radix.is_stated && radix.usual != ReadAs::decimal)) return Chance::none;
  if (radix.is_stated || survey.not_hex) return Chance::likely;
  const bool is_padded = survey.has_leading_zero && survey.has_one_width();
  if (survey.longest > kMostDigits && (is_padded || !survey.not_binary || radix.usual != ReadAs::decimal))
    return Chance::none;
  if (radix.usual == ReadAs::hex) return survey.has_leading_zero || survey.has_reals ? Chance::none : Chance::slight;
  const bool looks_binary = !survey.not_binary && (radix.usual == ReadAs::binary || (is_padded && survey.longest >= 8));
  return looks_binary ? Chance::slight : Chance::likely;
}

std::string complaint_about(const Source& source, const Survey& survey, ReadAs usual) {
  const std::optional<Token> stranger = usual == ReadAs::decimal ? survey.not_decimal
                                        : usual == ReadAs::hex   ? survey.not_hex
                                                                 : survey.not_binary;
  if (!stranger) return "";
  const char* rest = usual == ReadAs::decimal ? "decimal number; for hexadecimal, give --format hex"
                     : usual == ReadAs::hex   ? "hexadecimal number; for decimal, give --format plio"
                                              : "binary number; give --format hex or plio";
  return fmt::format("line {}: '{}' is not a {}", source.line_of(*stranger), printable(source[*stranger]), rest);
}

}  // namespace

void read_notations(const Source& source, std::span<const Token> tokens, Radix radix, Series& series) {
  series.size = tokens.size();
  const Survey survey(source, tokens);
  // A lone "0x1f" could be a word with an unknown digit, so outside decimal text it is a prefix only if all have it.
  const bool all_literals = survey.known > 0 && survey.sized + survey.prefixed == survey.known;
  // Nor is "0b01" binary in a file of hexadecimal words.
  const bool is_plain_hex = survey.sized == 0 && radix.usual == ReadAs::hex && !survey.has_hex_prefix;
  if ((all_literals && !is_plain_hex) || (survey.sized > 0 && radix.usual == ReadAs::hex && !survey.not_hex)) {
    series.notations.push_back(survey.has_signs ? read_integers(source, tokens)
                                                : read_patterns(source, tokens, ReadAs::hex, true));
    return;
  }
  const auto add = [&](Chance chance, const auto& read) {
    if (chance == Chance::none) return;
    series.notations.push_back(read());
    series.notations.back().is_likely = chance == Chance::likely;
  };
  const bool has_literals = survey.sized + survey.prefixed > 0 && radix.usual == ReadAs::decimal && !survey.not_decimal;
  add(chance_of_binary(survey, radix), [&] { return read_patterns(source, tokens, ReadAs::binary, false); });
  add(has_literals || survey.sized > 0 ? Chance::none : chance_of_hex(survey, radix),
      [&] { return read_patterns(source, tokens, ReadAs::hex, false); });
  add(has_literals          ? Chance::likely
      : survey.prefixed > 0 ? Chance::none
                            : chance_of_decimal(survey, radix),
      [&] { return survey.has_reals ? read_reals(source, tokens) : read_integers(source, tokens); });
  if (series.complaint.empty()) series.complaint = complaint_about(source, survey, radix.usual);
  if (series.notations.empty() && series.complaint.empty())
    series.complaint = "its numbers are in more than one notation";
}

}  // namespace goldvec::text
