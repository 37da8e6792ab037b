#pragma once

#include <optional>

#include "goldvec/sim/decode/decode.hpp"
#include "goldvec/sim/image/image.hpp"

namespace goldvec {

/// What a case is, without its tensors.
struct CaseInfo {
  std::string name;    ///< unique in its file, and safe as a folder name
  std::string source;  ///< the input's file name, or what a directed case aims at
  /// A directed case holds one layer's inputs and output, and checks nothing else.
  std::optional<int> only_layer{};

  bool checks(int layer) const { return only_layer.value_or(layer) == layer; }
};

/// One stimulus and its expected results.
struct Case : CaseInfo {
  Image pixels;                            ///< empty unless the input was a picture
  Activations tensors;                     ///< one per layer; empty where the case has none
  std::vector<Accumulators> accumulators;  ///< the same, or none at all
  std::vector<Detection> detections;
};

/// `wanted`, changed as little as makes it a portable folder name.
std::string safe_case_name(std::string_view wanted);

/// Names for cases made from `files`: their stems, numbered where they would collide.
std::vector<std::string> case_names_for(std::span<const fs::path> files);

}  // namespace goldvec
