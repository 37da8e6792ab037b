#pragma once

#include <optional>

#include "goldvec/sim/graph/model.hpp"

namespace goldvec {

inline constexpr std::string_view kHost = "host";

struct Mismatch {
  std::string case_name;
  Position position;  ///< the first in channel, row, column order
  int expected;
  int actual;
};

/// One layer, over all cases.
struct LayerResult {
  int layer = 0;
  std::string name;
  std::string op;
  std::string ran_on;  ///< a target's name or kHost; empty for a dump
  std::string note;    ///< why the target left a layer to the host
  std::string error;   ///< why the device's output could not be compared in full
  int64_t elements = 0;
  int64_t mismatches = 0;
  std::optional<Mismatch> first;

  bool passed() const { return mismatches == 0 && error.empty(); }
};

struct Report {
  std::string subject;  ///< what was checked
  std::string model;
  bool random_weights = false;
  int64_t cases = 0;
  std::vector<LayerResult> layers;

  bool passed() const { return !layers.empty() && std::all_of(layers.begin(), layers.end(), [](const LayerResult& layer) { return layer.passed(); }); }
};

}  // namespace goldvec
