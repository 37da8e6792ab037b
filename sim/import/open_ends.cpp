#include "goldvec/sim/import/open_ends.hpp"

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/quantize/scales.hpp"

namespace goldvec::importing {

Grid grid_reaching(double reach, int bits) {
  require(reach < 1e30, "its values have no bound");
  const NumberFormat format{bits};
  return {format,
          {static_cast<float>(power_of_two_above(std::max(reach, 1e-30) / static_cast<double>(format.highest())))}};
}

Network inputs_alone(const Model& model) {
  Network network{model, {}};
  for (const Layer& input : model.inputs()) static_cast<Node&>(network.layers.emplace_back()) = input;
  return network;
}

Grid input_grid(const Model& model, int input, const Samples& samples) {
  constexpr double kUsualReach = 127.0 / 16;
  const Network network = inputs_alone(model);
  double reach = 0;
  for (size_t i = 0; i < samples.size(); ++i) {
    for (const float value : samples.load(i)[input].fitted(network, input))
      reach = std::max<double>(reach, std::abs(value));
  }
  return grid_reaching(reach == 0 ? kUsualReach : reach);
}

Grid output_grid(const Model& model, const Sums& sums, const Samples& samples) {
  double reach = 0;
  const auto include = [&](size_t c, int64_t sum) { reach = std::max(reach, std::abs(sums.real(c, sum))); };
  Model whole = model;
  const StandardStage any_stage = StandardStage::identity(sums.layer.shape.channels, {});
  Layer& layer = whole.layers.emplace_back(complete_layer(sums, any_stage, {}));
  validate_arithmetic(whole, layer);
  whole.outputs = {whole.size() - 1};
  const int bits = sums.has_bytes_alone({}) ? 8 : kWideOpenBits;
  if (samples.size() == 0) {
    const std::vector<Bound> bounds = accumulator_bounds(whole, layer);
    for (size_t i = 0; i < 2 * bounds.size(); ++i) include(i / 2, i % 2 == 0 ? bounds[i / 2].low : bounds[i / 2].high);
    return grid_reaching(reach, bits);
  }
  const Engine engine(whole);
  for (size_t i = 0; i < samples.size(); ++i) {
    Activations tensors;
    for (const Sample& sample : samples.load(i))
      tensors.push_back(sample.quantized(whole, static_cast<int>(tensors.size())));
    engine.run_in_place(tensors, Keep::all_layers);
    const Tensor found = engine.layer(whole.size() - 1).run_sums(inputs_of(layer, tensors));
    for (size_t k = 0; k < found.size(); ++k) include(k % sums.gains.size(), found[k]);
  }
  return grid_reaching(reach, bits);
}

}  // namespace goldvec::importing
