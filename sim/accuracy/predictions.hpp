#pragma once

#include <map>

#include "goldvec/sim/accuracy/dataset.hpp"
#include "goldvec/sim/decode/decode.hpp"
#include "goldvec/sim/graph/network.hpp"
#include "goldvec/sim/image/samples.hpp"

namespace goldvec {

/// A detection in a data set's terms.
struct Prediction {
  static constexpr int kNoCategory = -1;

  int category;
  double score;
  Rectangle box;
};

/// By index of picture. A picture that has no entry was not run, and is not scored.
using Predictions = std::map<size_t, std::vector<Prediction>>;

/// Detections are scored down to the threshold that Darknet validates with.
inline constexpr DecodeOptions kEvaluationDecode{.threshold = 0.005};

Predictions predict(const Model& model, const Dataset& dataset, const DecodeOptions& options = kEvaluationDecode,
                    Shard shard = {});
Predictions predict(const Network& network, const Dataset& dataset, const DecodeOptions& options = kEvaluationDecode,
                    Shard shard = {});

/// Picture id, left, top, width, height, score and category id, as pycocotools takes them.
using ResultRow = std::array<double, 7>;

std::vector<ResultRow> to_result_rows(const Dataset& dataset, const Predictions& predictions);
/// They are taken to cover the whole data set.
Predictions from_result_rows(const Dataset& dataset, std::span<const ResultRow> rows);

/// COCO's result format, in which a shard's detections also say which shard they are from. Reading joins the files of
/// several shards, and rejects a set that lacks one.
void write_predictions(const fs::path& path, const Dataset& dataset, const Predictions& predictions, Shard shard = {});
Predictions read_predictions(std::span<const fs::path> paths, const Dataset& dataset);

}  // namespace goldvec
