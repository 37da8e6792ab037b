// Bus words as text: Verilog's $readmemh and $readmemb files, and Vivado's COE files.

#include "goldvec/vectors/exchange/format.hpp"
#include "goldvec/vectors/exchange/text/read.hpp"

namespace goldvec {
namespace {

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

std::string binary_words(const Array& array, const Bus& bus) {
  const std::string packed = pack_words(array, bus);
  const size_t word = bus.bits.value() / 8;
  std::string text;
  for (size_t end = word; end <= packed.size(); end += word) {
    for (size_t i = 1; i <= word; ++i)
      fmt::format_to(std::back_inserter(text), "{:08b}", static_cast<uint8_t>(packed[end - i]));
    text.push_back('\n');
  }
  return text;
}

std::string write_coe(const Array& array, const Bus& bus) {
  std::string text = "memory_initialization_radix=16;\nmemory_initialization_vector=\n" + hex_words(array, bus, ",\n");
  text[text.size() - 2] = ';';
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

std::string write_hex(const Array& array, const Bus& bus) { return hex_words(array, bus, "\n"); }

}  // namespace

const Format formats::hex{"hex", "hex mem memh vmem", 8, true, write_hex, read_memory<ReadAs::hex>};
const Format formats::binary{"binary", "mif memb", 8, true, binary_words, read_memory<ReadAs::binary>};
const Format formats::coe{"coe", "coe", 8, true, write_coe, read_coe};

}  // namespace goldvec
