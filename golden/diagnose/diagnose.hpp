#pragma once

#include <functional>

#include "goldvec/golden/diagnose/evidence.hpp"

namespace goldvec {

/// Every cause that reproduces all of `failures` exactly; none if the mismatch is unexplained. Two faults at once are
/// offered only if no single one fits. Where several fit, `passes` is asked for cases that the device got right, and
/// causes that would have spoilt those are dropped.
std::vector<Cause> diagnose(const Model& model, const Layer& layer, std::span<const Evidence> failures,
                            const std::function<std::vector<Evidence>()>& passes = {});

/// The faults that only move bytes, which can explain a stream of any length.
std::vector<Cause> diagnose_stream(const Tensor& expected, std::span<const int8_t> stream, const Layout& layout);

/// Parts of the output that hold something other than this layer's results: unwritten, stale or dropped.
std::vector<Cause> diagnose_gaps(const Layer& layer, const Evidence& evidence);

}  // namespace goldvec
