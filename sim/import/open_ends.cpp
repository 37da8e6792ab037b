#include "goldvec/sim/import/open_ends.hpp"

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/quantize/scales.hpp"

namespace goldvec::importing {

Grid grid_reaching(double reach) {
  require(reach < 1e30, "its values have no bound");
  return {{static_cast<float>(power_of_two_above(std::max(reach, 1e-30) / 127))}};
}

Network input_alone(const Model& model) {
  Network network{model, {}};
  static_cast<Node&>(network.layers.emplace_back()) = model.input();
  return network;
}

Grid input_grid(const Model& model, const Samples& samples) {
  constexpr double kUsualReach = 127.0 / 16;
  const Network network = input_alone(model);
  double reach = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    for (const float value : samples.load(i).fitted(network)) reach = std::max<double>(reach, std::abs(value));
  }
  return grid_reaching(reach == 0 ? kUsualReach : reach);
}

Grid output_grid(const Model& model, const Sums& sums, const Samples& samples) {
  double reach = 0;
  const auto include = [&](size_t c, int64_t sum) {
    const double value = sums.gains[c] * (static_cast<double>(sum) + sums.biases[c]);
    reach = std::max(reach, std::abs(std::clamp<double>(value < 0 ? value * sums.slope : value, sums.low, sums.high)));
  };
  Model whole = model;
  whole.layers.push_back(
      complete_layer(sums, stage_for(std::vector<double>(sums.gains.size(), 1), kArithmetics[0]), {}));
  const Layer& layer = whole.layers.back();
  validate_arithmetic(whole, layer);
  if (samples.size() == 0) {
    const std::vector<Bound> bounds = accumulator_bounds(whole, layer);
    for (size_t i = 0; i < 2 * bounds.size(); ++i) include(i / 2, i % 2 == 0 ? bounds[i / 2].low : bounds[i / 2].high);
    return grid_reaching(reach);
  }
  const Engine engine(whole);
  for (size_t i = 0; i < samples.size(); ++i) {
    const Activations tensors = engine.run(samples.load(i).quantized(whole), Keep::all_layers);
    const Accumulators found = engine.accumulate(whole.size() - 1, inputs_of(layer, tensors));
    for (size_t k = 0; k < found.size(); ++k) include(k % sums.gains.size(), found.flat(k));
  }
  return grid_reaching(reach);
}

}  // namespace goldvec::importing
