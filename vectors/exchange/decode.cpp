// From a dump's words to a layer's integers, under one reading.

#include "goldvec/vectors/exchange/reading.hpp"

namespace goldvec {
namespace {

int32_t nearest_int32(int64_t value) { return static_cast<int32_t>(std::clamp<int64_t>(value, INT32_MIN, INT32_MAX)); }

void mark_misfit(Values& values, size_t index) {
  values.misfit.resize(values.values.size());
  values.misfit[index] = true;
}

/// A dump may print bytes as signed or as unsigned, but not some of each.
ByteType printed_type(const Unpacked& numbers, ByteType type) {
  bool has_negative = false;
  bool has_high = false;
  for (const int64_t value : numbers.values) {
    has_negative |= value < 0 && value >= -128;
    has_high |= value > 127 && value <= 255;
  }
  return {has_negative == has_high ? type.is_signed : has_negative, 0};
}

Values decode_outputs(const Reading& reading, ByteType type) {
  const Words& words = *reading.words;
  const Packing& packing = reading.packing;
  const size_t word_bytes = words.is_memory ? packing.word_bytes : words.word_bytes;
  // The usual dump is bytes in order, and needs no wider copy.
  if (words.kind == Words::Kind::patterns && word_bytes == packing.lanes && packing.reversed == 1 &&
      words.bytes.size() == reading.count) {
    Values values{std::vector<int32_t>(reading.count), words.unknown};
    std::transform(words.bytes.begin(), words.bytes.end(), values.values.begin(),
                   [&](uint8_t byte) { return type.value(static_cast<int8_t>(byte)); });
    return values;
  }
  Unpacked numbers = unpack(words, packing);
  const int bits = widest_unsigned(numbers);
  const auto is_extended_byte = [&](int64_t value) { return value <= 127 || value >= (int64_t{1} << bits) - 128; };
  // Words that are mostly no sign-extended bytes are reported as the file has them.
  if (bits > 8 && bits < 63 && could_be_signed_words(numbers, bits) &&
      2 * std::count_if(numbers.values.begin(), numbers.values.end(), is_extended_byte) > std::ssize(numbers.values))
    extend_signs(numbers, bits);
  const ByteType printed = printed_type(numbers, type);
  Values values{std::vector<int32_t>(numbers.values.size()), std::move(numbers.unknown)};
  for (size_t i = 0; i < numbers.values.size(); ++i) {
    const int64_t value = numbers.values[i];
    const bool fits = value >= printed.lowest() && value <= printed.highest();
    values.values[i] = fits ? type.value(static_cast<int8_t>(value)) : nearest_int32(value);
    if (!fits) mark_misfit(values, i);
  }
  return values;
}

Values decode_sums(const Reading& reading, const Expectation& expected) {
  Unpacked numbers = unpack(*reading.words, reading.packing);
  const int bits = widest_unsigned(numbers);
  // A bias may make a sum wider than the products can, but no sum has more than 32 bits.
  const int least_signed_bits = reading.is(ReadAs::sums) ? expected.sum_bits() : 32;
  const bool has_sign =
      bits > 0 && (bits == numbers.shown_bits || (bits >= least_signed_bits && could_be_signed_words(numbers, bits)));
  if (has_sign) extend_signs(numbers, bits);
  Values values{std::vector<int32_t>(numbers.values.size()), std::move(numbers.unknown)};
  for (size_t i = 0; i < numbers.values.size(); ++i) {
    values.values[i] = nearest_int32(numbers.values[i]);
    if (values.values[i] != numbers.values[i]) mark_misfit(values, i);
  }
  return values;
}

Values decode_reals(const Reading& reading, const Expectation& expected) {
  const Words& words = *reading.words;
  const Quantization& type = expected.type;
  // Padding has no scale of its own.
  std::vector<double> scales(reading.stride, type.scales[0]);
  Slots(expected.layout, expected.shape).for_each([&](size_t index, size_t slot) {
    scales[slot] = type.scales[index % type.scales.size()];
  });
  Values values{std::vector<int32_t>(words.size()), words.unknown};
  for (size_t i = 0; i < words.size(); ++i) {
    const double real = words.kind == Words::Kind::reals ? words.reals[i] : static_cast<double>(words.integers[i]);
    const double scale = scales[i % scales.size()];
    const double steps = std::round(std::clamp(real / scale, -1e9, 1e9));
    values.values[i] = static_cast<int32_t>(steps) + type.zero_point;
    const double error = std::abs(real - steps * scale) - words.precision.rounding_error(real);
    const double printing_error = error > 0 ? words.precision.printing_error(real) : 0;
    const bool is_on_grid = error <= printing_error;
    // Two integers could have been printed alike.
    if (is_on_grid && 2 * printing_error >= scale) ++values.too_coarse;
    if (!is_on_grid || values.values[i] < type.lowest() || values.values[i] > type.highest()) mark_misfit(values, i);
  }
  return values;
}

}  // namespace

Values decode(const Reading& reading, const Expectation& expected) {
  if (reading.is(ReadAs::real)) return decode_reals(reading, expected);
  return reading.is_of_sums() ? decode_sums(reading, expected) : decode_outputs(reading, expected.type);
}

}  // namespace goldvec
