// The part of Importer that works element by element.

#include "goldvec/sim/import/importer.hpp"

namespace goldvec::importing {
namespace {

void set_scales(Grid& grid, const Constant& scales) {
  const std::vector<double> values = scales.real().values;
  const bool are_equal = all_equal(values);
  grid.scales.assign(values.begin(), are_equal ? values.begin() + 1 : values.end());
}

Constant constant_of(const std::vector<float>& values) {
  return {{std::ssize(values)}, {values.begin(), values.end()}};
}

}  // namespace

Signal Importer::settle(const Value& value) {
  if (!is_input(value.signal)) return value.signal;
  const auto& [wanted, lowest, highest] = value.preparation;
  Scaling& scaling = backend_.info().intakes[value.signal].scaling;
  require(!scaling_is_settled_[value.signal] || scaling == wanted, "the input is scaled in two different ways");
  scaling_is_settled_[value.signal] = true;
  scaling = wanted;
  if (lowest.empty()) return value.signal;
  if (all_equal(lowest) && all_equal(highest))
    return backend_.apply(Operation::between(lowest[0], highest[0]), value.signal, Constant::scalar(0));
  const Signal raised = backend_.apply({Operation::Kind::maximum}, value.signal, constant_of(lowest));
  return backend_.apply({Operation::Kind::minimum}, raised, constant_of(highest));
}

/// Limits are put off until after the scaling, which gives the same values if they are scaled too.
Value Importer::prepare_input(const Operation& operation, Value input, const Constant& constants) const {
  const int channels = backend_.shape(input.signal).channels;
  auto& [scaling, lowest, highest] = input.preparation;
  if (operation.is_limit() && lowest.empty()) {
    lowest.assign(channels, -INFINITY);
    highest.assign(channels, INFINITY);
  }
  const FloatCurve curve = operation.with(constants);
  for (int c = 0; c < std::ssize(lowest); ++c)
    std::tie(lowest[c], highest[c]) = std::minmax({curve(lowest[c], c), curve(highest[c], c)});
  if (operation.is_limit()) return input;
  const bool divides = operation.kind == Operation::Kind::divide;
  const std::vector<double> values = constants.real().values;
  scaling.resize(scaling.size() + size_t{3} * channels);
  double* step = &scaling[scaling.size() - size_t{3} * channels];
  for (int c = 0; c < channels; ++c) {
    const double value = values[c % values.size()];
    std::tie(step[c], step[channels + c]) = divides ? std::pair{1.0, 0.0} : operation.as_affine(value);
    step[2 * channels + c] = divides ? value : 1;
  }
  return input;
}

Value Importer::apply(const Operation& operation, Value input, const Constant& operand) {
  const Constant constants = per_channel(input, operand, !is_input(input.signal));
  // What is done to the input before any layer is part of preparing it.
  const bool prepares = operation.is_affine() || (operation.is_limit() && is_quantized());
  if (prepares && is_input(input.signal) && !scaling_is_settled_[input.signal])
    return prepare_input(operation, std::move(input), constants);
  return input.over(backend_.apply(operation, settle(input), constants));
}

Value Importer::combine(Operation operation, Value first, Value second) {
  const Dims dims = broadcast_dims(first.dims, second.dims);
  if (count_of(first.dims) < count_of(second.dims)) {
    std::swap(first, second);
    operation.swapped = !operation.swapped;
  }
  first = whole(expanded(first, dims));
  if (second.dims.size() < dims.size()) second = reshape(second, padded_to(second.dims, dims.size()));
  const bool one_view =
      second.dims == dims && backend_.shape(first.signal) == backend_.shape(second.signal) &&
      ((!first.places && !second.places && first.order == second.order) || places_of(first) == places_of(second));
  if (one_view) return first.over(backend_.combine(operation, settle(first), settle(second)));
  const AxisOrder order = handiest_order(first);
  // A layer repeats only whole sides, so the axes must not be folded.
  if (dims.size() > 4 || (!dims.empty() && dims[0] != 1)) second = expanded(second, dims);
  const Signal signal = as_picture(first, order);
  return {backend_.combine(operation, signal, as_picture(second, order)), dims, order};
}

Value Importer::quantize(Value input, Grid grid, const Constant& scale, bool as_integers) {
  set_scales(grid, per_channel(input, scale));
  return input.over(backend_.quantize(settle(input), grid, as_integers));
}

Value Importer::dequantize(Value input, Grid grid, const Constant& scale) {
  set_scales(grid, per_channel(input, scale));
  return input.over(backend_.dequantize(settle(input), grid));
}

}  // namespace goldvec::importing
