// Decimal values: plain lists, C arrays, and the PLIO files that AMD's AI Engine simulators read and write.

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/vectors/exchange/format.hpp"
#include "goldvec/vectors/exchange/text/read.hpp"

namespace goldvec {
namespace {

std::string decimal_lines(const IntegerArray& values, size_t per_line, std::string_view between,
                          std::string_view ending) {
  std::string text;
  text.reserve(values.size() * 5);
  values.visit([&](auto all) {
    for (size_t i = 0, column = 1; i < all.size(); ++i, ++column) {
      const fmt::format_int digits(static_cast<long long>(all[i]));
      text.append(digits.data(), digits.size());
      if (column == per_line || i + 1 == all.size()) column = 0;
      for (const char c : column == 0 ? ending : between) text.push_back(c);
    }
  });
  return text;
}

std::string write_plio(const IntegerArray& values, const WordShape& word, bool) {
  return decimal_lines(values, word.lanes(), " ", "\n");
}

std::string c_heading(const ArrayHeading& array) {
  return fmt::format("/* {} */\n#pragma once\n#include <stdint.h>\n\nstatic const {}_t {}[{}] = {{\n",
                     fmt::join(array.dimensions, " x "), array.storage.name(), array.identifier, array.size);
}

std::string write_c(const IntegerArray& values, const WordShape&, bool is_last) {
  return decimal_lines(values, 16, ", ", ",\n") + (is_last ? "};\n" : "");
}

DumpContents read_decimal(std::string_view contents, const ReadRequest& request) {
  return text::read_dump(contents, ReadAs::decimal, request);
}

}  // namespace

const Format formats::plio{"plio", "txt csv tsv dat log out plio", 32, false, no_heading, write_plio, read_decimal};
const Format formats::c{"c", "h hpp c inc", 0, false, c_heading, write_c, read_decimal};

}  // namespace goldvec
