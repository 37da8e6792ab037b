#pragma once

#include "goldvec/sim/export/onnx_graph.hpp"
#include "goldvec/sim/graph/model.hpp"

namespace goldvec::exporting {

inline Int64s planar_dims(Shape shape) { return {-1, shape.channels, shape.height, shape.width}; }

/// Adds the nodes that compute a layer's integers from those of its inputs.
Wire write_layer(OnnxWriter& graph, const Model& model, const Layer& layer, std::vector<Wire> inputs);

}  // namespace goldvec::exporting
