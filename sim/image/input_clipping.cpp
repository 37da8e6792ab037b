#include "goldvec/sim/image/input_clipping.hpp"

namespace goldvec {
namespace {

std::string describe_clipping(Clipping clipping, const Model& model) {
  const Quantization& input = model.input().quantization;
  const double scale = *std::max_element(input.scales.begin(), input.scales.end());
  return fmt::format("{} of {} input values ({:.3g}%) lie outside the model's range of {:.4g}..{:.4g}",
                     clipping.clipped, clipping.total,
                     100 * static_cast<double>(clipping.clipped) / static_cast<double>(clipping.total),
                     (input.lowest() - input.zero_point) * scale, (input.highest() - input.zero_point) * scale);
}

}  // namespace

Clipping Clipping::of(std::span<const float> values, const Model& model) {
  // A range of 0..1 in steps of 1/256 ends a step short of white, which is no misreading.
  constexpr double kSlackSteps = 1.5;
  const Quantization& input = model.input().quantization;
  const auto count_outside = [&](std::span<const float> part, double scale) {
    const auto low = static_cast<float>((input.lowest() - input.zero_point - kSlackSteps) * scale);
    const auto high = static_cast<float>((input.highest() - input.zero_point + kSlackSteps) * scale);
    int64_t count = 0;
    for (const float value : part) count += static_cast<int>(value < low) + static_cast<int>(value > high);
    return count;
  };
  const std::vector<double>& scales = input.scales;
  if (std::equal(scales.begin() + 1, scales.end(), scales.begin()))
    return {count_outside(values, scales[0]), std::ssize(values)};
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

void Clipping::require_minor(const Model& model) const {
  if (2 * clipped <= total) return;
  reject(
      "{}; if they are the model's integers or a picture's pixels, say so with --input-as, or else calibrate the model "
      "on such inputs",
      describe_clipping(*this, model));
}

std::string Clipping::note(const Model& model) const {
  return clipped == 0 ? "" : describe_clipping(*this, model) + ", and were clipped.";
}

}  // namespace goldvec
