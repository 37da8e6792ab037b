// Decimal values: plain lists, C arrays, and the PLIO files that AMD's AI Engine simulators read and write.

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/vectors/exchange/format.hpp"
#include "goldvec/vectors/exchange/text/read.hpp"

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

DumpContents read_decimal(std::string_view contents, const ReadRequest& request) {
  return text::read_dump(contents, ReadAs::decimal, request);
}

}  // namespace

const Format formats::plio{"plio", "txt csv tsv dat log out plio", 32, false, write_plio, read_decimal};
const Format formats::c{"c", "h hpp c inc", 0, false, write_c, read_decimal};

}  // namespace goldvec
