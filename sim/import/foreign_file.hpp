#pragma once

#include "goldvec/sim/import/load.hpp"

namespace goldvec::importing {

/// Reads an ONNX or TFLite file, with its heads and the class names that it holds.
Loaded import_file(const NetworkSource& source, const std::optional<Arithmetic>& arithmetic,
                   const Calibration& calibration);

}  // namespace goldvec::importing
