// Bus words as text: Verilog's $readmemh files, and Vivado's COE files.

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/vectors/exchange/format.hpp"

namespace goldvec {
namespace {

constexpr size_t kMaxWordBytes = 512;

std::string hex_words(const Array& array, const Bus& bus, std::string_view separator) {
  const std::string packed = pack_words(array, bus);
  const size_t word = bus.bits.value() / 8;
  std::string text(packed.size() * 2 + packed.size() / word * separator.size(), '\0');
  char* out = text.data();
  for (size_t end = word; end <= packed.size(); end += word) {
    for (size_t i = 1; i <= word; ++i) {
      const auto byte = static_cast<uint8_t>(packed[end - i]);
      *out++ = "0123456789abcdef"[byte >> 4];
      *out++ = "0123456789abcdef"[byte & 15];
    }
    for (const char c : separator) *out++ = c;
  }
  return text;
}

/// Calls visit(word) for each piece of `text` between separators, and names the line in any error.
template <class Visit>
void for_each_word(std::string_view text, Visit visit) {
  const auto separates = [](char c) {
    return static_cast<unsigned char>(c) <= ' ' || c == ',' || c == ';' || c == '"';
  };
  for (const char* at = text.begin(); (at = std::find_if_not(at, text.end(), separates)) != text.end();) {
    const char* end = std::find_if(at, text.end(), separates);
    try {
      visit(std::string_view(at, end));
    } catch (const InputError& error) {
      reject("line {}: {}", 1 + std::count(text.begin(), at, '\n'), error.what());
    }
    at = end;
  }
}

/// Appends a word's bytes, lowest first. `digit_bits` is 4 for hexadecimal and 1 for binary.
void append_word(std::string_view digits, int digit_bits, size_t bytes, std::vector<int32_t>& values) {
  values.resize(values.size() + bytes);
  int32_t* word = &values[values.size() - bytes];
  size_t bit = 0;
  for (auto at = digits.rbegin(); at != digits.rend(); ++at) {
    if (*at == '_') continue;
    const char c = static_cast<char>(*at | 0x20);
    const bool unknown = c == 'x' || c == 'z' || c == 'u' || c == '?';
    const int digit = unknown ? 1 : c >= '0' && c <= '9' ? c - '0' : c >= 'a' && c <= 'f' ? c - 'a' + 10 : 16;
    if (digit >> digit_bits != 0)
      reject("'{}' is not a {} number", printable(digits), digit_bits == 4 ? "hexadecimal" : "binary");
    if (bit / 8 < bytes) {
      word[bit / 8] =
          unknown || word[bit / 8] == Values::kUnknown ? Values::kUnknown : word[bit / 8] | digit << bit % 8;
    } else if (digit != 0) {
      reject("'{}' is wider than the bus's {} bits", printable(digits), 8 * bytes);
    }
    bit += digit_bits;
  }
  // As in Verilog, an unknown top digit extends upward.
  if (bit > 0 && bit <= 8 * bytes && word[(bit - 1) / 8] == Values::kUnknown)
    std::fill(word + (bit - 1) / 8, word + bytes, Values::kUnknown);
}

Values read_words(std::string_view text, const Bus& bus, int digit_bits) {
  // A lone "0x1f" could be a word with an unknown digit, so 0x is a prefix only if every word has it.
  bool prefixed = true;
  size_t longest = 0;
  const auto without_size = [](std::string_view word) {
    return word.substr(std::min(word.size(), word.find('\'') == std::string_view::npos ? 0 : word.find('\'') + 2));
  };
  for_each_word(text, [&](std::string_view word) {
    if (word[0] == '@') return;
    prefixed = prefixed && word.size() > 2 && word[0] == '0' && (word[1] | 0x20) == 'x';
    longest = std::max<size_t>(longest, without_size(word).size() - std::count(word.begin(), word.end(), '_'));
  });
  const size_t shown = ceil_div<size_t>((std::max<size_t>(longest, 2) - (prefixed ? 2 : 0)) * digit_bits, 8);
  Values result{{}, bus.bits ? *bus.bits / 8 : std::clamp<size_t>(shown, 1, kMaxWordBytes), true};
  std::vector<int32_t>& values = result.values;
  // An address takes memory for all that it skips.
  constexpr size_t kMostSkipped = 1 << 24;
  for_each_word(text, [&](std::string_view word) {
    require_dump_size(values.size() + result.per_word);
    if (word[0] == '@') {
      size_t address = 0;
      const bool valid = std::from_chars(word.begin() + 1, word.end(), address, 16).ptr == word.end() &&
                         address < std::min(kMaxDumpValues, kMostSkipped + text.size()) / result.per_word;
      require(valid && address * result.per_word >= values.size(),
              "the address '{}' is unreadable, too large or goes backwards", printable(word));
      return values.resize(address * result.per_word, Values::kUnknown);
    }
    append_word(prefixed ? word.substr(2) : without_size(word), digit_bits, result.per_word, values);
    if (bus.order == ByteOrder::big) std::reverse(values.end() - static_cast<ptrdiff_t>(result.per_word), values.end());
  });
  return result;
}

std::string write_coe(const Array& array, const Bus& bus) {
  std::string text = "memory_initialization_radix=16;\nmemory_initialization_vector=\n" + hex_words(array, bus, ",\n");
  text[text.size() - 2] = ';';
  return text;
}

Values read_coe(std::string_view contents, const Bus& bus) {
  // Whatever follows a semicolon on its line is a comment.
  std::string text;
  for (const std::string_view line : lines_of(contents))
    text.append(lower(line.substr(0, line.find(';')))).push_back('\n');
  const auto after = [&](std::string_view key) {
    const size_t equals = text.find('=', text.find(key));
    require(equals != std::string::npos, "the COE file has no {}", key);
    return equals + 1;
  };
  const size_t radix_at = after("memory_initialization_radix");
  const int radix = parse_number<int>(
      trim(std::string_view(text).substr(radix_at, text.find_first_not_of(" \t0123456789", radix_at) - radix_at)));
  std::replace_if(
      text.data(), text.data() + after("memory_initialization_vector"), [](char c) { return c != '\n'; }, ' ');
  require(radix == 2 || radix == 16 || (radix == 10 && bus.bits.value_or(8) == 8),
          "radix {} is not implemented for this bus", radix);
  return radix == 10 ? formats::plio.read(text, {}) : read_words(text, bus, radix == 2 ? 1 : 4);
}

}  // namespace

const Format formats::hex{"hex",
                          "hex mem memh vmem",
                          8,
                          true,
                          [](const Array& array, const Bus& bus) { return hex_words(array, bus, "\n"); },
                          [](std::string_view contents, const Bus& bus) {
                            return read_words(without_comments(without_byte_order_mark(contents)), bus, 4);
                          }};

const Format formats::coe{"coe", "coe", 8, true, write_coe, read_coe};

}  // namespace goldvec
