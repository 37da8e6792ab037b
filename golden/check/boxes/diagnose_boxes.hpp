#pragma once

#include "goldvec/golden/check/boxes/scene.hpp"
#include "goldvec/golden/check/report.hpp"

namespace goldvec {

/// The results of the three steps `decoding`, `nms` and `unletterboxing`. `file` says how finely the boxes are printed.
std::vector<LayerResult> diagnose_boxes(std::span<const Scene> scenes, const NetworkInfo& network, const BoxFile& file,
                                        const DecodeOptions& options);

}  // namespace goldvec
