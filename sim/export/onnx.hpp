#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec {

/// Writes standard ONNX operators that compute the model's integers from those of its inputs. Tensors are NCHW, with
/// any batch, and each layer's output has the layer's name.
void save_onnx(const fs::path& path, const Model& model);

}  // namespace goldvec
