#pragma once

#include <optional>

#include "goldvec/sim/decode/decode.hpp"
#include "goldvec/sim/image/image.hpp"
#include "goldvec/sim/image/samples.hpp"

namespace goldvec {

/// What a case is, without its tensors.
struct CaseInfo {
  std::string name;    ///< unique in its file, and safe as a folder name
  std::string source;  ///< the input's file name, or what a directed case aims at
  /// A directed case holds one layer's inputs and output, and checks nothing else.
  std::optional<int> only_layer{};

  bool checks(int layer) const { return only_layer.value_or(layer) == layer; }
};

/// Cases that follow one another in a vector file.
struct CaseRange {
  size_t first = 0;
  size_t count = 1;

  bool operator==(const CaseRange&) const = default;
  size_t end() const { return first + count; }
  bool holds(size_t index) const { return index >= first && index < end(); }
};

/// How the events of one file are stored together, as one array a layer. Each event is still a case with a name.
struct Stack {
  std::string event_prefix;  ///< an event's name is this, and then its number in at least five digits
  size_t first_number = 0;
  size_t number_step = 1;  ///< more than 1 in a shard
  size_t block = 1;        ///< the events that are read and checked together

  std::string event_name(size_t event) const {
    return fmt::format("{}{:05}", event_prefix, first_number + event * number_step);
  }
  /// The place among `count` events of the one with that name.
  std::optional<size_t> event_named(std::string_view name, size_t count) const;
};

/// One group of a vector file: a lone case, or a stack.
struct CaseGroup : CaseInfo {
  CaseRange cases{};
  std::optional<Stack> stack{};
};

/// One stimulus and its expected results; or several events of a stack, one below another in each tensor.
struct Case : CaseInfo {
  size_t count = 1;
  Image pixels;                      ///< empty unless the input was a picture
  Activations tensors;               ///< one per layer; empty where the case has none
  std::vector<Tensor> accumulators;  ///< the same, or none at all
  std::vector<Detection> detections;
  std::vector<int32_t> detection_counts;  ///< in a stack of pictures: how many of those each event has

  /// The tensors and the picture of one of its events.
  Case event(const Model& model, size_t index) const;
};

/// `wanted`, changed as little as makes it a portable folder name.
std::string safe_case_name(std::string_view wanted);

/// Names for cases made from `files`: their stems, numbered where they would collide.
std::vector<std::string> case_names_for(std::span<const fs::path> files);

/// A group for each set, with no two groups or events named alike. Their cases are numbered as the sets number them.
std::vector<CaseGroup> groups_for(const Samples& samples, const Model& model);

}  // namespace goldvec
