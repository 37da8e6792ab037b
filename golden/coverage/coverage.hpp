#pragma once

#include "goldvec/golden/coverage/layer_cover.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

/// One LayerCover for each layer of a model.
class Cover {
 public:
  explicit Cover(const Model& model);

  void observe(const Case& item);
  LayerCover& layer(int index) { return *layers_[index - first_layer_]; }

 private:
  int first_layer_;
  std::vector<std::unique_ptr<LayerCover>> layers_;
};

/// What the file's cases reach and would catch, layer by layer.
std::vector<LayerCoverage> measure_coverage(const VectorFile& vectors);

}  // namespace goldvec
