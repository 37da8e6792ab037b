#include "goldvec/sim/quantize/quantize.hpp"

#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/quantize/layer_quantizer.hpp"
#include "goldvec/sim/quantize/scales.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {

Model quantize(const Network& network, const CalibrationSet& calibration, const Arithmetic& arithmetic) {
  require(arithmetic.multiplier_bits >= 0 && arithmetic.multiplier_bits <= 31, "a multiplier has 0 to 31 bits");
  require(arithmetic.leaky_slope.value_or(0) >= 0 && arithmetic.leaky_slope.value_or(0) <= 1,
          "the leaky slope must lie in 0..1");
  require(arithmetic.bias_place == Place::before || arithmetic.activation_place != Place::before,
          "the activation cannot come before the shift when the bias comes after it");
  const Ranges ranges = calibrate(network, calibration);
  const std::vector<Quantization> scales = choose_scales(network, ranges, calibration.count, arithmetic);
  Model model;
  static_cast<NetworkInfo&>(model) = network;
  model.arithmetic = arithmetic.name;
  model.calibration = calibration.description;
  model.layers.resize(network.size());
  for (int i = 0; i < network.size(); ++i) {
    static_cast<Node&>(model.layers[i]) = network.layers[i];
    model.layers[i].quantization = scales[i];
  }
  parallel_for(model.layers.size(), [&](size_t i) {
    Layer& layer = model.layers[i];
    if (!layer.op->accumulates()) return;
    located("layer " + layer.name, [&] {
      layer.op->quantize({model, network.layers[i], ranges[i], arithmetic}, layer);
    });
  });
  validate(model);
  return model;
}

}  // namespace goldvec
