#include "goldvec/vectors/manifest/integer_file.hpp"

#include "goldvec/vectors/arrays/npy.hpp"
#include "goldvec/vectors/exchange/unpack.hpp"

namespace goldvec {
namespace {

const Words& only_notation(const DumpContents& contents) {
  const Series& series = contents.everything ? *contents.everything : contents.series[0];
  require(series.complaint.empty() && series.misplaced.empty(), "{}{}", series.complaint, series.misplaced);
  require(series.column.empty() && !series.notations.empty(), "it must hold one list of numbers, and nothing else");
  return series.notations[0];
}

/// The width of each value in a raw file that does not state it.
int raw_bits(const Words& words, const ExpectedIntegers& expected) {
  const size_t bytes = expected.count == 0 ? 0 : words.bytes.size() / expected.count;
  if (bytes * expected.count == words.bytes.size() && std::has_single_bit(bytes) && bytes <= 8)
    return 8 * static_cast<int>(bytes);
  require(expected.count == 0, "it has {} bytes, which is no 1, 2, 4 or 8 for each of {} values", words.bytes.size(),
          expected.count);
  require(expected.bits != 0, "a raw file does not show its type; give it as {{\"path\": ..., \"type\": \"int16\"}}");
  return NumberFormat{expected.bits}.storage().bits();
}

Packing packing_for(const Words& words, const Manifest& entry, ByteOrder order, const ExpectedIntegers& expected) {
  if (words.kind != Words::Kind::patterns) return {};
  const int stated_bits =
      entry.contains("type") ? NumberFormat::parse(entry["type"].get<std::string>()).storage().bits() : 0;
  int lane_bits = entry.value("lane_bits", stated_bits);
  if (lane_bits == 0 && words.is_memory) lane_bits = raw_bits(words, expected);
  if (lane_bits == 0 && entry.contains("word_bits"))
    lane_bits = NumberFormat{expected.bits == 0 ? 32 : expected.bits}.storage().bits();
  if (lane_bits == 0) return {};
  const WordShape word{entry.value("word_bits", lane_bits), lane_bits, order};
  validate_bus_bits(word.bits);
  require(lane_bits > 0 && lane_bits <= std::min(64, word.bits), "its lanes do not fit its words");
  return Packing::of(word);
}

/// Bits say nothing of their sign. They are two's complement in their own width, or in that of their lane or digits.
void give_signs(Unpacked& numbers, const ExpectedIntegers& expected) {
  if (!expected.is_signed) return;
  const int widest = widest_unsigned(numbers);
  const int word_bits = numbers.shown_bits > 0 ? numbers.shown_bits : std::max(32, widest);
  const int bits = expected.bits != 0 && widest <= expected.bits ? expected.bits : word_bits;
  if (bits < 64) extend_signs(numbers, bits);
}

void require_as_described(const Manifest& entry, std::string_view contents, const Words& words,
                          std::span<const int64_t> values) {
  const NumberFormat type = NumberFormat::parse(entry.value("type", "int64"));
  for (size_t i = 0; i < values.size(); ++i)
    require(type.holds(values[i]), "value {} is {}, which does not fit in {}", i, values[i], type.name());
  const bool is_text_of_words = words.kind == Words::Kind::patterns && !words.is_memory && entry.contains("word_bits");
  const bool ends_abruptly = std::isxdigit(static_cast<unsigned char>(contents.back())) != 0;
  require(!is_text_of_words || !ends_abruptly || words.shown_bits >= entry.value("word_bits", 0),
          "its last word may be cut short; end it with a new line");
}

/// The reader of text is no C compiler, so it refuses the two spellings that C would read otherwise.
void require_plain_decimals(std::string_view code) {
  for (size_t at = code.find('{'); at < code.size(); ++at) {
    const std::string_view rest = code.substr(at);
    if (rest.starts_with("//") || rest.starts_with("/*"))
      at = std::min(code.find(rest[1] == '/' ? "\n" : "*/", at), code.size());
    const auto is_digit = [&](size_t i) {
      return i < rest.size() && std::isdigit(static_cast<unsigned char>(rest[i])) != 0;
    };
    require(rest[0] != '-' || is_digit(1), "a minus sign must touch its number");
    const bool begins_number = rest[0] == '0' && std::isalnum(static_cast<unsigned char>(code[at - 1])) == 0;
    require(!begins_number || !is_digit(1), "a number with a leading 0 is octal in C; write it in decimal");
  }
}

}  // namespace

GivenIntegers integers_of(const NumberArray& array) {
  require(array.size() <= kMaxElements, "it is over the limit of {} values", kMaxElements);
  GivenIntegers given{std::vector<int64_t>(array.size()), array.sides()};
  array.read_integers(0, given.values);
  return given;
}

GivenIntegers read_integer_file(const fs::path& folder, const Manifest& entry, ByteOrder order,
                                ExpectedIntegers expected) {
  const fs::path path = folder / entry.at("path").get<std::string>();
  const std::string contents = read_file(path);
  return located(path.string(), [&] {
    const Format* format = format_of(path);
    require(format != nullptr, "its extension does not say what it holds");
    if (format == &formats::npy) return integers_of(parse_npy(contents));
    if (entry.contains("type")) {
      const NumberFormat type = NumberFormat::parse(entry["type"].get<std::string>());
      expected.is_signed = type.is_signed;
      if (expected.bits == 0) expected.bits = type.bits;
    }
    expected.bits = entry.value("bits", expected.bits);
    if (expected.count == 0) expected.count = entry.value("elements", size_t{0});
    require(!contents.empty(), "it is empty");
    if (format == &formats::c) require_plain_decimals(contents);
    const DumpContents dump = format->read(contents, {.format_is_stated = true, .wants_everything = true});
    const Words& words = only_notation(dump);
    const Packing packing = packing_for(words, entry, order, expected);
    Unpacked numbers = unpack(words, packing);
    for (size_t i = 0; i < numbers.values.size(); ++i)
      require(!numbers.is_unknown(i) && !numbers.is_unheld(i), "value {} is unknown, too wide or not whole", i);
    if (packing.lanes > 1 && expected.bits > packing.lane_bits) expected.bits = packing.lane_bits;
    if (words.kind == Words::Kind::patterns) give_signs(numbers, expected);
    require_as_described(entry, contents, words, numbers.values);
    // Zeros may fill the last word.
    const size_t per_word =
        std::max<size_t>(packing.lanes, entry.value("word_bits", 0) / std::max(1, entry.value("lane_bits", 1)));
    std::vector<int64_t>& values = numbers.values;
    if (values.size() == round_up(expected.count, per_word)) {
      while (values.size() > expected.count && values.back() == 0) values.pop_back();
    }
    return GivenIntegers{std::move(values)};
  });
}

}  // namespace goldvec
