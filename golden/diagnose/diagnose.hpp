#pragma once

#include <functional>

#include "goldvec/golden/diagnose/evidence.hpp"
#include "goldvec/golden/faults/replay.hpp"

namespace goldvec {

/// All the cases of one layer.
struct Testimony {
  Shown part = Shown::outputs;
  std::vector<Evidence> failures;  ///< the first few, on which causes are sought
  /// The rest, passing or failing, which are loaded one at a time.
  size_t other_count = 0;
  std::function<Evidence(size_t)> other{};
};

/// Every cause that reproduces every case exactly; none if the mismatch is unexplained. Two faults at once are offered
/// only if no single one fits.
std::vector<Cause> diagnose(const Model& model, const Layer& layer, const Testimony& testimony);

/// The same for the faults that only move values, which can explain a stream of any length.
std::vector<Cause> diagnose_stream(const Model& model, const Layer& layer, const Testimony& testimony);

/// Parts of the output that hold something other than this layer's results: unwritten, stale or dropped. The
/// suspects keep references to both arguments.
std::vector<Suspect> suspect_gaps(const Layer& layer, const Evidence& evidence);

}  // namespace goldvec
