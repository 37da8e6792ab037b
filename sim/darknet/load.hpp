#pragma once

#include <optional>

#include "goldvec/sim/darknet/weights_file.hpp"
#include "goldvec/sim/graph/model.hpp"

namespace goldvec::darknet {

struct Source {
  std::string network;                    ///< a cfg file or a built-in name
  fs::path weights{};                     ///< if empty, the `.weights` file beside the cfg
  std::optional<uint64_t> random_seed{};  ///< in place of weights
  fs::path names{};                       ///< if empty, the `.names` file beside the cfg, where there is one
  std::optional<int> size{};
  Resize resize = Resize::letterbox;
  BatchNorm batch_norm = BatchNorm::training;

  fs::path weights_path() const { return weights.empty() ? fs::path(network).replace_extension("weights") : weights; }
  fs::path names_path() const { return names.empty() ? fs::path(network).replace_extension("names") : names; }
};

Network load(const Source& source);

/// At the size and with the resizing of a model that was made from it.
Network load_like(const Model& model, Source source);

}  // namespace goldvec::darknet
