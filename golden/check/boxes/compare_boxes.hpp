#pragma once

#include "goldvec/golden/check/report.hpp"
#include "goldvec/vectors/exchange/dump.hpp"

namespace goldvec {

/// Checks a board's boxes against those of the golden heads, and says which step after the network differs. Of the
/// dump's options, only the case and `partial` apply.
Report compare_boxes(const VectorFile& vectors, const fs::path& boxes, const DumpOptions& options);

}  // namespace goldvec
