#pragma once

#include <optional>

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/import/darknet/weights_file.hpp"

namespace goldvec::darknet {

struct Source {
  std::string network;                    ///< a cfg file or a built-in name
  fs::path weights{};                     ///< if empty, the `.weights` file beside the cfg
  std::optional<uint64_t> random_seed{};  ///< in place of weights
  fs::path names{};                       ///< if empty, the `.names` file beside the cfg, where there is one
  std::optional<int> size{};
  std::optional<Resize> resize{};  ///< letterbox, unless given or the network is an imported classifier
  BatchNorm batch_norm = BatchNorm::training;

  fs::path weights_path() const { return weights.empty() ? fs::path(network).replace_extension("weights") : weights; }
  fs::path names_path() const { return names.empty() ? fs::path(network).replace_extension("names") : names; }
};

Network load(const Source& source);

/// The class names for a network's heads, or none if there is no file of them.
std::vector<std::string> read_names(const Source& source, const NetworkInfo& network);

}  // namespace goldvec::darknet
