#include "goldvec/sim/import/darknet/random_weights.hpp"

#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/image/synthetic.hpp"
#include "goldvec/sim/import/darknet/layers.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/random.hpp"

namespace goldvec::darknet {
namespace {

/// Gives each channel of `output` unit variance about its bias, and changes the filters to match.
void standardize(FloatLayer& layer, FloatTensor& output) {
  const size_t channels = layer.shape.channels;
  const size_t pixels = layer.shape.pixels();
  // Too few samples say nothing about a channel.
  if (pixels < 16) return;
  std::vector<double> sums(channels);
  std::vector<double> squares(channels);
  for_each_position(layer.shape, [&](Position at) {
    const double value = output(at.y, at.x, at.channel) - layer.bias[at.channel];
    sums[at.channel] += value;
    squares[at.channel] += value * value;
  });
  std::vector<float> gains(channels);
  const std::vector<float> wanted_mean = layer.bias;
  const size_t filter_size = layer.weights.size() / channels;
  for (size_t c = 0; c < channels; ++c) {
    const double mean = sums[c] / static_cast<double>(pixels);
    gains[c] =
        static_cast<float>(1 / std::sqrt(std::max(squares[c] / static_cast<double>(pixels) - mean * mean, 1e-4)));
    layer.bias[c] -= static_cast<float>(mean) * gains[c];
    for (float& weight : elements(layer.weights).subspan(c * filter_size, filter_size)) weight *= gains[c];
  }
  for_each_position(layer.shape, [&](Position at) {
    float& value = output(at.y, at.x, at.channel);
    value = (value - wanted_mean[at.channel]) * gains[at.channel] + layer.bias[at.channel];
  });
}

}  // namespace

void randomize_weights(uint64_t seed, Network& network) {
  parallel_for(network.layers.size(), [&](size_t i) {
    FloatLayer& layer = network.layers[i];
    if (!layer.is(ops::conv)) return;
    Random random(seed, i);
    layer.weights.resize(weight_shape(network, layer));
    const float deviation =
        std::sqrt(2.0F * static_cast<float>(layer.shape.channels) / static_cast<float>(layer.weights.size()));
    for (float& weight : elements(layer.weights)) weight = random.bell() * deviation;
    layer.bias.resize(layer.shape.channels);
    for (float& bias : layer.bias) bias = random.bell() / 4;
  });
  for (const Head& head : network.heads) {
    // Most cells of a trained detector see no object.
    std::vector<float>& bias = network.layers[head.layer].bias;
    for (size_t c = Head::kObjectness; head.kind == HeadKind::boxes && c < bias.size();
         c += Head::kBoxFields + head.classes)
      bias[c] = -3;
  }
  std::vector<FloatTensor> tensors;
  run_float(network, list_of(synthetic_input(network.only_input().shape, seed)), tensors,
            [&](int i, FloatTensor& output) {
              if (network.layers[i].is(ops::conv)) standardize(network.layers[i], output);
            });
}

}  // namespace goldvec::darknet
