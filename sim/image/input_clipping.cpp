#include "goldvec/sim/image/input_clipping.hpp"

namespace goldvec {
namespace {

std::string describe_clipping(Clipping clipping, const Quantization& input) {
  const double scale = *std::max_element(input.scales.begin(), input.scales.end());
  return fmt::format("{} of {} input values ({:.3g}%) lie outside the model's range of {:.4g}..{:.4g}",
                     clipping.clipped, clipping.total,
                     100 * static_cast<double>(clipping.clipped) / static_cast<double>(clipping.total),
                     static_cast<double>(input.lowest() - input.zero_point) * scale,
                     static_cast<double>(input.highest() - input.zero_point) * scale);
}

}  // namespace

Clipping Clipping::of(std::span<const float> values, const Quantization& input) {
  // A range of 0..1 in steps of 1/256 ends a step short of white, which is no misreading.
  constexpr double kSlackSteps = 1.5;
  const auto count_outside = [&](std::span<const float> part, double scale) {
    const auto low = static_cast<float>((static_cast<double>(input.lowest() - input.zero_point) - kSlackSteps) * scale);
    const auto high =
        static_cast<float>((static_cast<double>(input.highest() - input.zero_point) + kSlackSteps) * scale);
    int64_t count = 0;
    for (const float value : part) count += static_cast<int>(value < low) + static_cast<int>(value > high);
    return count;
  };
  const std::vector<double>& scales = input.scales;
  if (all_equal(scales)) return {count_outside(values, scales[0]), std::ssize(values)};
  Clipping clipping{0, std::ssize(values)};
  for (size_t i = 0; i < values.size(); ++i)
    clipping.clipped += count_outside(values.subspan(i, 1), scales[i % scales.size()]);
  return clipping;
}

Clipping& Clipping::operator+=(Clipping other) {
  clipped += other.clipped;
  total += other.total;
  return *this;
}

void Clipping::require_minor(const Quantization& input) const {
  if (2 * clipped <= total) return;
  reject(
      "{}; if they are the model's integers or a picture's pixels, say so with --input-as, or else calibrate the model "
      "on such inputs",
      describe_clipping(*this, input));
}

std::string Clipping::note(const Quantization& input) const {
  return clipped == 0 ? "" : describe_clipping(*this, input) + ", and were clipped.";
}

}  // namespace goldvec
