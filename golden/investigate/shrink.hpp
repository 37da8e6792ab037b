#pragma once

#include "goldvec/golden/check/report.hpp"
#include "goldvec/golden/support/table.hpp"
#include "goldvec/golden/targets/target.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

/// Cuts the first wrong layer of `report` down to a small vector file. Each cut is kept only if the fault still shows:
/// on `target` if that is not null, else in a replay of the named causes. With neither, it keeps the block around the
/// first mismatch and says that this is unconfirmed.
Rendering shrink(const VectorFile& vectors, const Report& report, const Target* target, const fs::path& output);

}  // namespace goldvec
