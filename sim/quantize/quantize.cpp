#include "goldvec/sim/quantize/quantize.hpp"

#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/quantize/layer_quantizer.hpp"
#include "goldvec/sim/quantize/outliers.hpp"
#include "goldvec/sim/quantize/sensitivity.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

void validate(const Arithmetic& arithmetic) {
  require(arithmetic.multiplier_bits >= 0 && arithmetic.multiplier_bits <= 31, "a multiplier has 0 to 31 bits");
  require(arithmetic.product != Product::float32 || arithmetic.multiplier_bits <= kFloatBits,
          "a float32 multiplier has at most {} bits", kFloatBits);
  require(arithmetic.leaky_slope.value_or(0) >= 0 && arithmetic.leaky_slope.value_or(0) <= 1,
          "the leaky slope must lie in 0..1");
  require(arithmetic.bias_place == Place::before || arithmetic.activation_place != Place::before,
          "the activation cannot come before the shift when the bias comes after it");
}

std::vector<int> bits_by_layer(const Model& model, std::span<const std::string> settings) {
  std::vector<int> bits(model.size(), 8);
  for (const std::string_view setting : settings) {
    const size_t equals = setting.find('=');
    const int value = parse_number<int>(setting.substr(equals + 1));
    require(value >= 4 && value <= 8, "weights have 4 to 8 bits, not {}", value);
    if (equals == std::string_view::npos) {
      bits.assign(bits.size(), value);
      continue;
    }
    const int layer = model.find_layer(setting.substr(0, equals));
    require(model.layers[layer].is(ops::conv), "{} has no weights", model.layers[layer].name);
    bits[layer] = value;
  }
  return bits;
}

}  // namespace

Model quantize(const Network& network, const Samples& calibration, const QuantizeOptions& options,
               std::vector<std::string>* notes) {
  const Arithmetic& arithmetic = options.arithmetic;
  validate(arithmetic);
  require(network.size() > 1, "the network has no layers");
  const Samples samples =
      calibration.size() > 0 ? with_outliers_limited(network, calibration) : Samples::generated(network.input().shape);
  if (notes != nullptr) notes->insert(notes->end(), samples.notes.begin(), samples.notes.end());
  Model model;
  static_cast<NetworkInfo&>(model) = network;
  model.arithmetic = arithmetic.name;
  model.calibration = samples.description;
  model.source_files.insert(model.source_files.end(), samples.files.begin(), samples.files.end());
  model.layers.resize(network.size());
  for (int i = 0; i < network.size(); ++i) static_cast<Node&>(model.layers[i]) = network.layers[i];
  const std::vector<int> weight_bits = bits_by_layer(model, options.weight_bits);

  const Distributions seen = calibrate(network, samples, arithmetic.overflow != Overflow::wrap);
  Scales scales(network, seen, samples.size(), arithmetic);
  const std::vector<std::vector<double>> sensitivity = estimate_sensitivity(network, seen);
  scales.settle(0);
  model.layers[0].quantization = scales.of(0);
  const auto frontier = options.method == Method::fitted && calibration.size() > 0
                            ? std::make_unique<Frontier>(network, model, samples)
                            : nullptr;
  Progress progress("quantizing layers", model.size() - 1);
  for (int i = 1; i < model.size(); ++i) {
    Layer& layer = model.layers[i];
    if (frontier) frontier->begin(i);
    located("layer " + layer.name, [&] {
      if (layer.op->accumulates())
        layer.op->quantize(
            {model, network.layers[i], i, seen[i], sensitivity[i], arithmetic, weight_bits[i], scales, frontier.get()},
            layer);
      scales.settle(i);
      layer.quantization = scales.of(i);
      validate_arithmetic(model, layer);
    });
    if (frontier) frontier->end(i);
    progress.step();
  }
  // Fitting ran under the default rules, so models that differ only in these have the same weights and constants.
  for (Layer& layer : model.layers) {
    layer.stage.rounding = arithmetic.rounding;
    layer.stage.overflow = arithmetic.overflow;
    layer.stage.product = arithmetic.product;
  }
  validate(model);
  return model;
}

}  // namespace goldvec
