#include "goldvec/sim/quantize/weights.hpp"

#include <cmath>

namespace goldvec {

void quantize_convolution(const LayerQuantizer& quantizer, Layer& layer) {
  constexpr double kLargest = 127;
  const auto& trained = quantizer.source.weights;
  const size_t filters = trained.shape(0);
  const size_t channels = trained.shape(3);
  const size_t filter_size = trained.size() / filters;
  // Calls visit(index, weight times the scale of its input channel) for each weight of a filter.
  const auto for_each_folded = [&](size_t filter, auto visit) {
    const double* scales = &quantizer.input(0).scales[filter / (filters / layer.groups) * channels];
    for (size_t tap = filter * filter_size; tap < (filter + 1) * filter_size; tap += channels) {
      for (size_t c = 0; c < channels; ++c) visit(tap + c, trained.data()[tap + c] * scales[c]);
    }
  };
  std::vector<double> least(filters);
  for (size_t filter = 0; filter < filters; ++filter) {
    double largest = 0;
    for_each_folded(filter, [&](size_t, double weight) { largest = std::max(largest, std::abs(weight)); });
    least[filter] = largest / kLargest;
  }
  Weights& weights = layer.weights;
  weights.scales = quantizer.fit_free_steps(least, layer);
  weights.zero_points.assign(filters, 0);
  weights.values.resize(trained.shape());
  int8_t* values = weights.values.data();
  for (size_t filter = 0; filter < filters; ++filter) {
    const double inverse = 1 / weights.scales[filter];
    for_each_folded(filter,
                    [&](size_t i, double weight) { values[i] = static_cast<int8_t>(std::lrint(weight * inverse)); });
  }
}

}  // namespace goldvec
