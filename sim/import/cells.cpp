#include "goldvec/sim/import/cells.hpp"

namespace goldvec::importing {
namespace {

int level_at(const Grid& grid, size_t entry) { return grid.type().value(static_cast<int8_t>(entry)); }

/// The step from a layer's own values and a constant, if that is quantized to bytes under one scale.
std::optional<Cells::Step> step_with(const Operation& operation, const Grid& grid, const Constant& operand) {
  if (operation.kind <= Operation::Kind::clamp)
    return Cells::Step{operation, grid, grid, {0}, operation.low, operation.high};
  if (!operand.scales || operand.scales->values.size() + operand.zero_points->values.size() > 2 ||
      operand.element.bits > 8)
    return std::nullopt;
  const Grid own{{static_cast<float>(operand.scales->only())}, operand.zero_points->integers()[0], operand.element};
  validate(own);
  return Cells::Step{operation, grid, own, operand.integers()};
}

}  // namespace

Cells Cells::of(int layer, const Grid& grid, bool as_levels) {
  require_modest(256 * std::ssize(grid.scales), "a table for each channel");
  Cells cells{{layer}, {}, grid, as_levels};
  for (size_t i = 0; i < 256 * (as_levels ? 1 : grid.scales.size()); ++i)
    cells.values.push_back(as_levels ? static_cast<float>(level_at(grid, i)) : grid.real(level_at(grid, i), i / 256));
  if (!as_levels) cells.step = {{}, grid, grid, {0}};
  return cells;
}

Cells Cells::combine(const Operation& operation, const Cells& first, const Cells& second) {
  require(first.rows() + second.rows() == 2, "two tensors with a scale per channel cannot be combined");
  Cells cells{{first.layers[0], second.layers[0]}, {}, {}, false, Step{operation, *first.grid, *second.grid},
              std::string(operation.name())};
  for (const float b : second.values) {
    for (const float a : first.values) cells.values.push_back(operation(a, b));
  }
  return cells;
}

bool Cells::are_bytes_of(const Layer& layer) const {
  return layers.size() == 1 && grid && grid->quantization(layer.shape.channels) == layer.quantization &&
         values == of(layers[0], *grid, are_levels).values;
}

void Cells::repeat_rows(size_t count) {
  if (count <= 1) return;
  require(layers.size() == 1, "a function of two tensors cannot differ from channel to channel; quantize it first");
  require_modest(static_cast<int64_t>(256 * count), "a table for each channel");
  for (size_t i = values.size(); i < 256 * count; ++i) values.push_back(values[i % 256]);
}

Cells Cells::apply(const Operation& operation, const Constant& operand) const {
  Cells result = *this;
  const std::vector<double> constants = operand.real().values;
  result.repeat_rows(constants.size());
  const bool clamps = operation.kind == Operation::Kind::clamp;
  for (size_t i = 0; i < result.values.size(); ++i) {
    float& value = result.values[i];
    const float before =
        std::exchange(value, operation(value, static_cast<float>(constants[i / 256 % constants.size()])));
    if (!result.grid || value == before) continue;
    const bool stays =
        clamps && (are_levels ? value == std::floor(value) && value >= static_cast<float>(grid->type().lowest()) &&
                                    value <= static_cast<float>(grid->type().highest())
                              : grid->real(grid->level(value, i / 256), i / 256) == value);
    if (!stays) result.grid.reset();
  }
  result.are_levels = are_levels && result.grid;
  const bool is_untouched = step && step->operation.name() == "linear";
  if (is_untouched) {
    result.step = step_with(operation, step->first, operand);
  } else if (step && clamps) {
    result.step->low = operation(step->low, 0.0F);
    result.step->high = operation(step->high, 0.0F);
  } else {
    result.step.reset();
  }
  if (kind == "rescale") result.kind = operation.name();
  return result;
}

Cells Cells::dequantized(const Grid& wanted) const {
  Cells result = *this;
  result.repeat_rows(wanted.scales.size());
  for (size_t i = 0; i < result.values.size(); ++i)
    result.values[i] = wanted.real(static_cast<int64_t>(result.values[i]), i / 256);
  result.grid = wanted;
  result.are_levels = false;
  if (const Cells plain = of(layers[0], wanted, false); plain.values == result.values) result.step = plain.step;
  return result;
}

std::vector<int8_t> Cells::own_table() const {
  Grid nearest = *grid;
  nearest.rounding = Rounding::half_even;
  nearest.narrow = false;
  nearest.element.bits = 8;
  std::vector<int8_t> bytes;
  for (size_t i = 0; i < values.size(); ++i)
    bytes.push_back(
        static_cast<int8_t>(are_levels ? static_cast<int64_t>(values[i]) : nearest.level(values[i], i / 256)));
  return bytes;
}

std::vector<int8_t> Cells::table(const Grid& output, const Runtime& runtime) const {
  Cells spread = *this;
  spread.repeat_rows(output.scales.size());
  const bool swapped = step && step->operation.swapped;
  const bool one_scale_each =
      step && step->first.scales.size() + step->second.scales.size() + output.scales.size() == 3;
  const Kernel kernel = one_scale_each ? runtime.kernel(step->operation, swapped ? step->second : step->first,
                                                        swapped ? step->first : step->second, output)
                                       : Kernel{};
  std::vector<int8_t> bytes;
  for (size_t i = 0; !kernel && i < spread.values.size(); ++i)
    bytes.push_back(static_cast<int8_t>(output.level(spread.values[i], i / 256)));
  if (!kernel) return bytes;
  const int64_t lowest = output.level(step->low);
  const int64_t highest = output.level(step->high);
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t a = level_at(step->first, i);
    const int64_t b =
        layers.size() == 2 ? level_at(step->second, i / 256) : step->constants[i / 256 % step->constants.size()];
    bytes.push_back(static_cast<int8_t>(std::min(highest, std::max(lowest, swapped ? kernel(b, a) : kernel(a, b)))));
  }
  return bytes;
}

}  // namespace goldvec::importing
