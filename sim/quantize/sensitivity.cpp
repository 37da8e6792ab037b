#include "goldvec/sim/quantize/sensitivity.hpp"

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

double mean_squared_slope(const FloatLayer& layer, const Distribution& channel) {
  const auto at = [&](double x) { return activate(layer.activation, layer.leaky_slope, x); };
  double mean = 0;
  for (const auto& [x, share] : channel.shares()) mean += share * std::pow((at(x + 1e-6) - at(x - 1e-6)) / 2e-6, 2);
  return mean;
}

/// For a layer without weights. Where channels mix, or differ in number, each input channel still gets a share.
void pass_back(const FloatLayer& layer, ChannelSource from, int channel, double passed,
               std::vector<std::vector<double>>& sensitivity) {
  for (int i = 0; i < std::ssize(layer.inputs); ++i) {
    if (from.input != i && from.input != ChannelSource::kEvery) continue;
    std::vector<double>& inputs = sensitivity[layer.inputs[i]];
    inputs[(from.channel == ChannelSource::kEvery ? channel : from.channel) % inputs.size()] += passed;
    if (layer.op->moves_values()) continue;
    for (size_t c = channel + layer.shape.channels; c < inputs.size(); c += layer.shape.channels) inputs[c] += passed;
  }
}

}  // namespace

std::vector<std::vector<double>> estimate_sensitivity(const Network& network, const Distributions& seen) {
  const std::vector<int> last_reader = network.last_readers();
  std::vector<std::vector<double>> sensitivity;
  for (int i = 0; i < network.size(); ++i)
    sensitivity.emplace_back(network.layers[i].shape.channels, last_reader[i] == network.size() ? 1 : 0);
  for (int i = network.size() - 1; !network.is_input(i); --i) {
    const FloatLayer& layer = network.layers[i];
    const std::vector<Shape> shapes = network.input_shapes(layer);
    for (int c = 0; c < layer.shape.channels; ++c) {
      double passed = sensitivity[i][c];
      if (layer.activation != Activation::linear) passed *= mean_squared_slope(layer, seen[i][c]);
      if (layer.is(ops::conv)) {
        const size_t channels = layer.weights.shape(3);
        double* inputs = &sensitivity[layer.inputs[0]][c / (layer.shape.channels / layer.groups) * channels];
        const float* weights = &layer.weights(c, 0, 0, 0);
        for (int tap = 0; tap < layer.window.taps(); ++tap, weights += channels) {
          for (size_t k = 0; k < channels; ++k) inputs[k] += passed * weights[k] * weights[k];
        }
      } else {
        const auto source_of = layer.op->moves_values() ? layer.op->channel_source : same_channel_of_each;
        pass_back(layer, source_of(layer, shapes, c), c, passed, sensitivity);
      }
    }
  }
  return sensitivity;
}

}  // namespace goldvec
