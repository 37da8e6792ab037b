#pragma once

#include "goldvec/sim/accuracy/predictions.hpp"

namespace goldvec {

/// In percent, by name. Detectors have map50, map, voc_ap and voc07_ap; classifiers have top1 and top5.
using Metrics = std::vector<std::pair<std::string_view, double>>;

struct CategoryScore {
  std::string name;
  int64_t objects;
  Metrics metrics;
};

struct Scores {
  int64_t pictures = 0;
  Metrics metrics{};
  /// Those that have objects and that the network knows.
  std::vector<CategoryScore> categories{};
};

Scores score(const NetworkInfo& network, const Dataset& dataset, const Predictions& predictions);

}  // namespace goldvec
