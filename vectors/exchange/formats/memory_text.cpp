// Bus words as text: Verilog's $readmemh and $readmemb files, and Vivado's COE files.

#include "goldvec/vectors/exchange/format.hpp"
#include "goldvec/vectors/exchange/text/read.hpp"

namespace goldvec {
namespace {

/// A word a line, from its highest digit down. A digit has 1 bit or 4.
template <int kDigitBits>
std::string word_lines(const IntegerArray& values, const WordShape& word, std::string_view ending) {
  const std::string packed = pack_words(values, word);
  const size_t digits = ceil_div(word.bits, kDigitBits);
  const size_t word_bytes = word.bytes();
  std::string text(packed.size() / word_bytes * (digits + ending.size()), '\0');
  char* out = text.data();
  const char* const end = packed.data() + packed.size();
  constexpr int kDigitsAByte = 8 / kDigitBits;
  const int top_digits = static_cast<int>(digits - (word_bytes - 1) * kDigitsAByte);
  const auto put = [&out](char byte, int count) {
    while (count-- > 0) *out++ = "0123456789abcdef"[byte >> (count * kDigitBits) & low_bits_mask(kDigitBits)];
  };
  for (const char* lowest = packed.data(); lowest < end; lowest += word_bytes) {
    put(lowest[word_bytes - 1], top_digits);
    for (size_t byte = word_bytes - 1; byte-- > 0;) put(lowest[byte], kDigitsAByte);
    for (const char c : ending) *out++ = c;
  }
  return text;
}

template <int kDigitBits>
std::string write_memory(const IntegerArray& values, const WordShape& word, bool) {
  return word_lines<kDigitBits>(values, word, "\n");
}

std::string coe_heading(const ArrayHeading&) {
  return "memory_initialization_radix=16;\nmemory_initialization_vector=\n";
}

std::string write_coe(const IntegerArray& values, const WordShape& word, bool is_last) {
  std::string text = word_lines<4>(values, word, ",\n");
  if (is_last) text[text.size() - 2] = ';';
  return text;
}

DumpContents read_coe(std::string_view contents, const ReadRequest& request) {
  // Whatever follows a semicolon on its line is a comment.
  std::string text;
  for (const std::string_view line : lines_of(contents)) {
    const size_t end = std::min(line.find(';'), line.size());
    text.append(lower(line.substr(0, end))).append(end + 1 < line.size() ? " //\n" : "\n");
  }
  const auto after = [&](std::string_view key) {
    const size_t equals = text.find('=', text.find(key));
    require(equals != std::string::npos, "the COE file has no {}", key);
    return equals + 1;
  };
  const size_t radix_at = after("memory_initialization_radix");
  const size_t radix_end = std::min(text.find_first_not_of(" \t0123456789", radix_at), text.size());
  const int radix = parse_number<int>(trim(std::string_view(text).substr(radix_at, radix_end - radix_at)));
  require(radix == 2 || radix == 10 || radix == 16, "a COE file's radix is 2, 10 or 16, not {}", radix);
  // With the two keys blanked out, only values and comments are left.
  const auto blank = [&](std::string_view key, size_t end) {
    std::replace_if(
        text.data() + text.find(key), text.data() + end, [](char c) { return c != '\n'; }, ' ');
  };
  blank("memory_initialization_vector", after("memory_initialization_vector"));
  if (text.find("memory_initialization_radix") < radix_end) blank("memory_initialization_radix", radix_end);
  ReadRequest in_this_radix = request;
  in_this_radix.format_is_stated = true;
  return text::read_dump(text,
                         radix == 2    ? ReadAs::binary
                         : radix == 10 ? ReadAs::decimal
                                       : ReadAs::hex,
                         in_this_radix);
}

template <ReadAs kRadix>
DumpContents read_memory(std::string_view contents, const ReadRequest& request) {
  return text::read_dump(contents, kRadix, request);
}

}  // namespace

const Format formats::hex{"hex", "hex mem memh vmem", 8, true, no_heading, write_memory<4>, read_memory<ReadAs::hex>};
const Format formats::binary{"binary", "mif memb", 8, true, no_heading, write_memory<1>, read_memory<ReadAs::binary>};
const Format formats::coe{"coe", "coe", 8, true, coe_heading, write_coe, read_coe};

}  // namespace goldvec
