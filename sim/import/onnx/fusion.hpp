#pragma once

#include "goldvec/sim/import/foreign_graph.hpp"

namespace goldvec::importing {

/// ONNX Runtime has integer kernels for some operators, and uses one only where the operator stands directly between
/// quantizers. This gives the file's number of each node that has such a kernel or that sums, but that runs in float32.
/// What depends on types and scales is left to the runtime.
std::set<size_t> unfused_nodes(const ForeignGraph& graph);

}  // namespace goldvec::importing
