// Decimal values: plain lists, C arrays, and the PLIO files that AMD's AI Engine simulators read and write.

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/vectors/exchange/format.hpp"

namespace goldvec {
namespace {

/// Whole lines of `per_line` values, but for the last if `padded` is false.
void append_decimal_lines(const Array& array, size_t per_line, bool padded, std::string_view between,
                          std::string_view ending, std::string& text) {
  const size_t count = padded ? round_up(array.size(), per_line) : array.size();
  text.reserve(text.size() + count * 5);
  for (size_t i = 0, column = 1; i < count; ++i, ++column) {
    const fmt::format_int digits(array.at(i));
    text.append(digits.data(), digits.size());
    if (column == per_line || i + 1 == count) column = 0;
    for (const char c : column == 0 ? ending : between) text.push_back(c);
  }
}

std::string write_plio(const Array& array, const Bus& bus) {
  std::string text;
  append_decimal_lines(array, bus.bits.value() / 8 / array.element_bytes(), true, " ", "\n", text);
  return text;
}

std::string write_c(const Array& array, const Bus&) {
  std::string text =
      fmt::format("/* {} */\n#pragma once\n#include <stdint.h>\n\nstatic const {}_t {}[{}] = {{\n",
                  fmt::join(array.dimensions, " x "), name_of(array.type), array.identifier, array.size());
  append_decimal_lines(array, 16, false, ", ", ",\n", text);
  return text + "};\n";
}

bool is_unknown(std::string_view word) { return word.find_first_not_of("xXzZ") == std::string_view::npos; }

int32_t parse_value(std::string_view word) {
  int32_t value = 0;
  const bool hexadecimal = word.size() > 2 && word[0] == '0' && (word[1] | 0x20) == 'x';
  const auto [end, error] =
      std::from_chars(word.begin() + (hexadecimal ? 2 : 0), word.end(), value, hexadecimal ? 16 : 10);
  if (error == std::errc{} && end == word.end()) return value;
  if (is_unknown(word)) return Values::kUnknown;
  require(word.find_first_not_of("+-.0123456789eE") == std::string_view::npos,
          "'{}' is not a decimal number; for hexadecimal, give --format hex", printable(word));
  const auto real = parse_number<double>(word);
  require(real == std::floor(real) && std::abs(real) <= INT32_MAX, "'{}' is not a whole 32-bit number",
          printable(word));
  return static_cast<int32_t>(real);
}

class DecimalReader {
 public:
  Values read(std::string_view contents) {
    const std::string text = without_comments(contents);
    size_t number = 0;
    try {
      for (const std::string_view line : lines_of(text)) {
        ++number;
        read_line(line);
      }
    } catch (const InputError& error) {
      reject("line {}: {}", number, error.what());
    }
    return std::move(result_);
  }

 private:
  void read_line(std::string_view line) {
    const auto separates = [](char c) {
      return c == ' ' || c == '\t' || c == ',' || c == ';' || c == '"' || c == '[' || c == ']';
    };
    words_.clear();
    for (const char* at = line.begin(); (at = std::find_if_not(at, line.end(), separates)) != line.end();
         at += words_.back().size()) {
      words_.emplace_back(at, std::find_if(at, line.end(), separates));
    }
    if (words_.empty()) return;
    const bool numeric =
        std::string_view("+-.0123456789").find(words_[0][0]) != std::string_view::npos || is_unknown(words_[0]);
    if (!numeric && read_keyword_line(lower(words_[0]))) return;
    // Spreadsheets in many countries write 12,0 for 12.
    require(line.find(';') == std::string_view::npos || line.find(',') == std::string_view::npos,
            "both ';' and ',' appear, so a comma may be a decimal point");
    // Lines that are all one PLIO word wide show the bus.
    const bool is_word = words_.size() == 4 || words_.size() == 8 || words_.size() == 16;
    result_.per_word = is_word && (result_.values.empty() || result_.per_word == words_.size()) ? words_.size() : 1;
    require_dump_size(result_.values.size() + words_.size());
    for (const std::string_view word : words_) result_.values.push_back(parse_value(word));
  }

  /// Whether the line, which starts with a word, has been dealt with.
  bool read_keyword_line(const std::string& keyword) {
    if (keyword == "t" && words_.size() == 3) {
      parse_number<double>(words_[1]);
      choose(name_list("fs", "ps", "ns", "us", "ms", "s"), words_[2]);
      return true;
    }
    if (keyword == "cmd")
      csv_columns_ =
          std::count_if(words_.begin(), words_.end(), [](std::string_view word) { return lower(word) == "d"; });
    if (csv_columns_ > 0 && keyword.starts_with("data")) {
      const size_t repeats = keyword == "data" ? 1 : parse_number<uint16_t>(keyword.substr(5));
      require(words_.size() > csv_columns_, "the header promises {} values", csv_columns_);
      require_dump_size(result_.values.size() + repeats * csv_columns_);
      for (size_t i = 0; i < repeats * csv_columns_; ++i)
        result_.values.push_back(parse_value(words_[1 + i % csv_columns_]));
      return true;
    }
    const bool marker = keyword == "tlast" || keyword == "comment" || keyword.starts_with("stall");
    // Before the first value it is a title, unless it could be hexadecimal data.
    const bool looks_hexadecimal =
        keyword.size() % 2 == 0 && keyword.find_first_not_of("0123456789abcdef") == std::string::npos;
    return marker || (result_.values.empty() && !looks_hexadecimal);
  }

  Values result_;
  std::vector<std::string_view> words_;
  size_t csv_columns_ = 0;
};

Values read_plio(std::string_view contents, const Bus& bus) {
  Values result = DecimalReader().read(contents);
  if (bus.bits) result.per_word = *bus.bits / 8;
  return result;
}

Values read_c(std::string_view contents, const Bus&) {
  std::string text = without_comments(contents);
  const size_t open = text.find('{');
  const size_t close = text.rfind('}');
  require(open != std::string::npos && close != std::string::npos && open < close, "no array in braces was found");
  text.resize(close);
  std::replace_if(
      text.data(), text.data() + open, [](char c) { return c != '\n'; }, ' ');
  std::replace_if(
      text.begin(), text.end(), [](char c) { return c == '{' || c == '}'; }, ' ');
  return {DecimalReader().read(text).values};
}

}  // namespace

const Format formats::plio{"plio", "txt csv tsv dat log out plio", 32, false, write_plio, read_plio};
const Format formats::c{"c", "h hpp c inc", 0, false, write_c, read_c};

}  // namespace goldvec
