#include "goldvec/sim/import/tflite/int16_curves.hpp"

#include "goldvec/sim/arithmetic/elementary.hpp"

namespace goldvec::importing {
namespace {

void require_32768ths(const Grid& input, const Grid& output) {
  require(input.format.zero_point == 0 && output.format.zero_point == 0 && std::abs(output.scale() * 32768 - 1) < 1e-3,
          "at 16 bits its zero points must be 0, and its output must count 32,768ths");
}

/// Samples of f at 513 even places, in 32,768ths. Each is moved by half the error that interpolation makes beside it.
template <class Function>
void append_table(float first, float last, Function f, std::vector<int64_t>& entries) {
  constexpr int kIntervals = 512;
  const float step = (last - first) / kIntervals;
  const auto sample = [&](float x) { return f(x) * 32768; };
  const auto append = [&](float entry) { entries.push_back(std::min<int64_t>(std::llround(entry), INT16_MAX)); };
  for (int i = 0; i < kIntervals; ++i) {
    const float start = first + static_cast<float>(i) * step;
    const float entry = std::round(sample(start));
    const float interpolated = std::round((sample(first + static_cast<float>(i + 1) * step) + entry) / 2);
    const float error = interpolated - std::round(sample(start + step / 2));
    append(entry - std::round(error / 2));
  }
  append(sample(last));
}

/// The logistic function at steps of 1/24, in 65,536ths, raised by half the error that interpolation makes beside it.
int64_t logistic_entry(int64_t index) {
  if (index >= 255) return 65535;
  const auto at = [&](double offset) {
    return 65536 / (1 + portable::exp(-(static_cast<double>(index) + offset) / 24));
  };
  const double error = (at(0) + at(1)) / 2 - at(0.5);
  return std::llround(at(0) - error / 2);
}

/// What brings the input to steps of 1/12,288.
Factor input_factor(const Grid& input, int longest_plain_shift) {
  const int plain_shift = 12 + std::ilogb(input.scale());
  if (is_power_of_two(input.scale()) && plain_shift >= 0 && plain_shift <= longest_plain_shift)
    return {3 << plain_shift, 0};
  double multiplier = double{input.scale()} * 12288;
  require(multiplier < 32768, "its input's scale is too coarse");
  int shift = 0;
  for (; multiplier <= 32767.0 / 2 && shift <= 30; ++shift) multiplier *= 2;
  return {static_cast<int32_t>(multiplier), shift};
}

}  // namespace

Kernel int16_curve(Activation activation, const Grid& input, const Grid& output) {
  const bool is_tanh = activation == Activation::tanh;
  require(is_tanh || activation == Activation::logistic, "TFLite's 16-bit {} is not supported", name_of(activation));
  require_32768ths(input, output);
  // tanh(x) is 2 * logistic(2 * x) - 1, so it walks the same table twice as fast.
  const int fraction_bits = is_tanh ? 8 : 9;
  const int dropped_bits = is_tanh ? 8 : 10;
  const int64_t half = int64_t{32768} << fraction_bits;
  const int64_t beyond_the_table = is_tanh ? 0xFFFF << 8 : 0x7FFF << 10;
  return [=, factor = input_factor(input, is_tanh ? 1 : 0)](int64_t value, int64_t) {
    const int64_t x = scaled(value, factor, Rounding::half_up);
    const int64_t index = std::abs(x) >> fraction_bits;
    const int64_t fraction = std::abs(x) - (index << fraction_bits);
    const int64_t rise = logistic_entry(index + 1) - logistic_entry(index);
    const int64_t level = index >= 255 ? beyond_the_table : (logistic_entry(index) << fraction_bits) + fraction * rise;
    const int64_t centred = x >= 0 ? level - half : half - level;
    return rounding_shift(centred + (is_tanh ? 0 : half), dropped_bits,
                          x >= 0 ? Rounding::half_up : Rounding::half_down);
  };
}

SoftmaxTables int16_softmax(const Grid& input, float sharpness, const Grid& output) {
  require_32768ths(input, output);
  const auto [multiplier, shift] = normalized_multiplier(input.scale() * sharpness / (10.0 / 65535), kGemmlowpBits);
  std::vector<int64_t> entries;
  append_table(
      -10, 0, [](float x) { return static_cast<float>(portable::exp(x)); }, entries);
  append_table(
      0, 1, [](float x) { return 1 / (1 + x); }, entries);
  return {{multiplier, shift}, {entries, {2}}};
}

}  // namespace goldvec::importing
