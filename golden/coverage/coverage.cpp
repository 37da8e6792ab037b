#include "goldvec/golden/coverage/coverage.hpp"

#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {

Cover::Cover(const Model& model) : layers_(model.size() - 1) {
  parallel_for(layers_.size(),
               [&](size_t i) { layers_[i] = std::make_unique<LayerCover>(model, static_cast<int>(i) + 1); });
}

void Cover::observe(const Case& item) {
  if (item.only_layer) {
    layer(*item.only_layer).observe(item);
    return;
  }
  parallel_for(layers_.size(), [&](size_t i) { layers_[i]->observe(item); });
}

std::vector<LayerCoverage> measure_coverage(const VectorFile& vectors) {
  vectors.require_cases();
  Cover cover(vectors.model());
  for (size_t i = 0; i < vectors.cases().size(); ++i) cover.observe(vectors.read_case(i));
  std::vector<LayerCoverage> layers(vectors.model().size() - 1);
  parallel_for(layers.size(), [&](size_t i) {
    LayerCover& layer = cover.layer(static_cast<int>(i) + 1);
    layer.search_open_goals();
    layers[i] = layer.coverage();
  });
  return layers;
}

}  // namespace goldvec
