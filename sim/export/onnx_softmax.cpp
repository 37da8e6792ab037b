#include "goldvec/sim/export/onnx_softmax.hpp"

#include "goldvec/sim/arithmetic/softmax.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::exporting {
namespace {

class SoftmaxWriter {
 public:
  SoftmaxWriter(const Layer& layer, const Wire& input)
      : graph_(*input.graph), layer_(layer), depths_(depths_of(input)) {}

  Wire in_float() {
    const std::vector<double>& constants = layer_.get<RealConstants>().values;
    const std::vector<float> table(constants.begin(), constants.end());
    const Wire powers = by_depth(graph_.constant(table, {std::ssize(table)}, Type::FLOAT));
    const Wire total = channel_sum(powers);
    const Wire steps = graph_.constant(std::vector{constants.back()}, {}, Type::DOUBLE);
    const Wire scaled = graph_.cast(powers, Type::DOUBLE) * steps;
    const Wire level = graph_.node("Round", {scaled / graph_.cast(total, Type::DOUBLE)});
    return graph_.wide(level) + layer_.quantization.zero_point;
  }

  Wire in_fixed_point() {
    const std::vector<double>& constants = layer_.get<RealConstants>().values;
    const Wire powers = by_depth(graph_.list({constants.begin(), constants.end()}));
    const Wire total = channel_sum(halved(powers, 12));
    const Wire above = power_above(total);
    const Wire shares = times(reciprocal_of_twice(total * (1 << 13) / (above / kUnit) / 2), powers);
    return divided(shares, above * 8, Rounding::half_away) + layer_.quantization.lowest();
  }

  Wire as_logarithm() {
    const auto& [exponentials, depths, to_output] = layer_.get<LogSoftmaxTables>();
    const Wire of_total = logarithm_of(channel_sum(by_depth(graph_.list(exponentials))));
    const Wire distance = by_depth(graph_.list(depths)) + of_total;
    // The product can pass 64 bits, so its low 15 are taken off first. They cannot change how the rest rounds.
    const Wire product = distance / (1 << 15) * to_output.multiplier;
    const Wire low_part = distance % (1 << 15) * to_output.multiplier;
    const Wire steps =
        halved(product + divided(low_part, graph_.integer(1 << 15), Rounding::floor), to_output.shift - 15);
    return steps * -1 + layer_.quantization.zero_point;
  }

 private:
  using Type = ::onnx::TensorProto;
  static constexpr int64_t kOne = int64_t{1} << 31;
  /// What 1 is in a sum of exponentials.
  static constexpr int64_t kUnit = 1 << 19;

  /// How far each channel lies below the largest.
  Wire depths_of(const Wire& input) {
    const Wire values = graph_.cast(input, Type::INT32);
    return graph_.node("ReduceMax", {values, graph_.list({1})}) - values;
  }
  Wire by_depth(const Wire& table) { return graph_.node("Gather", {table, depths_}); }

  /// In order, and exact for integers.
  Wire channel_sum(const Wire& values) {
    const Wire running = graph_.node("CumSum", {values, graph_.integer(1)});
    return graph_.node("Gather", {running, graph_.list({-1})}, {{"axis", {1}}});
  }

  Wire times(const Wire& a, const auto& b) {
    const Wire product = a * b;
    return divided(product, graph_.integer(kOne), Rounding::half_up);
  }
  Wire halved(const Wire& value, int shift) {
    return divided(value, graph_.integer(int64_t{1} << shift), Rounding::half_away);
  }
  static Wire limited(const Wire& value) { return clamped(value, -kOne, kOne - 1); }

  /// The least power of two above a sum of exponentials that is at least 1/2.
  Wire power_above(const Wire& total) {
    Wire above = graph_.integer(kUnit);
    for (int64_t reach = 1; reach <= layer_.shape.channels; reach *= 2) above = where(total < above, above, above * 2);
    return above;
  }

  /// Four times the base-2 logarithm of such a power.
  Wire quarters_of(const Wire& power) {
    Wire quarters = graph_.integer(0);
    for (int64_t reach = 1; reach <= layer_.shape.channels; reach *= 2)
      quarters = where(power > reach * kUnit, quarters + 4, quarters);
    return quarters;
  }

  Wire reciprocal_of_twice(const Wire& half) {
    Wire guess = times(half, std::llround(std::ldexp(-32.0 / 17, 29))) + std::llround(std::ldexp(48.0 / 17, 29));
    for (int step = 0; step < 3; ++step) guess = guess + limited(times(guess, times(half, guess) * -1 + kOne / 4) * 4);
    return limited(guess * 2);
  }

  Wire logarithm_of(const Wire& total) {
    using namespace logarithm;
    const Wire own_power = power_above(total);
    const Wire lower_power = power_above(times(total, kRootHalf));
    const Wire first = limited(times(total * kOne / own_power, kRootHalf) * 2);
    const Wire second = limited(total * kOne / lower_power);
    const Wire mantissa = where(first < second, first, second);
    const Wire own_quarters = quarters_of(own_power) - 3;
    const Wire lower_quarters = quarters_of(lower_power) - 1;
    const Wire quarters = where(own_quarters < lower_quarters, lower_quarters, own_quarters);
    const Wire middle = (mantissa + (kFourthRootHalf + 1)) / 2;
    const Wire distance = (mantissa - kFourthRootHalf) * 2;
    const Wire square = times(distance, distance);
    const Wire cubic = times(times(distance, square), kCubic);
    const Wire numerator = times(distance, mantissa) + cubic;
    const Wire linear = times(distance, kLinear);
    const Wire excess = times(middle, times(square, kQuadratic) + distance + kConstant) + linear;
    const Wire inverse = reciprocal_of_twice((excess + kOne) / 2);
    const Wire of_mantissa = times(halved(numerator, 6), inverse);
    return (times(quarters * (1 << 23), kOfTwo) + of_mantissa) * 2;
  }

  OnnxWriter& graph_;
  const Layer& layer_;
  Wire depths_;
};

}  // namespace

Wire write_softmax(const Layer& layer, const Wire& input) {
  SoftmaxWriter writer(layer, input);
  if (layer.is(ops::log_softmax)) return writer.as_logarithm();
  return layer.is(ops::softmax) ? writer.in_fixed_point() : writer.in_float();
}

}  // namespace goldvec::exporting
