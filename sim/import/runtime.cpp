#include "goldvec/sim/import/runtime.hpp"

#include "goldvec/sim/arithmetic/elementary.hpp"

#include "goldvec/sim/ops/operator.hpp"

namespace goldvec::importing {

OutputStage Runtime::stage(const Sums& sums, const Grid& output) const {
  return stage_for(sums.ratios(output), {.name = name(), .multiplier_bits = 31, .rounding = output.rounding});
}

std::optional<Layer> Runtime::average(const Sums& sums, const Grid& output) const {
  const auto is_power_of_two = [](double value) { return value == std::ldexp(1, std::ilogb(value)); };
  const bool exact = sums.average != Average::over_cells && is_power_of_two(sums.layer.window.taps()) &&
                     is_power_of_two(sums.input.scale()) && is_power_of_two(output.scale());
  if ((exact && (output.zero_point_first || output.zero_point % 2 == 0)) || output.rounding != Rounding::half_even ||
      sums.input.scales.size() + output.scales.size() > 2)
    return std::nullopt;
  Layer layer = sums.layer;
  layer.op = &ops::mean_float32;
  layer.constants = {sums.input.scale(), sums.average == Average::over_cells ? 0.0 : 1.0};
  return layer;
}

void Runtime::softmax(const Grid& input, float sharpness, const Grid& output, Layer& layer) const {
  // ONNX Runtime scales its exponentials to e^-5 of where their sum would overflow, and floats round by magnitude.
  const float step = input.scale() * sharpness;
  const float most = std::numeric_limits<float>::max() / static_cast<float>(layer.shape.channels);
  const double lift = (static_cast<float>(portable::log(double{most})) - 5.0) / step;
  layer.op = &ops::softmax_float32;
  for (int below = 0; below < 256; ++below)
    layer.constants.push_back(static_cast<float>(portable::exp((lift - below) * step)));
  layer.constants.push_back(std::floor(1 / output.scale()));
}

}  // namespace goldvec::importing
