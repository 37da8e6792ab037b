#include "goldvec/sim/import/runtime.hpp"

#include "goldvec/sim/arithmetic/elementary.hpp"

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::importing {

StandardStage Runtime::stage(const Sums& sums, const Grid& output) const {
  return stage_for(sums.ratios(output), {.name = name(), .multiplier_bits = 31, .rounding = output.rounding});
}

std::optional<Layer> Runtime::average(const Sums& sums, const Grid& output) const {
  const bool exact = sums.average != Average::over_cells && is_power_of_two(sums.layer.window.taps()) &&
                     is_power_of_two(sums.input.scale()) && is_power_of_two(output.scale()) && sums.factor == 1;
  const bool adds_zero_point_first = output.zero_point_first || !sums.is_in_floats;
  // The order of a float sum that rounds is not known outside a fused kernel, so the exact sum stands for it.
  const bool is_unknown =
      !adds_zero_point_first && !is_power_of_two(sums.input.scale()) && sums.average != Average::over_cells;
  const bool keeps_ties = output.zero_point_first || sums.is_in_floats || output.format.zero_point % 2 == 0;
  if ((exact && keeps_ties) || is_unknown ||
      (sums.factor != 1 && adds_zero_point_first && output.format.zero_point != 0) ||
      output.rounding != Rounding::half_even || sums.input.scales.size() + output.scales.size() > 2)
    return std::nullopt;
  Layer layer = sums.layer;
  layer.op = &ops::mean_float32;
  layer.edit<RealConstants>().values = {sums.input.scale(), sums.average == Average::over_cells ? 0.0 : 1.0};
  if (!adds_zero_point_first || sums.factor != 1) layer.edit<RealConstants>().values.push_back(sums.factor);
  return layer;
}

void Runtime::softmax(const Grid& input, Softmax form, const Grid& output, Layer& layer) const {
  require(output.rounding == Rounding::half_even || output.rounding == Rounding::half_away,
          "a softmax must be rounded to nearest");
  const float step = input.scale() * form.sharpness;
  if (form.takes_logarithm) {
    layer.op = &ops::log_softmax;
    layer.parameters = LogSoftmaxTables::nearest(input.format, step, output.scale());
    return;
  }
  // ONNX Runtime scales its exponentials to e^-5 of where their sum would overflow, and floats round by magnitude.
  const float most = std::numeric_limits<float>::max() / static_cast<float>(layer.shape.channels);
  const double lift = (static_cast<float>(portable::log(double{most})) - 5.0) / step;
  layer.op = &ops::softmax_float32;
  std::vector<double>& constants = layer.edit<RealConstants>().values;
  for (int below = 0; std::cmp_less(below, LookupTable::row_length(input.format)); ++below)
    constants.push_back(static_cast<float>(portable::exp((lift - below) * step)));
  constants.push_back(1 / double{output.scale()});
}

void Runtime::pair(PairFunction function, const Grid& first, const Grid& second, const Grid& output,
                   Layer& layer) const {
  require(output.rounding == Rounding::half_even && !(output.zero_point_first && output.format.zero_point != 0),
          "two wide tensors can be combined only if the result is rounded to even, before any zero point");
  layer.op = &ops::pair_float32;
  layer.parameters = PairRule{.function = function, .scales = {first.scale(), second.scale()}};
}

}  // namespace goldvec::importing
