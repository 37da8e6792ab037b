#include "goldvec/sim/quantize/quantize.hpp"

#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/quantize/clipping.hpp"
#include "goldvec/sim/quantize/layer_quantizer.hpp"
#include "goldvec/sim/quantize/outliers.hpp"
#include "goldvec/sim/quantize/sensitivity.hpp"
#include "goldvec/sim/quantize/split_tables.hpp"
#include "goldvec/sim/quantize/summing_layers.hpp"
#include "goldvec/sim/quantize/tables.hpp"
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

std::vector<bool> layers_that_may_saturate(const Arithmetic& arithmetic, std::span<const LayerWidths> widths) {
  std::vector<bool> result;
  for (const LayerWidths& own : widths)
    result.push_back(arithmetic.overflow != Overflow::wrap && own.output_bits < kRoomyBits);
  return result;
}

/// Empty if every narrow accumulator holds all that its layer can sum.
std::string note_on_accumulators(const Model& model, std::span<const LayerWidths> widths) {
  std::vector<std::string> tight;
  for (int i = 0; i < model.size(); ++i) {
    const Layer& layer = model.layers[i];
    if (widths[i].accumulator.bits == 0) continue;
    int needed = 0;
    const std::vector<Bound> bounds = accumulator_bounds(model, layer);
    for (int c = 0; c < layer.shape.channels; ++c) {
      const int64_t bias = layer.stage.first_bias(c);
      needed = std::max(needed, sum_of(bounds[c], {bias, bias}).signed_bits());
    }
    if (needed > widths[i].accumulator.bits) tight.push_back(fmt::format("{} ({} bits)", layer.name, needed));
  }
  if (tight.empty()) return "";
  return fmt::format("Some inputs could overflow the accumulator in {}. `goldvec analyze` shows whether yours do harm.",
                     some_of(tight));
}

Model quantize_layers(const Network& network, const Samples& samples, const Distributions& seen,
                      std::span<const LayerWidths> widths, const Arithmetic& arithmetic, bool fits_weights,
                      std::vector<std::string>* notes) {
  Model model;
  static_cast<NetworkInfo&>(model) = network;
  model.arithmetic = arithmetic.name;
  model.calibration = samples.description;
  model.source_files.insert(model.source_files.end(), samples.files.begin(), samples.files.end());
  model.layers.resize(network.size());
  for (int i = 0; i < network.size(); ++i) {
    static_cast<Node&>(model.layers[i]) = network.layers[i];
    model.layers[i].quantization.bits = widths[i].output_bits;
  }

  Scales scales(network, seen, samples.size(), arithmetic, widths);
  const std::vector<std::vector<double>> sensitivity = estimate_sensitivity(network, seen);
  for (int i = 0; i < model.input_count(); ++i) {
    scales.settle(i);
    model.layers[i].quantization = scales.of(i);
  }
  const auto frontier = fits_weights ? std::make_unique<Frontier>(network, model, samples) : nullptr;
  Progress progress("quantizing layers", model.size() - model.input_count());
  std::vector<StandardStage> stages(model.size());
  for (int i = model.input_count(); i < model.size(); ++i) {
    Layer& layer = model.layers[i];
    if (frontier) frontier->begin(i);
    located("layer " + layer.name, [&] {
      if (layer.op->accumulates()) {
        quantize_sums({model, network.layers[i], i, seen[i], sensitivity[i], arithmetic, widths[i], scales,
                       frontier.get(), stages[i]},
                      layer);
        layer.stage = stages[i].steps();
        layer.accumulator = widths[i].accumulator;
        layer.accumulator.bits = 0;
      }
      scales.settle(i);
      layer.quantization = scales.of(i);
      fill_tables(model.layers[layer.inputs[0]].quantization, network.layers[i].activation, layer);
      validate_arithmetic(model, layer);
    });
    if (frontier) frontier->end(i);
    progress.step();
  }
  const std::string note = note_on_accumulators(model, widths);
  if (notes != nullptr && !note.empty()) notes->push_back(note);
  // Fitting ran under the default rules, so models that differ only in these have the same weights and constants.
  for (int i = 0; i < model.size(); ++i) {
    if (!model.layers[i].op->accumulates()) continue;
    stages[i].rounding = arithmetic.rounding;
    stages[i].overflow = arithmetic.overflow;
    stages[i].product = arithmetic.product;
    model.layers[i].stage = stages[i].steps();
    model.layers[i].accumulator = widths[i].accumulator;
  }
  validate(model);
  return model;
}

}  // namespace

Model quantize(const Network& network, const Samples& calibration, const QuantizeOptions& options,
               std::vector<std::string>* notes) {
  const Arithmetic& arithmetic = options.arithmetic;
  validate(arithmetic);
  require(network.size() > network.input_count(), "the network has no layers");
  const Samples samples =
      calibration.size() > 0 ? with_outliers_limited(network, calibration) : Samples::generated(network);
  if (notes != nullptr) notes->insert(notes->end(), samples.notes.begin(), samples.notes.end());
  const std::vector<LayerWidths> widths = choose_widths(network, options);
  Distributions seen = calibrate(network, samples, layers_that_may_saturate(arithmetic, widths));
  const bool fits_weights = options.method == Method::fitted && calibration.size() > 0;
  const std::vector<bool> splits = options.tables == Granularity::layer || calibration.size() == 0
                                       ? std::vector<bool>()
                                       : tables_worth_splitting(network, seen, samples.size(), arithmetic, widths);
  const int64_t count = std::ranges::count(splits, true);
  if (count == 0) return quantize_layers(network, samples, seen, widths, arithmetic, fits_weights, notes);
  if (notes != nullptr) {
    notes->push_back(
        fmt::format("The channels of {} differ too much to share one activation table, so a lookup layer follows each. "
                    "--tables layer keeps every table in its convolution.",
                    counted(count, "layer")));
  }
  const Network split = with_tables_split(network, splits);
  std::vector<LayerWidths> split_widths = with_entries_split(widths, splits);
  for (int i = 0; i < split.size(); ++i) {
    if (is_split_table(split.layers[i])) split_widths[i].accumulator = {};
  }
  return quantize_layers(split, samples, with_entries_split(std::move(seen), splits), split_widths, arithmetic,
                         fits_weights, notes);
}

}  // namespace goldvec
