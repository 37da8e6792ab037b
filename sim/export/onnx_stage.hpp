#pragma once

#include "goldvec/sim/export/onnx_graph.hpp"
#include "goldvec/sim/graph/model.hpp"

namespace goldvec::exporting {

/// Adds the nodes that turn a layer's exact sums into its outputs. Both are int64.
Wire write_stage(const Layer& layer, const Wire& sums);

/// The entry of `table` that the low bits of `index` choose.
Wire look_up(const IntegerArray& table, const Wire& index);

}  // namespace goldvec::exporting
