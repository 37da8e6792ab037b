// The checks and proofs that graph/model.hpp declares.

#include <set>

#include "goldvec/sim/graph/operator.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

void validate_geometry(const Model& model, int index) {
  const Layer& layer = model.layers[index];
  // Names become file names and identifiers in exports.
  const bool plain = layer.name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") ==
                     std::string::npos;
  require(plain && !layer.name.empty(), "a name may hold only letters, digits and '_'");
  require(layer.is(ops::input) == model.is_input(index), "the inputs must come before every other layer");
  for (const int source : layer.inputs)
    require(source >= 0 && source < index, "input {} is not an earlier layer", source);
  const Shape shape = infer_shape(layer, model.input_shapes(layer));
  require(shape == layer.shape, "the shape is {}, but the inputs give {}", layer.shape.text(), shape.text());
  validate(layer.quantization.format());
}

void validate_ends(const Model& model) {
  for (int i = 0; i < model.input_count(); ++i) validate(model.intakes[i], model.layers[i].shape.channels);
  const std::vector<int>& outputs = model.outputs;
  const bool are_in_order = std::adjacent_find(outputs.begin(), outputs.end(), std::greater_equal{}) == outputs.end();
  require(!outputs.empty() && are_in_order && !model.is_input(outputs.front()) && outputs.back() < model.size(),
          "the outputs must be layers, in running order");
  for (const Head& head : model.heads) {
    for (const int layer : head.layers())
      require(model.is_output(layer), "a head reads layer {}, which is no output", layer);
    validate(head, model.shapes_of(head.layers()));
    require(head.kind == model.heads[0].kind && head.classes == model.heads[0].classes,
            "the heads differ in kind or in classes");
  }
}

/// The range of a channel's sum once each of its products is shifted.
Bound shifted_bound(const Accumulator& accumulator, Bound exact, int64_t products) {
  if (accumulator.product_shift == 0) return exact;
  // Each product moves by less than one step as it is rounded.
  return {(exact.low >> accumulator.product_shift) - products, (exact.high >> accumulator.product_shift) + products};
}

/// The range of a channel's sum in a register that starts at `start`.
Bound register_bound(const Accumulator& accumulator, Bound sum, int64_t start) {
  const Bound unlimited{checked_add(sum.low, start), checked_add(sum.high, start)};
  // Every range of products includes 0, so every partial sum lies within the bound too.
  const Bound kept = kept_range(accumulator.overflow, {accumulator.bits});
  if (kept.holds(unlimited) && kept.holds(sum)) return sum;
  const int64_t minus_start = checked_multiply(start, -1);
  return {checked_add(kept.low, minus_start), checked_add(kept.high, minus_start)};
}

void prove_sums(const Model& model, Layer& layer) {
  validate(layer.accumulator);
  if (const auto* bias = layer.stage.find<steps::Bias>()) {
    require(std::ssize(bias->values) == layer.shape.channels, "there are {} biases for {} channels",
            bias->values.size(), layer.shape.channels);
  }
  const std::vector<Bound> sums = accumulator_bounds(model, layer);
  const StageProof proof = prove(layer.stage, sums);
  require(layer.quantization.range().holds(proof.output),
          "its output stage can give {}..{}, but its output is {}; end the stage with a step that narrows",
          proof.output.low, proof.output.high, layer.quantization.name());
  layer.proven = {1, proof.widest_bits};
  for (const Bound bound : sums) layer.proven.sum_bits = std::max(layer.proven.sum_bits, bound.signed_bits());
}

}  // namespace

std::vector<Bound> accumulator_bounds(const Model& model, const Layer& layer) {
  if (!layer.op->accumulates()) return {};
  const std::vector<Shape> shapes = model.input_shapes(layer);
  std::vector<Bound> bounds = layer.op->bounds(layer, shapes, model.input_formats(layer));
  const Accumulator& accumulator = layer.accumulator;
  if (accumulator.is_exact()) return bounds;

  const int64_t products = layer.op->macs_per_element != nullptr ? layer.op->macs_per_element(layer, shapes)
                                                                 : layer.window.taps() * std::ssize(shapes);
  for (int c = 0; c < layer.shape.channels; ++c) {
    bounds[c] = shifted_bound(accumulator, bounds[c], products);
    const int64_t start = accumulator.starts_at_bias ? layer.stage.first_bias(c) : 0;
    if (accumulator.bits != 0) bounds[c] = register_bound(accumulator, bounds[c], start);
  }
  return bounds;
}

void validate_arithmetic(const Model& model, Layer& layer) {
  const Quantization& own = layer.quantization;
  validate(own.format());
  require(std::ssize(own.scales) == layer.shape.channels, "{} scales for {} channels", own.scales.size(),
          layer.shape.channels);
  for (const double scale : own.scales)
    require(std::isnormal(scale) && scale > 0, "scale {} is not a positive number", scale);
  const std::vector<NumberFormat> formats = model.input_formats(layer);
  if (layer.op->check != nullptr) layer.op->check(layer, model.input_shapes(layer), formats);
  if (layer.op->accumulates()) return prove_sums(model, layer);
  require(layer.stage.steps.empty() && layer.accumulator.is_exact(), "{} has no sums, and so no output stage",
          layer.op->name);
  if (!layer.op->moves_values()) return;
  for (const NumberFormat& source : formats) {
    const bool fits = source.storage() == own.storage() && own.range().holds(source.range());
    require(fits && source.zero_point == own.zero_point,
            "{} moves values, so its inputs need its own format: {} with zero point {}", layer.op->name, own.name(),
            own.zero_point);
  }
}

void validate(Model& model) {
  require(model.input_count() > 0 && model.size() > model.input_count() && model.layers.size() <= kMaxLayers,
          "a model needs an input and 1 to {} layers", kMaxLayers);
  const auto place = [&](size_t i) { return "layer " + printable(model.layers[i].name); };
  std::set<std::string> used;
  int64_t total = 0;
  for (int i = 0; i < model.size(); ++i) {
    located(place(i), [&] { validate_geometry(model, i); });
    require(used.insert(lower(model.layers[i].name)).second, "two layers are named {}", model.layers[i].name);
    total += static_cast<int64_t>(model.layers[i].shape.size());
  }
  require(total <= kMaxNetworkElements, "the layers hold {} elements, over the limit of {}", total,
          kMaxNetworkElements);
  parallel_for(model.layers.size(),
               [&](size_t i) { located(place(i), [&] { validate_arithmetic(model, model.layers[i]); }); });
  validate_ends(model);
}

}  // namespace goldvec
