#pragma once

#include "goldvec/sim/import/darknet/layers.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec::darknet {

/// Darknet's code paths disagree on what batch norm divides by, which matters for nearly dead channels.
enum class BatchNorm {
  training,    ///< sqrt(variance + 1e-5): every GPU path, so what the weights were trained with
  darknet_cpu  ///< sqrt(variance) + 1e-6: the original Darknet on a CPU
};
constexpr auto names(BatchNorm) { return name_list("training", "darknet_cpu"); }

/// The floats that follow a weights file's header.
int64_t count_parameters(const Blueprint& blueprint);

/// Fills every convolution from a `.weights` file, folding batch norm into it.
void read_weights(const fs::path& path, BatchNorm batch_norm, Blueprint& blueprint);

}  // namespace goldvec::darknet
