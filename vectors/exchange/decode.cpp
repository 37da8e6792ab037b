// From a dump's words to a layer's integers, under one reading.

#include "goldvec/vectors/exchange/reading.hpp"

namespace goldvec {
namespace {

void mark_misfit(Values& values, size_t index) {
  values.misfit.resize(values.values.size());
  values.misfit[index] = true;
}

/// A dump may print values as signed or as unsigned, but not some of each.
NumberFormat printed_format(const Unpacked& numbers, const NumberFormat& format) {
  if (format.bits == 64) return {64};
  const NumberFormat as_signed{format.bits};
  const NumberFormat as_unsigned{format.bits, false};
  const Bound negative{as_signed.lowest(), -1};
  const Bound high{as_signed.highest() + 1, as_unsigned.highest()};
  bool has_negative = false;
  bool has_high = false;
  for (const int64_t value : numbers.values) {
    has_negative |= negative.holds({value, value});
    has_high |= high.holds({value, value});
  }
  const bool is_signed = has_negative == has_high ? format.is_signed : has_negative;
  return is_signed ? as_signed : as_unsigned;
}

/// Whether the words are simply the outputs' memory, which is the usual dump and needs no wider copy.
bool is_plain_memory(const Reading& reading, const NumberFormat& format) {
  const Words& words = *reading.words;
  const Packing& packing = reading.packing;
  const size_t bytes = format.storage().bytes;
  const size_t word_bytes = words.is_memory ? packing.word_bytes : words.word_bytes;
  const bool is_in_order = packing.reversed == 1 && !packing.is_big_endian && packing.lane_bits == 0;
  const bool fills_storage = format.bits == format.storage().bits() && word_bytes == packing.lanes * bytes;
  return words.kind == Words::Kind::patterns && is_in_order && fills_storage &&
         words.bytes.size() == reading.count * bytes && (bytes == 1 || words.unknown.empty());
}

/// Takes the top bit of wider words for their sign, unless they are mostly no sign-extended outputs. Those are reported
/// as the file has them.
void extend_wide_words(Unpacked& numbers, const NumberFormat& format) {
  const int bits = widest_unsigned(numbers);
  if (bits <= format.bits || bits >= 63 || !could_be_signed_words(numbers, bits)) return;
  const NumberFormat own{format.bits};
  const auto is_extended = [&](int64_t value) { return own.holds(sign_extend(value, bits)); };
  if (2 * std::count_if(numbers.values.begin(), numbers.values.end(), is_extended) > std::ssize(numbers.values))
    extend_signs(numbers, bits);
}

Values decode_outputs(const Reading& reading, const NumberFormat& format) {
  const Words& words = *reading.words;
  if (is_plain_memory(reading, format)) {
    Values values{IntegerArray(reading.count, format.storage()), words.unknown};
    std::copy(words.bytes.begin(), words.bytes.end(), values.values.data<uint8_t>());
    return values;
  }
  Unpacked numbers = unpack(words, reading.packing);
  if (words.is_signed && reading.packing.lanes == 1 && format.bits != 8) extend_signs(numbers, 8);
  extend_wide_words(numbers, format);
  const Bound printed = printed_format(numbers, format).range();
  Values values{IntegerArray(numbers.values.size(), kInt64), std::move(numbers.unknown), std::move(numbers.unheld)};
  auto* out = values.values.data<int64_t>();
  for (size_t i = 0; i < numbers.values.size(); ++i) {
    const int64_t value = numbers.values[i];
    const bool fits = printed.holds({value, value});
    out[i] = fits ? format.wrapped(value) : value;
    if (!fits) mark_misfit(values, i);
  }
  return values;
}

Values decode_sums(const Reading& reading, const Expectation& expected) {
  Unpacked numbers = unpack(*reading.words, reading.packing);
  const NumberFormat format = expected.sum_format();
  const int bits = widest_unsigned(numbers);
  // A bias may make a sum wider than the products can, but not wider than its storage.
  const int least_signed_bits = reading.is(ReadAs::sums) || format.bits == 64 ? expected.sum_bits : format.bits;
  const bool has_sign =
      bits > 0 && (bits == numbers.shown_bits || (bits >= least_signed_bits && could_be_signed_words(numbers, bits)));
  if (has_sign) extend_signs(numbers, bits);
  Values values{IntegerArray(numbers.values, kInt64), std::move(numbers.unknown), std::move(numbers.unheld)};
  for (size_t i = 0; i < numbers.values.size(); ++i) {
    if (!format.holds(numbers.values[i])) mark_misfit(values, i);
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
  // A bench may have computed in float32, unless that could not hold the layer's values.
  constexpr int kMostBitsInFloat32 = 20;
  Precision precision = words.precision;
  if (type.bits <= kMostBitsInFloat32) precision.mantissa_bits = std::min(precision.mantissa_bits, 24);
  if (type.bits > kMostBitsInFloat32 && (precision.significant_digits > 0 || words.reals.empty()))
    precision.mantissa_bits = 53;
  Values values{IntegerArray(words.size(), kInt64), words.unknown};
  for (size_t i = 0; i < words.size(); ++i) {
    const double real = words.kind == Words::Kind::reals ? words.reals[i] : static_cast<double>(words.integers[i]);
    const double scale = scales[i % scales.size()];
    const double steps = std::round(std::clamp(real / scale, -0x1p62, 0x1p62));
    const int64_t value = wrapping_add(static_cast<int64_t>(steps), type.zero_point);
    values.values.set(i, value);
    const double error = std::abs(real - steps * scale) - precision.rounding_error(real);
    // Digits may hide a step of a wide value even where they happen to show the very number.
    const bool may_hide_a_step = error > 0 || type.bits > 8;
    const double printing_error = may_hide_a_step ? precision.printing_error(real) : 0;
    const bool is_on_grid = error <= printing_error;
    const double least_bit = std::ldexp(std::abs(real), -precision.mantissa_bits);
    // Two integers could have been printed or stored alike.
    const bool is_printed_alike = error > 0 ? 2 * printing_error >= scale : 2 * printing_error > scale;
    const bool is_stored_alike = type.bits > 8 && least_bit >= scale;
    if (is_on_grid && (is_printed_alike || is_stored_alike)) {
      values.blur.resize(words.size());
      values.blur[i] = static_cast<float>(std::ceil((printing_error + least_bit) / scale));
    }
    if (!is_on_grid || !type.holds(value)) mark_misfit(values, i);
  }
  return values;
}

/// Integers that were printed or stored as reals may have lost their low bits.
void mark_blurred_integers(const Words& words, size_t lanes, Values& values) {
  constexpr int kBitsInADouble = 53;
  const Precision& precision = words.precision;
  const int kept_bits = precision.significant_digits > 0 ? kBitsInADouble : precision.mantissa_bits;
  const double least_blurred = std::ldexp(1, kept_bits);
  for (size_t i = 0; i < words.reals.size(); ++i) {
    const double magnitude = std::abs(words.reals[i]);
    const double printing_error = precision.printing_error(magnitude);
    if (printing_error <= 0.5 && magnitude < least_blurred) continue;
    values.blur.resize(values.values.size());
    std::fill_n(&values.blur[i * lanes], lanes,
                static_cast<float>(std::ceil(printing_error + magnitude / least_blurred)));
  }
}

}  // namespace

Values decode(const Reading& reading, const Expectation& expected) {
  if (reading.is(ReadAs::real)) return decode_reals(reading, expected);
  Values values = reading.is_of_sums() ? decode_sums(reading, expected) : decode_outputs(reading, expected.type);
  mark_blurred_integers(*reading.words, reading.packing.lanes, values);
  return values;
}

}  // namespace goldvec
