#include "goldvec/sim/export/onnx_stage.hpp"

namespace goldvec::exporting {
namespace {

Wire wrapped(const Wire& value, const NumberFormat& format) {
  if (format.bits == 64) return value;
  require(format.bits < 63, "ONNX cannot wrap at 63 bits");
  const Bound kept = kept_range(Overflow::wrap, format);
  const Wire low_bits = value % (int64_t{1} << format.bits);
  return where(low_bits > kept.high, low_bits + 2 * kept.low, low_bits);
}

/// Adds one step's nodes.
class StepWriter {
 public:
  StepWriter(Wire value, int value_bits) : graph_(*value.graph), value_(std::move(value)), value_bits_(value_bits) {}

  Wire operator()(const steps::Bias& step) const { return value_ + graph_.per_channel(step.values); }
  Wire operator()(const steps::Offset& step) const { return value_ + step.amount; }
  Wire operator()(const steps::Round& step) const { return divided(value_, units(step.shifts), step.rounding); }
  Wire operator()(const steps::Lookup& step) const { return look_up(step.entries, value_); }

  Wire operator()(const steps::Scale& step) const {
    Wire positive = scale(step, step.positive);
    if (step.negative == step.positive) return positive;
    return where(value_ < 0, scale(step, step.negative), positive);
  }

  Wire operator()(const steps::ScaleFloat64& step) const {
    const auto channels = std::ssize(step.factors);
    // Twice a product is exact, and its whole part says on which side of a tie it lies.
    std::vector<double> doubled = step.factors;
    for (double& factor : doubled) factor *= 2;
    const Wire product = graph_.node("Mul", {graph_.cast(value_, ::onnx::TensorProto::DOUBLE),
                                             graph_.constant(doubled, {channels, 1, 1}, ::onnx::TensorProto::DOUBLE)});
    return divided(graph_.wide(product), graph_.integer(2), Rounding::half_away);
  }

  Wire operator()(const steps::Leak& step) const {
    return where(value_ < 0, scale({.rounding = step.rounding}, step.slope), value_);
  }

  Wire operator()(const steps::Narrow& step) const {
    if (step.overflow == Overflow::wrap) return wrapped(value_, step.format);
    const Bound kept = kept_range(step.overflow, step.format);
    return clamped(value_, kept.low, kept.high);
  }

  Wire operator()(const steps::Interpolate& step) const {
    const int64_t span = int64_t{1} << step.fraction_bits;
    const Wire fraction = value_ % span;
    const Wire index = (value_ - fraction) / span + std::ssize(step.entries) / 2;
    const Wire table = graph_.list(step.entries.values());
    const Wire left = graph_.node("Gather", {table, index});
    const Wire right = graph_.node("Gather", {table, index + 1});
    return left * span + (right - left) * fraction;
  }

  Wire operator()(const steps::Thresholds& step) const {
    const auto [channels, count] = step.sides;
    const Wire limits = graph_.constant(step.values.values(), {channels, 1, 1, count}, ::onnx::TensorProto::INT64);
    const Wire reached = where(graph_.node("Unsqueeze", {value_, graph_.list({4})}) < limits, 0, 1);
    return graph_.node("ReduceSum", {reached, graph_.list({4})}, {{"keepdims", {0}}});
  }

 private:
  Wire units(std::span<const int32_t> shifts) const {
    Int64s powers;
    for (const int32_t shift : shifts) powers.push_back(int64_t{1} << shift);
    return graph_.per_channel(powers);
  }

  /// Each shift as a first part of up to 31 bits, and the rest.
  static std::array<std::vector<int32_t>, 2> in_two_parts(std::span<const int32_t> shifts) {
    std::array<std::vector<int32_t>, 2> parts;
    for (const int32_t shift : shifts) {
      parts[0].push_back(std::min<int32_t>(shift, kGemmlowpBits));
      parts[1].push_back(shift - parts[0].back());
    }
    return parts;
  }

  Wire exact_product(const steps::Factors& factors, const Int64s& addends, Rounding rule) const {
    const Wire multipliers = graph_.per_channel(factors.multipliers);
    const auto plus_addend = [&](const Wire& part) {
      return addends.empty() ? part : part + graph_.per_channel(addends);
    };
    if (value_bits_ <= 32) return divided(plus_addend(value_ * multipliers), units(factors.shifts), rule);
    // The product may need more than 64 bits, so the value's low bits are multiplied apart.
    const auto [first_shifts, second_shifts] = in_two_parts(factors.shifts);
    const Wire first_unit = units(first_shifts);
    const Wire second_unit = units(second_shifts);
    const Wire low_bits = value_ % first_unit;
    const Wire low = plus_addend(low_bits * multipliers);
    const Wire carry = divided(low, first_unit, Rounding::floor);
    const Wire high = (value_ - low_bits) / first_unit * multipliers + carry;
    const Wire low_remainder = low % first_unit;
    const Wire remainder = high % second_unit * first_unit + low_remainder;
    return rounded(divided(high, second_unit, Rounding::floor), remainder, units(factors.shifts), rule);
  }

  Wire scale(const steps::Scale& step, const steps::Factors& factors) const {
    if (step.product == Product::float32) {
      const Wire real = graph_.cast(value_, ::onnx::TensorProto::FLOAT);
      const Wire product = real * graph_.cast(graph_.per_channel(factors.multipliers), ::onnx::TensorProto::FLOAT);
      return divided(graph_.wide(product), units(factors.shifts), step.rounding);
    }
    if (step.product == Product::gemmlowp) {
      const auto [first_shifts, second_shifts] = in_two_parts(factors.shifts);
      const Wire high_half = exact_product({factors.multipliers, first_shifts}, {}, Rounding::half_up);
      return divided(high_half, units(second_shifts), step.rounding);
    }
    Int64s addends;
    for (int c = 0; c < std::ssize(step.bias_fraction); ++c) addends.push_back(step.addend(c, factors.multipliers[c]));
    return exact_product(factors, addends, step.rounding);
  }

  OnnxWriter& graph_;
  Wire value_;
  int value_bits_;
};

Wire in_accumulator(const Layer& layer, const Wire& sums) {
  const Accumulator& accumulator = layer.accumulator;
  require(accumulator.product_shift == 0 && !accumulator.saturates(),
          "ONNX has no convolution that shifts each product or saturates each sum");
  if (accumulator.bits == 0) return sums;
  Int64s starts(layer.shape.channels);
  for (int c = 0; accumulator.starts_at_bias && c < layer.shape.channels; ++c) starts[c] = layer.stage.first_bias(c);
  const Wire start = sums.graph->per_channel(starts);
  return wrapped(sums + start, {accumulator.bits}) - start;
}

}  // namespace

Wire look_up(const IntegerArray& table, const Wire& index) {
  const Wire entries = index.graph->list(table.values());
  return index.graph->node("Gather", {entries, index % std::ssize(table)});
}

Wire write_stage(const Layer& layer, const Wire& sums) {
  Wire value = in_accumulator(layer, sums);
  for (const steps::Step& step : layer.stage.steps)
    value = std::visit(StepWriter(value, layer.proven.stage_bits), step);
  return value;
}

}  // namespace goldvec::exporting
