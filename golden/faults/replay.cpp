#include "goldvec/golden/faults/replay.hpp"

#include <atomic>

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {

Replay::Replay(const Model& model, const Layer& layer, const Inputs& inputs, const Image& pixels)
    : model_(model), layer_(layer), inputs_(inputs) {
  const bool is_input = layer.is(ops::input);
  stimulus_.operands = is_input ? std::vector{Operand{inputs[0], layer.shape, layer.quantization}}
                                : reference::operands(model, layer, inputs);
  if (pixels.size() > 0 && (is_input || layer.inputs[0] == 0)) {
    const Resize other = model.resize == Resize::letterbox ? Resize::stretch : Resize::letterbox;
    resized_otherwise_ = quantize_input(fit_image(pixels, model, other), model);
    stimulus_.resized_otherwise = &resized_otherwise_;
  }
}

const Accumulators& Replay::sums(const SumRule& rule) {
  if (rule != SumRule{}) {
    if (!last_sums_ || last_sums_->first != rule) last_sums_.emplace(rule, FaultySums(layer_, stimulus_, rule).all());
    return last_sums_->second;
  }
  if (right_sums_.size() == 0)
    right_sums_ = layer_.op->accumulates() ? engine::accumulate(model_, layer_, inputs_)
                                           : FaultySums(layer_, stimulus_, rule).all();
  return right_sums_;
}

int32_t Replay::sampled_sum(const SumRule& rule, size_t index) {
  if (rule == SumRule{} && layer_.op->accumulates()) return sums().flat(index);
  if (sampled_.rule != rule) sampled_ = {rule};
  for (const auto& [known, value] : sampled_.samples) {
    if (known == index) return value;
  }
  return sampled_.samples.emplace_back(index, FaultySums(layer_, stimulus_, rule).at(layer_.shape.position(index)))
      .second;
}

int32_t Replay::held_sum(const StageRule& rule, size_t index, int32_t sum) const {
  if (rule.sum_bits == 0) return sum;
  const int64_t bias = rule.sum_includes_bias ? layer_.stage.bias[index % layer_.shape.channels] : 0;
  return static_cast<int32_t>(rule.narrowed(sum + bias) - bias);
}

int32_t Replay::sum_at(const Behaviour& behaviour, size_t index) {
  return held_sum(behaviour.stage, index, sampled_sum(behaviour.sums, index));
}

std::vector<size_t> Replay::differences(const Behaviour& behaviour, const Accumulators& other, size_t limit) {
  const Accumulators& values = sums(behaviour.sums);
  std::vector<size_t> found;
  for (size_t i = 0; i < other.size() && found.size() < limit; ++i) {
    if (held_sum(behaviour.stage, i, values.flat(i)) != other.flat(i)) found.push_back(i);
  }
  return found;
}

int8_t Replay::at(const Behaviour& behaviour, size_t index) {
  const Position position = layer_.shape.position(index);
  const int32_t sum = sampled_sum(behaviour.sums, index);
  return layer_.op->accumulates() ? FaultyStage(layer_.stage, position.channel, behaviour.stage)(sum).byte
                                  : behaviour.stage.with_stuck_bits(static_cast<int8_t>(sum));
}

std::vector<size_t> Replay::differences(const Behaviour& behaviour, const Tensor& other, size_t limit) {
  const int32_t* values = sums(behaviour.sums).data();
  const size_t channels = layer_.shape.channels;
  std::vector<FaultyStage> stages;
  for (int c = 0; layer_.op->accumulates() && c < layer_.shape.channels; ++c)
    stages.emplace_back(layer_.stage, c, behaviour.stage);
  const size_t run = round_up<size_t>(1 << 14, channels);
  std::vector<std::vector<size_t>> found(ceil_div(other.size(), run));
  // Runs start in order and always finish, so the first `limit` differences are the same with any number of threads.
  std::atomic<size_t> first_full = SIZE_MAX;
  parallel_for(found.size(), [&](size_t part) {
    const size_t end = std::min(other.size(), (part + 1) * run);
    for (size_t i = part * run, c = 0; i < end && part < first_full && found[part].size() < limit;
         ++i, c = c + 1 == channels ? 0 : c + 1) {
      const int8_t byte =
          stages.empty() ? behaviour.stage.with_stuck_bits(static_cast<int8_t>(values[i])) : stages[c](values[i]).byte;
      if (byte != other.data()[i]) found[part].push_back(i);
    }
    if (found[part].size() == limit && part < first_full) first_full = part;
  });
  std::vector<size_t> all;
  for (const auto& part : found) all.insert(all.end(), part.begin(), part.end());
  all.resize(std::min(all.size(), limit));
  return all;
}

}  // namespace goldvec
