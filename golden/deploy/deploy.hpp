#pragma once

#include "goldvec/golden/support/table.hpp"
#include "goldvec/hw/compiler/versal/design.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

/// Writes the schedule, the packed parameters, the accelerator's sources and scripts, and the driver under `folder`.
Rendering deploy_pynq(const Model& model, const fs::path& folder);

/// Writes an ADF project for a dense model. Its inputs are the cases of `vectors`, or random if there are none.
Rendering deploy_versal(const Model& model, const VectorFile* vectors, const versal::DesignOptions& options,
                        const fs::path& folder);

}  // namespace goldvec
