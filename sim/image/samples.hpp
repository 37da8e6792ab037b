#pragma once

#include <functional>

#include "goldvec/sim/graph/graph.hpp"
#include "goldvec/sim/image/image.hpp"

namespace goldvec {

/// One input: a picture, or real values that already have the network's shape.
struct Sample {
  Image pixels{};
  FloatTensor values{};

  /// The network's input, before quantization.
  FloatTensor fitted(Shape input, Resize mode) const;
};

/// Part `index` of `count`, from 0. Every part takes each count-th item, so parts are even.
struct Shard {
  size_t index = 0;
  size_t count = 1;

  /// "i/n"
  static Shard parse(std::string_view text);
  /// The numbers of this part's items.
  std::vector<size_t> pick(size_t total) const;
};

/// Inputs that are loaded on demand, so that they need not fit in memory together. Any thread may load them.
struct Samples {
  /// Paths, or made-up names for what comes from no file.
  std::vector<fs::path> sources;
  std::function<Sample(size_t)> load;
  std::string description;

  size_t size() const { return sources.size(); }

  /// Pictures, and folders of them.
  static Samples pictures(std::span<const fs::path> paths);
  /// Stand-ins for when there are no real pictures.
  static Samples generated(Shape shape);
};

}  // namespace goldvec
