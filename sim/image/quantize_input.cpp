#include "goldvec/sim/image/quantize_input.hpp"

#include <cmath>
#include <limits>

namespace goldvec {
namespace {

constexpr const char* kNotFinite = "an input holds a NaN or an infinity";

/// `level(value, factor)` gives each integer, with `factor` its channel's.
template <class T, class Level>
void quantize_runs(std::span<const float> values, const std::vector<float>& channel_factors, Level level, T* integers) {
  // A run of whole pixels, long enough to vectorise.
  std::vector<float> factors;
  while (factors.size() < std::min<size_t>(values.size(), 384))
    factors.insert(factors.end(), channel_factors.begin(), channel_factors.end());
  const float* factor = factors.data();
  int finite = 1;
  for (size_t first = 0; first < values.size(); first += factors.size()) {
    const size_t count = std::min(factors.size(), values.size() - first);
    const float* in = &values[first];
    T* out = integers + first;
    for (size_t i = 0; i < count; ++i) {
      finite &= static_cast<int>(std::abs(in[i]) <= std::numeric_limits<float>::max());
      out[i] = static_cast<T>(level(in[i], factor[i]));
    }
  }
  require(finite != 0, kNotFinite);
}

/// For up to 16 bits, which a float32 holds with room to spare.
template <class T>
void quantize_in_floats(std::span<const float> values, const Quantization& quantization, const Intake& intake,
                        T* integers) {
  std::vector<float> factors;
  for (const double scale : quantization.scales)
    factors.push_back(static_cast<float>(intake.rounding ? scale : 1 / scale));
  const int late = intake.zero_point_first ? 0 : static_cast<int>(quantization.zero_point);
  const auto early = static_cast<float>(quantization.zero_point - late);
  Bound limits = quantization.range();
  if (quantization.fits_a_byte())
    limits = {std::max<int64_t>(limits.low, intake.lowest), std::min<int64_t>(limits.high, intake.highest)};
  const auto lowest = static_cast<float>(limits.low - late);
  const auto highest = static_cast<float>(limits.high - late);
  const auto clamped = [=](float value) { return std::min(highest, std::max(lowest, value)); };
  const auto run = [&](auto level) { quantize_runs(values, factors, level, integers); };
  // The three usual rules are spelt so that they vectorise without SSE4.
  if (!intake.rounding) {
    run([=](float value, float inverse) {
      const float raised = clamped(value * inverse + 0.5F);
      const int truncated = static_cast<int>(raised);
      return truncated - static_cast<int>(static_cast<float>(truncated) > raised) + late;
    });
  } else if (intake.rounding == Rounding::half_even) {
    run([=](float value, float scale) {
      return static_cast<int>(clamped(value / scale + early) + 0x1.8p23F - 0x1.8p23F) + late;
    });
  } else if (intake.rounding == Rounding::half_away) {
    run([=](float value, float scale) {
      const float level = clamped(value / scale + early);
      return static_cast<int>(level + std::copysign(0x1.fffffep-2F, level)) + late;
    });
  } else {
    run([&](float value, float scale) { return round_real(clamped(value / scale + early), *intake.rounding) + late; });
  }
}

/// For any width. `steps(value, scale)` gives the whole number that `zero_point` is added to.
template <class Real, class Steps>
void quantize_singly(std::span<const Real> values, const Quantization& quantization, int64_t zero_point, Steps steps,
                     void* integers) {
  const int64_t lowest = quantization.lowest() - zero_point;
  const int64_t highest = quantization.highest() - zero_point;
  visit_storage(quantization.storage(), [&]<class T>(T) {
    for (size_t i = 0; i < values.size(); ++i) {
      require(std::isfinite(values[i]), kNotFinite);
      const int64_t level = steps(values[i], quantization.scales[i % quantization.scales.size()]);
      static_cast<T*>(integers)[i] = static_cast<T>(std::clamp(level, lowest, highest) + zero_point);
    }
  });
}

int64_t nearest_step(double value, double scale) { return round_real(value / scale, Rounding::half_up); }

}  // namespace

void quantize_values(std::span<const float> values, const Quantization& quantization, const Intake& intake,
                     void* integers) {
  // Only the low bits are stored, so one type serves for both signednesses.
  if (quantization.bits <= 8) return quantize_in_floats(values, quantization, intake, static_cast<int8_t*>(integers));
  if (quantization.bits <= 16) return quantize_in_floats(values, quantization, intake, static_cast<int16_t*>(integers));
  if (!intake.rounding) return quantize_singly(values, quantization, quantization.zero_point, nearest_step, integers);
  const int64_t early = intake.zero_point_first ? quantization.zero_point : 0;
  const auto as_runtime = [&](float value, double scale) {
    return round_real(value / static_cast<float>(scale) + static_cast<float>(early), *intake.rounding);
  };
  quantize_singly(values, quantization, quantization.zero_point - early, as_runtime, integers);
}

void quantize_values(std::span<const double> values, const Quantization& quantization, void* integers) {
  quantize_singly(values, quantization, quantization.zero_point, nearest_step, integers);
}

Tensor quantize_input(const FloatTensor& values, const Quantization& quantization, const Intake& intake) {
  const Shape shape = shape_of(values);
  require(std::ssize(quantization.scales) == shape.channels, "{} channels for {} scales", shape.channels,
          quantization.scales.size());
  Tensor integers(shape, quantization.storage());
  quantize_values(elements(values), quantization, intake, integers.data());
  return integers;
}

FloatTensor dequantize(const Tensor& integers, const Quantization& quantization) {
  FloatTensor values = make_tensor<float>(integers.shape());
  dequantize(integers.data(), quantization, elements(values));
  return values;
}

}  // namespace goldvec
