#include "goldvec/sim/quantize/weights.hpp"

#include "goldvec/sim/quantize/filter_fit.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {

void quantize_convolution(const LayerQuantizer& quantizer, Layer& layer) {
  const int limit = (1 << (quantizer.weight_bits - 1)) - 1;
  const size_t filters = layer.shape.channels;
  const size_t per_group = filters / layer.groups;
  std::vector<std::optional<FilterFit>> fits(layer.groups);
  std::vector<double> least(filters);
  std::vector<double> noise(filters);
  parallel_for(fits.size(), [&](size_t group) {
    const FilterFit& fit = fits[group].emplace(quantizer.source, quantizer.index, quantizer.input(0),
                                               static_cast<int>(group), quantizer.frontier);
    for (size_t i = 0; i < per_group; ++i) least[group * per_group + i] = fit.largest(static_cast<int>(i)) / limit;
    std::fill_n(&noise[group * per_group], per_group, fit.rounding_noise());
  });
  Weights& weights = layer.weights;
  weights.scales = quantizer.fit_free_steps(least, noise, layer);
  weights.zero_points.assign(filters, 0);
  weights.values.resize(quantizer.source.weights.shape());
  std::vector<double> biases(filters);
  parallel_for(fits.size(), [&](size_t group) {
    const size_t first = group * per_group;
    fits[group]->round(std::span(weights.scales).subspan(first, per_group), limit, &weights.values(first, 0, 0, 0),
                       std::span(biases).subspan(first, per_group));
  });
  quantizer.set_biases(biases, weights.scales, layer);
}

}  // namespace goldvec
