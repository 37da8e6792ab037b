#include "goldvec/sim/import/value_table.hpp"
#include <map>
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::importing {
namespace {

/// What an entry can stand for: a whole byte at least.
NumberFormat entry_format(const NumberFormat& format) { return {std::max(8, format.bits), format.is_signed}; }

int64_t level_at(const Grid& grid, size_t entry) {
  return entry_format(grid.format).wrapped(static_cast<int64_t>(entry));
}

/// The step from a layer's own values and a constant, if that is quantized under one scale.
std::optional<ValueTable::SoleOperation> step_with(const Operation& operation, const Grid& grid,
                                                   const Constant& operand) {
  if (!operation.has_operand())
    return ValueTable::SoleOperation{operation, grid, grid, {0}, operation.low, operation.high};
  if (!operand.scales || operand.scales->values.size() + operand.zero_points->values.size() > 2 ||
      operand.format->bits > LookupTable::kMostBits)
    return std::nullopt;
  Grid own{*operand.format, {static_cast<float>(operand.scales->only())}};
  own.format.zero_point = operand.zero_points->integers()[0];
  validate(own);
  return ValueTable::SoleOperation{operation, grid, own, operand.integers()};
}

}  // namespace

bool read_alike(const Quantization& first, const Quantization& second) {
  return entry_format(first) == entry_format(second) && first.zero_point == second.zero_point &&
         first.scales == second.scales;
}

bool ValueTable::has_room_for(size_t count) const {
  // Beyond this, arithmetic is a better description than a table.
  constexpr size_t kMostWideEntries = 1 << 18;
  return row_length == 256 || (row_length > 0 && row_length * count <= kMostWideEntries);
}

ValueTable ValueTable::of(int layer, const Grid& grid, bool as_levels) {
  require_modest(256 * std::ssize(grid.scales), "a table for each channel");
  ValueTable own{{layer}, {}, grid, as_levels};
  own.row_length = grid.format.bits <= LookupTable::kMostBits ? LookupTable::row_length(grid.format) : 0;
  if (!as_levels) own.step = {{}, grid, grid, {0}};
  const size_t rows = as_levels ? 1 : grid.scales.size();
  if (!own.has_room_for(rows)) return own;
  for (size_t row = 0; row < rows; ++row) {
    for (size_t i = 0; i < own.row_length; ++i)
      own.values.push_back(as_levels ? static_cast<float>(level_at(grid, i)) : grid.real(level_at(grid, i), row));
  }
  return own;
}

ValueTable ValueTable::combine(const Operation& operation, const ValueTable& first, const ValueTable& second) {
  require(first.rows() + second.rows() == 2, "two tensors with a scale per channel cannot be combined");
  ValueTable cells{{first.layers[0], second.layers[0]}, {}, {}, false, {}, std::string(operation.name())};
  if (first.grid && second.grid) cells.step = SoleOperation{operation, *first.grid, *second.grid};
  for (const float b : second.values) {
    for (const float a : first.values) cells.values.push_back(operation(a, b));
  }
  return cells;
}

bool ValueTable::are_integers_of(const Layer& layer) const {
  return layers.size() == 1 && grid && read_alike(grid->quantization(layer.shape.channels), layer.quantization) &&
         values == of(layers[0], *grid, are_levels).values;
}

void ValueTable::repeat_rows(size_t count) {
  if (count <= 1) return;
  require(!row_of, "a function of each element's own constant cannot take a scale per channel");
  require(layers.size() == 1, "a function of two tensors cannot differ from channel to channel; quantize it first");
  require_modest(static_cast<int64_t>(row_length * count), "a table for each channel");
  for (size_t i = values.size(); i < row_length * count; ++i) values.push_back(values[i % row_length]);
}

ValueTable ValueTable::apply(const Operation& operation, const Constant& operand) const {
  ValueTable result = *this;
  const std::vector<double> constants = operand.real().values;
  if (!row_of) result.repeat_rows(constants.size());
  const bool clamps = operation.kind == Operation::Kind::clamp;
  for (size_t i = 0; i < result.values.size(); ++i) {
    float& value = result.values[i];
    const float before =
        std::exchange(value, operation(value, static_cast<float>(constants[i / row_length % constants.size()])));
    if (!result.grid || value == before) continue;
    const bool stays = clamps && (are_levels ? value == std::floor(value) &&
                                                   value >= static_cast<float>(entry_format(grid->format).lowest()) &&
                                                   value <= static_cast<float>(entry_format(grid->format).highest())
                                             : grid->real(grid->level(value, i / row_length), i / row_length) == value);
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

ValueTable ValueTable::apply_by_element(const Operation& operation, const Constant& operand, size_t elements) const {
  const std::vector<double> constants = operand.real().values;
  const size_t old_rows = rows();
  std::map<std::pair<size_t, double>, int32_t> known;
  Indices own_rows(elements);
  Indices operand_places;
  ValueTable spread = *this;
  spread.values.clear();
  for (size_t i = 0; i < elements; ++i) {
    const size_t old_row = row_of ? (*row_of)[i] : i % old_rows;
    const size_t place = i % constants.size();
    const auto [entry, is_new] = known.try_emplace({old_row, constants[place]}, static_cast<int32_t>(known.size()));
    own_rows[i] = entry->second;
    if (!is_new) continue;
    require_modest(static_cast<int64_t>(known.size() * row_length), "a table for each value of a constant");
    const auto row = std::span(values).subspan(old_row * row_length, row_length);
    spread.values.insert(spread.values.end(), row.begin(), row.end());
    operand_places.push_back(static_cast<int32_t>(place));
  }
  spread.row_of = std::make_shared<Indices>(std::move(own_rows));
  return spread.apply(operation, operand.picked(operand_places, {std::ssize(operand_places)}));
}

ValueTable ValueTable::dequantized(const Grid& wanted) const {
  if (!is_listed() || !has_room_for(wanted.scales.size())) {
    require(values == of(layers[0], *grid, true).values, "its integers are changed before they are dequantized");
    return of(layers[0], wanted, false);
  }
  ValueTable result = *this;
  result.repeat_rows(wanted.scales.size());
  for (size_t i = 0; i < result.values.size(); ++i)
    result.values[i] = wanted.real(static_cast<int64_t>(result.values[i]), i / row_length);
  result.grid = wanted;
  result.are_levels = false;
  if (const ValueTable plain = of(layers[0], wanted, false); plain.values == result.values) result.step = plain.step;
  return result;
}

IntegerArray ValueTable::own_table() const {
  const Grid nearest{{entry_format(grid->format).bits, grid->format.is_signed, false, grid->format.zero_point},
                     grid->scales,
                     Rounding::half_even,
                     grid->zero_point_first};
  IntegerArray entries(values.size(), grid->format.storage());
  for (size_t i = 0; i < values.size(); ++i) {
    const int64_t level = are_levels ? static_cast<int64_t>(values[i]) : nearest.level(values[i], i / row_length);
    // Only entries that no input can reach lie outside the grid.
    entries.set(i, std::clamp(level, grid->lowest(), grid->highest()));
  }
  return entries;
}

IntegerArray ValueTable::table(const Grid& output, const Runtime& runtime) const {
  const bool swapped = step && step->operation.swapped;
  const bool one_scale_each =
      step && step->first.scales.size() + step->second.scales.size() + output.scales.size() == 3;
  const bool has_kernel = one_scale_each && !step->is_in_floats && runtime.fuses_limits(step->low, step->high, output);
  const Kernel kernel = has_kernel ? runtime.kernel(step->operation, swapped ? step->second : step->first,
                                                    swapped ? step->first : step->second, output)
                                   : Kernel{};
  std::vector<int64_t> levels;
  if (!kernel) {
    ValueTable spread = *this;
    spread.repeat_rows(output.scales.size());
    for (size_t i = 0; i < spread.values.size(); ++i) levels.push_back(output.level(spread.values[i], i / row_length));
    return {levels, output.format.storage()};
  }
  const int64_t lowest = output.level(step->low);
  const int64_t highest = output.level(step->high);
  for (size_t i = 0; i < values.size(); ++i) {
    const size_t row = i / row_length;
    const int64_t a = level_at(step->first, i);
    const int64_t b = layers.size() == 2 ? level_at(step->second, row) : step->constants[row % step->constants.size()];
    levels.push_back(std::min(highest, std::max(lowest, swapped ? kernel(b, a) : kernel(a, b))));
  }
  return {levels, output.format.storage()};
}

}  // namespace goldvec::importing
