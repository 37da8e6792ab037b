#include "goldvec/vectors/exchange/text/digits.hpp"

#include <bit>

#include "goldvec/sim/support/integers.hpp"

namespace goldvec::text {
namespace {

constexpr size_t kMaxWordBits = 4096;
constexpr uint8_t kUnknownDigit = 16;
constexpr uint8_t kSpacer = 17;
constexpr uint8_t kNoDigit = 18;

constexpr auto kDigitValues = [] {
  std::array<uint8_t, 256> values{};
  values.fill(kNoDigit);
  for (uint8_t i = 0; i < 16; ++i) values["0123456789abcdef"[i]] = values["0123456789ABCDEF"[i]] = i;
  for (const char c : std::string_view("xXzZuU?")) values[c] = kUnknownDigit;
  values['_'] = kSpacer;
  return values;
}();

uint8_t digit_value(char c) { return kDigitValues[static_cast<uint8_t>(c)]; }

bool is_in_base(std::string_view digits, int base) {
  const auto fits = [&](char c) { return digit_value(c) < base || digit_value(c) == kUnknownDigit || c == '_'; };
  return !digits.empty() && digits[0] != '_' && std::all_of(digits.begin(), digits.end(), fits);
}

bool is_not_a_number(std::string_view token) {
  if (token.size() < 3 || token.size() > 4 || digit_value(token[token.size() - 3]) != kNoDigit) return false;
  const std::string word = lower(token.substr(token.size() == 4 && (token[0] == '-' || token[0] == '+') ? 1 : 0));
  return word == "nan" || word == "inf";
}

/// A token, taken apart.
struct Literal {
  std::string_view digits;
  int base = 0;  ///< 0 unless the token gives it
  int bits = 0;  ///< the same
  bool is_negative = false;
  bool has_c_prefix = false;  ///< 0x or 0b, which could be hexadecimal digits instead
};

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
  if (!sized.empty() && (sized[0] | 0x20) == 's') sized.remove_prefix(1);
  if (sized.empty() || base_named(sized[0]) == 0) return literal;
  return {sized.substr(1), base_named(sized[0]), bits, literal.is_negative};
}

/// Without the suffix of a C float.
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
    has_signs = has_signs || literal.is_negative;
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

void require_within_size(const Literal& literal, int bits_used) {
  if (literal.bits > 0 && bits_used > literal.bits)
    reject("'{}' is wider than its own {} bits", printable(literal.digits), literal.bits);
}

/// Absent if it is unknown. One of 2^63 or more wraps, as the 64-bit word that it is.
std::optional<int64_t> integer_of(const Literal& literal, int usual_base) {
  const std::optional<uint64_t> value = whole_value(literal.digits, literal.base != 0 ? literal.base : usual_base);
  if (!value || literal.digits.empty()) return std::nullopt;
  require_within_size(literal, static_cast<int>(std::bit_width(*value)));
  return static_cast<int64_t>(literal.is_negative ? 0 - *value : *value);
}

/// Calls visit(index, text) for each token, and names the line in any error.
template <class Visit>
void for_each_token(const Source& source, std::span<const Token> tokens, Visit visit) {
  size_t i = 0;
  try {
    for (; i < tokens.size(); ++i) visit(i, source[tokens[i]]);
  } catch (const InputError& error) {
    reject("line {}: {}", source.line_of(tokens[i]), error.what());
  }
}

Words read_integers(const Source& source, std::span<const Token> tokens) {
  Words words{.integers = std::vector<int64_t>(tokens.size()), .radix = ReadAs::decimal};
  for_each_token(source, tokens, [&](size_t i, std::string_view text) {
    const auto [end, error] = std::from_chars(text.begin(), text.end(), words.integers[i]);
    if (error == std::errc{} && end == text.end()) return;
    const std::optional<int64_t> value = integer_of(take_apart(text), 10);
    words.integers[i] = value.value_or(0);
    if (!value) words.mark_unknown(i, tokens.size());
  });
  return words;
}

void widen_precision(std::string_view digits, Precision& precision) {
  const size_t exponent_at = std::min(digits.find_first_of("eE"), digits.size());
  const std::string_view mantissa = digits.substr(0, exponent_at);
  const std::string_view significant = mantissa.substr(std::min(mantissa.find_first_not_of("0."), mantissa.size()));
  const size_t point = mantissa.find('.');
  const int places = point == std::string_view::npos ? 0 : static_cast<int>(mantissa.size() - point - 1);
  const int exponent = exponent_at < digits.size() ? parse_number<int16_t>(digits.substr(exponent_at + 1)) : 0;
  const auto count = std::ssize(significant) - std::count(significant.begin(), significant.end(), '.');
  precision.significant_digits = std::max({precision.significant_digits, static_cast<int>(count), 1});
  precision.decimal_places = std::max(precision.decimal_places, places - exponent);
}

Words read_reals(const Source& source, std::span<const Token> tokens) {
  Words words{.kind = Words::Kind::reals, .reals = std::vector<double>(tokens.size()), .radix = ReadAs::decimal};
  for_each_token(source, tokens, [&](size_t i, std::string_view text) {
    if (text.empty() || is_unknown(text)) return words.mark_unknown(i, tokens.size());
    const Literal literal = take_apart(text);
    require(literal.base == 0, "'{}' stands among real numbers", printable(text));
    const std::string_view digits = real_digits(literal.digits);
    words.reals[i] = (literal.is_negative ? -1 : 1) * parse_number<double>(digits);
    widen_precision(digits, words.precision);
  });
  return words;
}

int digit_bits_of(int base) { return std::countr_zero(static_cast<unsigned>(base)); }

size_t width_of(const Literal& literal) {
  if (literal.bits > 0) return literal.bits;
  if (literal.base == 10) return 32;
  const size_t digits = literal.digits.size() - std::count(literal.digits.begin(), literal.digits.end(), '_');
  return digits * digit_bits_of(literal.base);
}

/// Writes the word whose first byte is at `first`. Its bytes are 0 so far.
void store_pattern(const Literal& literal, size_t first, Words& words) {
  const auto mark_unknown_from = [&](size_t byte) {
    for (; byte < words.word_bytes; ++byte) words.mark_unknown(first + byte, words.bytes.size());
  };
  if (literal.digits.empty() || literal.base == 10 || literal.base == 8) {
    const std::optional<int64_t> value = integer_of(literal, 10);
    if (!value) return mark_unknown_from(0);
    const auto bits = static_cast<uint64_t>(*value);
    require(std::bit_width(bits) <= 8 * words.word_bytes, "'{}' needs a size", printable(literal.digits));
    for (size_t byte = 0; byte < std::min(words.word_bytes, sizeof bits); ++byte)
      words.bytes[first + byte] = static_cast<uint8_t>(bits >> (8 * byte));
    return;
  }
  const int digit_bits = digit_bits_of(literal.base);
  size_t bit = 0;
  uint8_t digit = 0;
  for (auto at = literal.digits.rbegin(); at != literal.digits.rend(); ++at) {
    if (*at == '_') continue;
    digit = digit_value(*at);
    if (digit == kUnknownDigit) {
      words.mark_unknown(first + std::min(bit / 8, words.word_bytes - 1), words.bytes.size());
    } else if (digit != 0) {
      require_within_size(literal, static_cast<int>(bit + std::bit_width(digit)));
      words.bytes[first + bit / 8] |= digit << bit % 8;
    }
    bit += digit_bits;
  }
  // As in Verilog, an unknown top digit extends upward.
  if (digit == kUnknownDigit) mark_unknown_from(bit / 8);
}

/// The quick way for what $writememh writes. Absent unless every word has the same whole bytes, all known.
std::optional<Words> read_even_hex(const Source& source, std::span<const Token> tokens) {
  const size_t digits = tokens.empty() ? 0 : tokens[0].length;
  const auto has_other_length = [&](Token token) { return token.length != digits; };
  if (digits == 0 || digits % 2 != 0 || 4 * digits > kMaxWordBits ||
      std::any_of(tokens.begin(), tokens.end(), has_other_length))
    return std::nullopt;
  require_dump_size(tokens.size() * digits / 2);
  std::vector<uint8_t> bytes(tokens.size() * digits / 2);
  uint8_t* out = bytes.data();
  for (const Token token : tokens) {
    const std::string_view text = source[token];
    for (size_t end = digits; end > 0; end -= 2) {
      const uint8_t high = digit_value(text[end - 2]);
      const uint8_t low = digit_value(text[end - 1]);
      if (std::max(high, low) >= kUnknownDigit) return std::nullopt;
      *out++ = static_cast<uint8_t>(high << 4 | low);
    }
  }
  return Words{.kind = Words::Kind::patterns,
               .bytes = std::move(bytes),
               .word_bytes = digits / 2,
               .shown_bits = static_cast<int>(4 * digits),
               .digit_bits = 4,
               .radix = ReadAs::hex};
}

/// `has_literals` says that sizes and prefixes are to be read as such.
Words read_patterns(const Source& source, std::span<const Token> tokens, ReadAs radix, bool has_literals) {
  const int base = radix == ReadAs::binary ? 2 : 16;
  if (!has_literals && base == 16) {
    if (std::optional<Words> words = read_even_hex(source, tokens)) return *std::move(words);
  }
  const auto literal_of = [&](std::string_view text) {
    Literal literal = has_literals ? take_apart(text) : Literal{text};
    if (literal.base == 0) literal.base = base;
    if (is_not_a_number(text)) literal.digits = {};
    return literal;
  };
  size_t narrowest = SIZE_MAX;
  size_t widest = 0;
  bool are_sized = has_literals;
  for_each_token(source, tokens, [&](size_t, std::string_view text) {
    const Literal literal = literal_of(text);
    if (literal.digits.empty()) return;
    const size_t width = width_of(literal);
    if (width > kMaxWordBits) reject("'{}' is wider than {} bits", printable(text), kMaxWordBits);
    narrowest = std::min(narrowest, width);
    widest = std::max(widest, width);
    are_sized = are_sized && literal.bits > 0;
  });
  Words words{.kind = Words::Kind::patterns,
              .word_bytes = std::max<size_t>(1, ceil_div<size_t>(widest, 8)),
              .shown_bits = narrowest == widest ? static_cast<int>(widest) : 0,
              .digit_bits = are_sized ? 1 : digit_bits_of(base),
              .radix = has_literals ? std::nullopt : std::optional(radix)};
  require_dump_size(static_cast<size_t>(std::min<uint64_t>(uint64_t{tokens.size()} * words.word_bytes, SIZE_MAX)));
  words.bytes.resize(tokens.size() * words.word_bytes);
  for_each_token(source, tokens, [&](size_t i, std::string_view text) {
    store_pattern(literal_of(text), i * words.word_bytes, words);
  });
  return words;
}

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

uint32_t Source::line_of(Token token, uint32_t near) const {
  // Tokens are mostly looked up in order.
  for (const uint32_t line : {near, near + 1}) {
    if (line < line_starts.size() && line_starts[line - 1] <= token.offset && token.offset < line_starts[line])
      return line;
  }
  return static_cast<uint32_t>(std::upper_bound(line_starts.begin(), line_starts.end(), token.offset) -
                               line_starts.begin());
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

std::vector<int64_t> read_positions(const Source& source, std::span<const Token> tokens, bool prefers_hex) {
  constexpr size_t kLongest = 16;
  for (const int base : {prefers_hex ? 16 : 10, 16}) {
    std::vector<int64_t> positions;
    for (const Token token : tokens) {
      const Literal literal = take_apart(source[token]);
      const bool is_plain = literal.bits == 0 && !literal.is_negative && literal.digits.size() <= kLongest;
      const std::optional<int64_t> position = is_plain ? integer_of(literal, base) : std::nullopt;
      if (!position || *position < 0) break;
      positions.push_back(*position);
    }
    if (positions.size() == tokens.size()) return positions;
  }
  return {};
}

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
