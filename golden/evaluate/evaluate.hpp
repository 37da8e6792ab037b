#pragma once

#include "goldvec/golden/support/table.hpp"
#include "goldvec/sim/accuracy/predictions.hpp"

namespace goldvec {

struct EvaluateOptions {
  DecodeOptions decode = kEvaluationDecode;
  Shard shard{};
  fs::path save_detections{};          ///< as COCO results
  std::vector<fs::path> detections{};  ///< score these saved ones, and run nothing
};

/// Scores `model` on a data set, beside `real` if that is not null.
Rendering evaluate(const Model& model, const Network* real, const fs::path& dataset,
                   const EvaluateOptions& options = {});

}  // namespace goldvec
