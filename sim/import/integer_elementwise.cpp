// The part of IntegerBackend that works element by element.

#include "goldvec/sim/import/integer_backend.hpp"

namespace goldvec::importing {
namespace {

/// One input of an exact add. Its real value is gain * (integer less zero point) + offset.
struct Addend {
  int layer;
  std::vector<double> gains;
  std::vector<double> offsets;
};

/// The coarsest step of which both gains are whole multiples, or else one that holds them to 30 bits.
double common_step(double first, double second) {
  const double finest = std::max(first, second) * 0x1p-30;
  const double finer = std::min(first, second);
  return is_power_of_two(first / second) && finer >= finest ? finer : finest;
}

}  // namespace

bool IntegerBackend::takes_element_constants(Signal signal) const {
  const auto* values = as<ValueTable>(signal);
  return values != nullptr && values->layers.size() == 1 && values->row_length == 256 &&
         (!values->grid || values->grid->scales.size() == 1);
}

std::optional<IntegerBackend::Curved> IntegerBackend::as_curved(Signal signal) const {
  if (const auto* curved = as<Curved>(signal)) return *curved;
  if (as<Sums>(signal) == nullptr) return std::nullopt;
  return Curved{signal, [](float value, int) { return value; }, ""};
}

Signal IntegerBackend::apply_to_parts(const Operation& operation, Signal input, const Constant& operand) {
  Moved changed = *as<Moved>(input);
  const Node& node = changed.node;
  const bool keeps_order = operation.is_leak_or_clamp() && !(node.is(ops::pad) && operation(0.0F, 0.0F) != 0);
  const bool is_one_value = operand.values.size() == 1;
  const bool splits_operand = node.is(ops::route) && node.groups == 1;
  require(keeps_order || (only_copies(node) && (is_one_value || splits_operand || keeps_channels(node))),
          "its input is not quantized");
  int64_t first = 0;
  for (Signal& part : changed.inputs) {
    const int64_t count = shape(part).channels;
    const bool takes_all = is_one_value || !splits_operand;
    part = apply(operation, part, takes_all ? operand : operand.picked(strided_indices({count}, {1}, first), {count}));
    mark_as_float(part);
    first += count;
  }
  return add(shape(input), std::move(changed));
}

Signal IntegerBackend::apply(const Operation& operation, Signal input, const Constant& operand) {
  const Shape own = shape(input);
  if (const auto* sums = as<Sums>(input); sums != nullptr && sums->can_apply(operation)) {
    Sums changed = *sums;
    changed.apply(operation, operand);
    return add(own, std::move(changed));
  }
  if (const auto* pair = as<WidePair>(input); pair != nullptr && operation.kind == Operation::Kind::clamp) {
    WidePair limited = *pair;
    limited.low = operation(limited.low, 0.0F);
    limited.high = operation(limited.high, 0.0F);
    return add(own, std::move(limited));
  }
  const auto* values = as<ValueTable>(input);
  if (values == nullptr && operation.is_limit()) return add(own, Limited{input, operation, operand});
  if (const std::optional<Curved> before = as_curved(input)) {
    const auto curve = [first = before->curve, second = operation.with(operand)](float value, int c) {
      return second(first(value, c), c);
    };
    const bool is_alone = before->sums == input && needs_table(operation.activation);
    return add(own, Curved{before->sums, curve, std::string(operation.name()),
                           is_alone ? std::optional(operation) : std::nullopt});
  }
  if (as<Moved>(input) != nullptr) return apply_to_parts(operation, input, operand);
  require(values != nullptr, "its input is not quantized");
  const bool differs_by_element = operand.values.size() > static_cast<size_t>(own.channels);
  if (differs_by_element || (values->row_of && operand.values.size() > 1))
    return add(own, values->apply_by_element(operation, operand, own.size()));
  if (values->is_listed() && values->has_room_for(operand.values.size()))
    return add(own, values->apply(operation, operand));
  return apply(operation, add(own, as_sums(input)), operand);
}

int IntegerBackend::append_bare_sums(const Sums& sums) {
  int bits = 16;
  for (const Bound bound : accumulator_bounds(draft_, sums.layer)) bits = std::max(bits, bound.signed_bits());
  const Grid levels{{bits}, {sums.gains.begin(), sums.gains.end()}};
  const StandardStage stage = StandardStage::identity(sums.layer.shape.channels, levels.format);
  return append(complete_layer(sums, stage, levels), levels).layers[0];
}

Signal IntegerBackend::add_exactly(const Operation& operation, Signal first, Signal second) {
  const size_t channels = shape(first).channels;
  const auto addend_of = [&](Signal signal) {
    Addend addend{0, std::vector<double>(channels), std::vector<double>(channels)};
    if (const auto* sums = as<Sums>(signal)) {
      require(sums->can_apply(operation), "it adds an activation that is not quantized");
      for (size_t c = 0; c < channels; ++c) addend.offsets[c] = sums->real(c, 0);
      return Addend{append_bare_sums(*sums), sums->gains, addend.offsets};
    }
    const ValueTable values = integers_of(signal);
    require(!values.are_levels, "its input must be dequantized");
    for (size_t c = 0; c < channels; ++c) addend.gains[c] = values.grid->scale(c);
    return Addend{values.layers[0], addend.gains, addend.offsets};
  };
  const std::array addends{addend_of(first), addend_of(repeated(second, shape(first)))};
  Layer layer = draft_.start(node_of(ops::add, {addends[0].layer, addends[1].layer}));
  summed_layers_.insert(layer.inputs.begin(), layer.inputs.end());
  const std::vector<NumberFormat> formats = draft_.input_formats(layer);
  Sums sums{std::move(layer),
            Sums::Form::altered,
            {formats[formats[0].fits_a_byte() ? 1 : 0]},
            std::vector<double>(channels),
            std::vector<double>(channels)};
  for (size_t c = 0; c < channels; ++c) sums.gains[c] = common_step(addends[0].gains[c], addends[1].gains[c]);
  for (size_t i = 0; i < addends.size(); ++i) {
    const double sign = operation.kind == Operation::Kind::subtract && operation.swapped == (i == 0) ? -1 : 1;
    for (size_t c = 0; c < channels; ++c) {
      sums.layer.edit<InputMultipliers>().values.push_back(
          static_cast<int32_t>(std::llround(sign * addends[i].gains[c] / sums.gains[c])));
      sums.biases[c] += sign * addends[i].offsets[c] / sums.gains[c];
    }
  }
  return add(shape(first), std::move(sums));
}

Signal IntegerBackend::combine_wide(const Operation& operation, Signal first, Signal second) {
  using Kind = Operation::Kind;
  require(operation.kind >= Kind::add && operation.kind <= Kind::multiply,
          "two tensors of over 8 bits can only be added, subtracted or multiplied");
  second = repeated(second, shape(first));
  const ValueTable left = integers_of(operation.swapped ? second : first);
  const ValueTable right = integers_of(operation.swapped ? first : second);
  require(left.grid->scales.size() + right.grid->scales.size() == 2 && !left.are_levels && !right.are_levels,
          "two tensors of over 8 bits must be dequantized under one scale each");
  const double finer = std::min(left.grid->scale(), right.grid->scale());
  const double coarser = std::max(left.grid->scale(), right.grid->scale());
  const bool is_exact_sum = operation.kind != Kind::multiply && runtime_.sums_wide_values_in_floats() &&
                            is_power_of_two(finer) && is_power_of_two(coarser) && coarser / finer <= 1 << 30;
  if (is_exact_sum) return add_exactly(operation, first, second);
  const PairFunction function = operation.kind == Kind::multiply   ? PairFunction::multiply
                                : operation.kind == Kind::subtract ? PairFunction::subtract
                                                                   : PairFunction::add;
  return add(shape(first), WidePair{function, left, right});
}

ValueTable IntegerBackend::function_of_byte(Signal signal) {
  const auto* values = as<ValueTable>(signal);
  return values != nullptr && !values->grid && values->is_plain() ? *values : integers_of(signal);
}

Signal IntegerBackend::combine(const Operation& operation, Signal first, Signal second) {
  const Shape own = shape(first);
  // x times a function of x needs no quantizer between them.
  const auto* a = as<ValueTable>(first);
  const auto* b = as<ValueTable>(second);
  if (a != nullptr && b != nullptr && a->layers == b->layers && a->is_listed() && !a->row_of && !b->row_of &&
      a->values.size() == b->values.size() && !(a->grid && b->grid)) {
    ValueTable both{a->layers, {}, {}, false, {}, std::string(operation.name()), a->row_length};
    std::transform(a->values.begin(), a->values.end(), b->values.begin(), std::back_inserter(both.values), operation);
    return add(own, std::move(both));
  }
  const std::optional<Curved> left_curve = as_curved(first);
  const std::optional<Curved> right_curve = as_curved(second);
  if (left_curve && right_curve && left_curve->sums == right_curve->sums) {
    const auto curve = [operation, left = left_curve->curve, right = right_curve->curve](float value, int c) {
      return operation(left(value, c), right(value, c));
    };
    return add(own, Curved{left_curve->sums, curve, std::string(operation.name())});
  }
  const bool are_bytes = a != nullptr && b != nullptr && a->is_plain() && b->is_plain();
  // The larger of x and a table of x, as in a PReLU, will become one table.
  const auto reads = [&](const ValueTable* reader, const ValueTable* source) {
    return draft_.layers[reader->layers[0]].inputs == source->layers;
  };
  if (operation.is_limit() && !(are_bytes && (reads(a, b) || reads(b, a))))
    return move(node_of(operation.kind == Operation::Kind::maximum ? ops::maximum : ops::minimum, {}),
                {first, repeated(second, own)});
  const bool is_sum = operation.kind == Operation::Kind::add || operation.kind == Operation::Kind::subtract;
  if (is_sum && (as<Sums>(first) != nullptr || as<Sums>(second) != nullptr))
    return add_exactly(operation, first, second);
  const ValueTable left = function_of_byte(first);
  const ValueTable right = function_of_byte(second);
  if (left.row_length != 256 || right.row_length != 256) return combine_wide(operation, first, second);
  if (is_sum && left.rows() + right.rows() > 2) return add_exactly(operation, first, second);
  return add(own, ValueTable::combine(operation, left, right));
}

}  // namespace goldvec::importing
