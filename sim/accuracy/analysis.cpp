#include "goldvec/sim/accuracy/analysis.hpp"

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/quantize/head_values.hpp"
#include "goldvec/sim/quantize/quantize.hpp"
#include "goldvec/sim/quantize/split_tables.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

struct Power {
  double signal = 0;
  double noise = 0;

  void add(const FloatTensor& real, const FloatTensor& rough) {
    for (size_t i = 0; i < real.size(); ++i) {
      signal += std::pow(real.data()[i], 2);
      noise += std::pow(real.data()[i] - rough.data()[i], 2);
    }
  }
  /// A head's error counts only where decoding would see it.
  void add(const Network& network, int layer, const FloatTensor& real, const FloatTensor& rough) {
    const auto limited = limited_to_decoded_range(network, layer, real);
    limited ? add(*limited, limited_to_decoded_range(network, layer, rough).value()) : add(real, rough);
  }
  double decibels() const {
    return noise == 0 ? std::numeric_limits<double>::infinity() : 10 * std::log10(signal / noise);
  }
};

struct Tally {
  Power cumulative, alone, outputs;
  int64_t clipped = 0;
  std::array<int64_t, 256> histogram{};
};

int64_t count_clipped(const FloatTensor& real, const Quantization& quantization) {
  const auto zero_point = static_cast<double>(quantization.zero_point);
  const double low = static_cast<double>(quantization.lowest()) - 0.5;
  const double high = static_cast<double>(quantization.highest()) + 0.5;
  const size_t channels = quantization.scales.size();
  int64_t count = 0;
  for (size_t first = 0; first < real.size(); first += channels) {
    for (size_t c = 0; c < channels; ++c) {
      const double value = real.data()[first + c] / quantization.scales[c] + zero_point;
      count += value < low || value > high ? 1 : 0;
    }
  }
  return count;
}

void count_values(const Tensor& tensor, const NumberFormat& format, std::span<int64_t> histogram) {
  const int dropped_bits = std::max(0, format.bits - 8);
  const int64_t first_bin = kept_range(Overflow::wrap, format).low >> dropped_bits;
  tensor.visit([&](auto values) {
    for (const int64_t value : values) ++histogram[(value >> dropped_bits) - first_bin];
  });
}

/// Runs on in float from a changed layer, and adds the effect on the network's outputs.
void add_effect(const Network& network, int changed, FloatTensor output, const std::vector<FloatTensor>& real,
                Power& power) {
  const std::vector<int> last_reader = network.last_readers();
  std::vector<FloatTensor> tensors(network.size());
  tensors[changed] = std::move(output);
  for (int i = network.input_count(); i < network.size(); ++i) {
    const FloatLayer& layer = network.layers[i];
    if (std::any_of(layer.inputs.begin(), layer.inputs.end(), [&](int source) { return tensors[source].size() > 0; })) {
      std::vector<const FloatTensor*> inputs;
      for (const int source : layer.inputs)
        inputs.push_back(tensors[source].size() > 0 ? &tensors[source] : &real[source]);
      run_before_activation(layer, inputs, tensors[i]);
      apply_activation(layer, tensors[i]);
    }
    if (last_reader[i] == network.size()) power.add(network, i, real[i], tensors[i].size() > 0 ? tensors[i] : real[i]);
  }
}

}  // namespace

Network matched_to(const Network& given, const Model& model) {
  Network network = split_like(given, model);
  const auto same = [](const Node& a, const Node& b) {
    return a.op == b.op && a.inputs == b.inputs && a.shape == b.shape && a.window == b.window;
  };
  require(std::equal(network.layers.begin(), network.layers.end(), model.layers.begin(), model.layers.end(), same),
          "the float network {} has other layers than the model {}", network.name, model.name);
  return network;
}

std::vector<LayerAnalysis> analyze(const Network& given, const Model& model, const Samples& samples) {
  const Network network = matched_to(given, model);
  require(samples.size() > 0, "there is no input to analyze");
  const Engine engine(model);
  std::vector<Tally> tallies(model.size() - model.input_count());
  std::vector<FloatTensor> real;
  Progress progress("analyzing", samples.size());
  for (size_t sample = 0; sample < samples.size(); ++sample, progress.step()) {
    run_float(network, samples.fitted(sample, model), real);
    Activations integers;
    for (int i = 0; i < model.input_count(); ++i) integers.push_back(quantize_input(real[i], model, i));
    engine.run_in_place(integers, Keep::all_layers);
    parallel_for(tallies.size(), [&](size_t slot) {
      const int i = static_cast<int>(slot) + model.input_count();
      const Layer& layer = model.layers[i];
      Tally& tally = tallies[slot];
      tally.cumulative.add(network, i, real[i], dequantize(integers[i], layer.quantization));
      const auto limited = limited_to_decoded_range(network, i, real[i]);
      tally.clipped += count_clipped(limited ? *limited : real[i], layer.quantization);
      count_values(integers[i], layer.quantization, tally.histogram);
      Activations rounded(model.size());
      for (const int source : layer.inputs)
        rounded[source] = quantize_input(real[source], model.layers[source].quantization);
      FloatTensor alone = dequantize(engine::run_layer(model, layer, inputs_of(layer, rounded)), layer.quantization);
      tally.alone.add(network, i, real[i], alone);
      add_effect(network, i, std::move(alone), real, tally.outputs);
    });
  }
  std::vector<LayerAnalysis> layers;
  for (const Tally& tally : tallies) {
    const Layer& layer = model.layers[layers.size() + model.input_count()];
    layers.push_back({layer.name, tally.cumulative.decibels(), tally.alone.decibels(), tally.outputs.decibels(),
                      static_cast<double>(tally.clipped) / static_cast<double>(layer.shape.size() * samples.size()),
                      tally.histogram});
  }
  return layers;
}

std::vector<Shortcut> price_shortcuts(const Network& network, const Samples& calibration,
                                      const QuantizeOptions& options, const Dataset& dataset,
                                      std::span<const std::string> four_bit_layers) {
  std::vector<Shortcut> rows{{"float", score(network, dataset, predict(network, dataset))}};
  const auto price = [&](std::string name, const Model& model) {
    rows.push_back({std::move(name), score(model, dataset, predict(model, dataset))});
  };
  const auto requantized = [&](const std::function<void(QuantizeOptions&)>& change) {
    QuantizeOptions changed = options;
    change(changed);
    return quantize(network, calibration, changed);
  };
  const Model base = quantize(network, calibration, options);
  price(base.layers.back().quantization.name(), base);
  Model truncating = base;
  for (Layer& layer : truncating.layers) set_rounding(layer.stage, Rounding::floor);
  validate(truncating);
  price("floor rounding", truncating);
  price("shift only", requantized([](QuantizeOptions& o) { o.arithmetic = find_row(kArithmetics, "shift"); }));
  price("leaky slope 1/8", requantized([](QuantizeOptions& o) { o.arithmetic.leaky_slope = 0.125; }));
  Model refitted = base;
  refitted.resize = opposite(base.resize);
  price(fmt::format("{} for {}", name_of(refitted.resize), name_of(base.resize)), refitted);
  std::vector<std::string> narrow(four_bit_layers.begin(), four_bit_layers.end());
  const std::vector<int> last_reader = base.last_readers();
  for (int i = base.input_count(); four_bit_layers.empty() && i < base.size(); ++i) {
    if (base.layers[i].is(ops::conv) && !base.is_input(base.layers[i].inputs[0]) && last_reader[i] < base.size())
      narrow.push_back(base.layers[i].name);
  }
  price("4-bit weights in " + counted(std::ssize(narrow), "layer"), requantized([&](QuantizeOptions& o) {
          for (const std::string& layer : narrow) o.weight_bits.push_back(layer + "=4");
        }));
  return rows;
}

}  // namespace goldvec
