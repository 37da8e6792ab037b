#include "goldvec/golden/faults/behaviour.hpp"

namespace goldvec {

OutputStage& Behaviour::edit_stage() {
  const auto copy = std::make_shared<OutputStage>(stage());
  edited_ = copy;
  return *copy;
}

int64_t Behaviour::held(int channel, int64_t sum) const {
  if (sum_register.bits == 0) return sum;
  const int64_t bias = sum_register.includes_bias ? stage().first_bias(channel) : 0;
  return wrapping_subtract(apply_overflow(wrapping_add(sum, bias), sum_register.overflow, {sum_register.bits}), bias);
}

Bound Behaviour::held_sums(int channel) const {
  if (sum_register.bits == 0) return {INT64_MIN, INT64_MAX};
  const int64_t bias = sum_register.includes_bias ? stage().first_bias(channel) : 0;
  const Bound kept = kept_range(sum_register.overflow, {sum_register.bits});
  return {wrapping_subtract(kept.low, bias), wrapping_subtract(kept.high, bias)};
}

void Behaviour::outputs(std::span<int64_t> values) const {
  const int channels = layer_->shape.channels;
  for (size_t first = 0; sum_register.bits != 0 && first < values.size(); first += channels) {
    for (int c = 0; c < channels; ++c) values[first + c] = held(c, values[first + c]);
  }
  apply_stage(stage(), channels, values);
  for (int64_t& value : values) value = stored(value);
}

StageResult Behaviour::result(int channel, int64_t sum, size_t step_count) const {
  StageResult result{held(channel, sum), 0};
  const auto add_piece = [&](int64_t piece) {
    constexpr int64_t kMixer = 0x5851F42D4C957F2D;
    result.piece = wrapping_add(wrapping_multiply(result.piece, kMixer), piece);
  };
  if (sum_register.overflow == Overflow::wrap) add_piece(wrapping_subtract(sum, result.output));
  const auto apply = [&](const auto& step) {
    add_piece(step.piece(channel, result.output));
    result.output = step(channel, result.output);
  };
  const std::vector<steps::Step>& list = stage().steps;
  for (size_t i = 0; i < std::min(step_count, list.size()); ++i) std::visit(apply, list[i]);
  if (step_count < list.size()) return result;
  // Stuck bits and the output's own width may turn back at any value.
  const int64_t output = stored(result.output);
  add_piece(stuck_high != 0 || stuck_low != 0 ? result.output : wrapping_subtract(result.output, output));
  result.output = output;
  return result;
}

}  // namespace goldvec
