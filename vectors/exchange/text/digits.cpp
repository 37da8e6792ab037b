#include "goldvec/vectors/exchange/text/digits.hpp"

#include <bit>

#include "goldvec/sim/support/integers.hpp"

namespace goldvec::text {
namespace {

constexpr size_t kMaxWordBits = 4096;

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

}  // namespace goldvec::text
