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
  stimulus_.operands =
      is_input ? std::vector{Operand{inputs[0], layer.quantization}} : reference::operands(model, layer, inputs);
  if (pixels.size() > 0 && (is_input ? layer.name == model.layers[0].name : layer.inputs[0] == 0)) {
    const Resize other = opposite(model.resize);
    resized_otherwise_ = quantize_input(fit_image(pixels, model, 0, other), model);
    stimulus_.resized_otherwise = &resized_otherwise_;
  }
}

const Tensor& Replay::sums(const SumRule& rule) {
  if (rule != SumRule{}) {
    if (!last_sums_ || last_sums_->first != rule) last_sums_.emplace(rule, FaultySums(layer_, stimulus_, rule).all());
    return last_sums_->second;
  }
  if (right_sums_.empty())
    right_sums_ = layer_.op->accumulates() ? engine::accumulate(model_, layer_, inputs_)
                                           : FaultySums(layer_, stimulus_, rule).all();
  return right_sums_;
}

int64_t Replay::sampled_sum(const SumRule& rule, size_t index) {
  if (rule == SumRule{} && layer_.op->accumulates()) return sums()[index];
  if (sampled_.rule != rule) sampled_ = {rule};
  for (const auto& [known, value] : sampled_.samples) {
    if (known == index) return value;
  }
  return sampled_.samples.emplace_back(index, FaultySums(layer_, stimulus_, rule).at(layer_.shape.position(index)))
      .second;
}

int64_t Replay::at(const Behaviour& behaviour, size_t index, Shown part) {
  const int channel = layer_.shape.position(index).channel;
  const int64_t sum = sampled_sum(behaviour.sums, index);
  return part == Shown::sums ? behaviour.held(channel, sum) : behaviour.output(channel, sum);
}

std::vector<size_t> Replay::differences(const Behaviour& behaviour, const Tensor& other, size_t limit, Shown part) {
  const Tensor& all_sums = sums(behaviour.sums);
  const size_t channels = layer_.shape.channels;
  const size_t run = round_up<size_t>(1 << 11, channels);
  std::vector<std::vector<size_t>> found(ceil_div(other.size(), run));
  // Runs start in order and always finish, so the first `limit` differences are the same with any number of threads.
  std::atomic<size_t> first_full = SIZE_MAX;
  parallel_for(found.size(), [&](size_t slot) {
    if (slot > first_full) return;
    const size_t first = slot * run;
    std::vector<int64_t> values(std::min(run, other.size() - first));
    all_sums.read(first, values);
    if (part == Shown::outputs) behaviour.outputs(values);
    for (size_t i = 0; part == Shown::sums && i < values.size(); ++i)
      values[i] = behaviour.held(static_cast<int>(i % channels), values[i]);
    other.visit([&](auto given) {
      for (size_t i = 0; i < values.size() && found[slot].size() < limit; ++i) {
        if (values[i] != given[first + i]) found[slot].push_back(first + i);
      }
    });
    if (found[slot].size() == limit && slot < first_full) first_full = slot;
  });
  std::vector<size_t> all;
  for (const auto& indices : found) all.insert(all.end(), indices.begin(), indices.end());
  all.resize(std::min(all.size(), limit));
  return all;
}

}  // namespace goldvec
