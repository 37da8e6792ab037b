#pragma once

#include "goldvec/sim/export/onnx_graph.hpp"
#include "goldvec/sim/graph/model.hpp"

namespace goldvec::exporting {

/// Adds the nodes of a softmax, softmax_float32 or log_softmax layer. The result is int64, and not yet saturated.
Wire write_softmax(const Layer& layer, const Wire& input);

}  // namespace goldvec::exporting
