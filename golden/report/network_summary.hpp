#pragma once

#include "goldvec/golden/report/summaries.hpp"

namespace goldvec {

/// The layers and heads that a cfg, ONNX or TFLite file imports as; or one `layer` of a quantized file.
Rendering inspect_network(const fs::path& path, std::optional<int> size, const std::string& layer);

}  // namespace goldvec
