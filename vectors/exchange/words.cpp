#include "goldvec/vectors/exchange/words.hpp"

namespace goldvec {

double Precision::printing_error(double value) const {
  if (significant_digits == 0) return 0;
  // Either the digits or the places were fixed, and trailing zeros may have been left out.
  const double leading_place = value == 0 ? -INFINITY : std::floor(std::log10(std::abs(value)));
  return std::pow(10.0, std::max<double>(leading_place + 1 - significant_digits, -decimal_places)) / 2;
}

double Precision::rounding_error(double value) const {
  const int roundings = mantissa_bits < 24 ? 1 : 4;
  return roundings * std::abs(value) / static_cast<double>(int64_t{1} << mantissa_bits);
}

size_t Words::size() const { return integers.size() + reals.size() + bytes.size() / word_bytes; }

void Words::mark_unknown(size_t index, size_t total) {
  unknown.resize(total);
  unknown[index] = true;
}

Words Words::of_reals(std::vector<double> values, int mantissa_bits) {
  Words words{.kind = Kind::reals, .reals = std::move(values), .precision = {.mantissa_bits = mantissa_bits}};
  for (size_t i = 0; i < words.reals.size(); ++i) {
    if (std::isfinite(words.reals[i])) continue;
    words.reals[i] = 0;
    words.mark_unknown(i, words.reals.size());
  }
  return words;
}

Words Words::of_bytes(std::vector<uint8_t> values, bool is_signed) {
  return {.kind = Kind::patterns, .bytes = std::move(values), .shown_bits = 8, .is_signed = is_signed};
}

Words Words::of(const NumberArray& array) {
  require_dump_size(array.size());
  const std::optional<Storage> storage = array.type().storage();
  if (storage && storage->bytes == 1) return of_bytes(array.all<uint8_t>(), storage->is_signed);
  if (array.type().kind != NumberType::Kind::real) return {.integers = array.all<int64_t>()};
  const int bytes = array.type().bytes;
  return of_reals(array.all<double>(), bytes == 2 ? 11 : bytes == 4 ? 24 : 53);
}

DumpContents DumpContents::of(Words words) {
  DumpContents contents{std::vector<Series>(1)};
  contents.series[0].size = words.size();
  contents.series[0].notations.push_back(std::move(words));
  return contents;
}

}  // namespace goldvec
