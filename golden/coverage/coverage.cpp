#include "goldvec/golden/coverage/coverage.hpp"

#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {

Cover::Cover(const Model& model) : first_layer_(model.input_count()), layers_(model.size() - first_layer_) {
  parallel_for(layers_.size(),
               [&](size_t i) { layers_[i] = std::make_unique<LayerCover>(model, static_cast<int>(i) + first_layer_); });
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
  const Model& model = vectors.model();
  Cover cover(model);
  for_each_block(vectors, {0, vectors.case_count()},
                 [&](CaseRange block) { cover.observe(vectors.read_cases(block)); });
  std::vector<LayerCoverage> layers(model.size() - model.input_count());
  parallel_for(layers.size(), [&](size_t i) {
    LayerCover& layer = cover.layer(static_cast<int>(i) + model.input_count());
    layer.search_open_goals();
    layers[i] = layer.coverage();
  });
  return layers;
}

}  // namespace goldvec
