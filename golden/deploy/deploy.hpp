#pragma once

#include "goldvec/golden/report/table.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

/// Writes the schedule, the packed parameters, the accelerator's sources and scripts, and the driver under `folder`.
Rendering deploy_pynq(const Model& model, const fs::path& folder);

}  // namespace goldvec
