#include "goldvec/sim/quantize/summing_layers.hpp"

#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/quantize/filter_fit.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

/// Makes symmetric weights, with the input's per-channel scales folded in.
void quantize_convolution(const LayerQuantizer& quantizer, Layer& layer) {
  const int limit = (1 << (quantizer.widths.weight_bits - 1)) - 1;
  // One step of the sum is this many steps of a product.
  const double coarseness = std::ldexp(1, quantizer.widths.accumulator.product_shift);
  const size_t filters = layer.shape.channels;
  const size_t per_group = filters / layer.groups;
  std::vector<std::optional<FilterFit>> fits(layer.groups);
  std::vector<double> least(filters);
  std::vector<double> noise(filters);
  parallel_for(fits.size(), [&](size_t group) {
    const FilterFit& fit = fits[group].emplace(quantizer.source, quantizer.index, quantizer.input(0),
                                               static_cast<int>(group), quantizer.frontier);
    for (size_t i = 0; i < per_group; ++i)
      least[group * per_group + i] = fit.largest(static_cast<int>(i)) / limit * coarseness;
    std::fill_n(&noise[group * per_group], per_group, fit.rounding_noise() / coarseness / coarseness);
  });
  Weights& weights = layer.edit<Weights>();
  weights.bits = quantizer.widths.weight_bits;
  weights.scales = quantizer.fit_free_steps(least, noise);
  weights.zero_points.assign(filters, 0);
  std::copy_n(quantizer.source.weights.shape().begin(), 4, weights.sides.begin());
  weights.resize(weights.sides);
  std::vector<double> product_steps = weights.scales;
  for (double& step : product_steps) step /= coarseness;
  std::vector<double> biases(filters);
  parallel_for(fits.size(), [&](size_t group) {
    const size_t first = group * per_group;
    fits[group]->round(std::span(product_steps).subspan(first, per_group), limit, weights.values,
                       first * weights.filter_size(), std::span(biases).subspan(first, per_group));
  });
  quantizer.set_biases(biases, weights.scales);
}

void quantize_avgpool(const LayerQuantizer& quantizer, Layer& layer) {
  std::vector<double> steps = quantizer.input(0).scales;
  for (double& step : steps) step /= layer.window.taps();
  quantizer.fit_fixed_steps(steps);
}

void quantize_add(const LayerQuantizer& quantizer, Layer& layer) {
  // Two 21-bit multipliers times bytes still fit a 32-bit sum.
  constexpr int kMultiplierBits = 21;
  const std::vector<double> outputs = quantizer.stage_scales();
  std::vector<double> ratios;
  for (const int input : {0, 1}) {
    for (size_t c = 0; c < outputs.size(); ++c) ratios.push_back(quantizer.input(input).scales[c] / outputs[c]);
  }
  const FixedPoint fixed = to_fixed_point(ratios, kMultiplierBits);
  layer.edit<InputMultipliers>().values = fixed.multipliers;
  std::vector<double> steps = outputs;
  for (double& step : steps) step = std::ldexp(step, -fixed.shift);
  quantizer.fit_fixed_steps(steps);
}

/// The first tensor of a matrix product has one scale, and the second may be repeated over the channels.
void quantize_product(const LayerQuantizer& quantizer, Layer& layer) {
  const std::vector<double>& first = quantizer.input(0).scales;
  const std::vector<double>& second = quantizer.input(1).scales;
  std::vector<double> steps(layer.shape.channels);
  for (size_t c = 0; c < steps.size(); ++c) steps[c] = first[c % first.size()] * second[c % second.size()];
  quantizer.fit_fixed_steps(steps);
}

void quantize_bilinear(const LayerQuantizer& quantizer, Layer& layer) {
  constexpr int kMostBits = 10;
  const RealBlends real = layer.get<RealBlends>();
  const int bits = std::min(to_fixed_point(real.shares, kMostBits + 1).shift, kMostBits);
  Blends& blends = layer.edit<Blends>() = {real.cells};
  // Each pair adds up to exactly 1, so that a flat picture stays flat.
  for (size_t pair = 0; pair < real.shares.size(); pair += 2) {
    // Beyond an edge, a pair names one cell twice, with shares that may lie outside 0..1.
    const bool is_one_cell = real.cells[pair] == real.cells[pair + 1];
    const int32_t second = is_one_cell ? 0 : to_int32(std::ldexp(real.shares[pair + 1], bits), "weight");
    blends.weights.insert(blends.weights.end(), {(1 << bits) - second, second});
  }
  std::vector<double> steps = quantizer.input(0).scales;
  for (double& step : steps) step = std::ldexp(step, -2 * bits);
  quantizer.fit_fixed_steps(steps);
}

}  // namespace

void quantize_sums(const LayerQuantizer& quantizer, Layer& layer) {
  if (layer.is(ops::conv)) return quantize_convolution(quantizer, layer);
  if (layer.is(ops::avgpool)) return quantize_avgpool(quantizer, layer);
  if (layer.is(ops::mul) || layer.is(ops::matmul)) return quantize_product(quantizer, layer);
  if (layer.is(ops::bilinear)) return quantize_bilinear(quantizer, layer);
  require(layer.is(ops::add), "the quantizer does not know {}", layer.op->name);
  quantize_add(quantizer, layer);
}

}  // namespace goldvec
