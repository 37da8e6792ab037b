#pragma once

#include <functional>

#include "goldvec/sim/image/image.hpp"
#include "goldvec/sim/image/input_spec.hpp"

namespace goldvec {

/// One input: a picture, or something that already has the network's shape.
struct Sample {
  Image pixels{};
  FloatTensor values{};
  bool are_shades = false;  ///< the values stand for a picture, in 0..1
  Tensor bytes{};           ///< the model's own input
  float limit = INFINITY;   ///< on the magnitude of what the network gets

  /// The network's input, before quantization.
  FloatTensor fitted(const Network& network) const;
  FloatTensor fitted(const Model& model) const;
  Tensor quantized(const Model& model) const;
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
  /// Empty, or for each input its place in a file that holds several.
  std::vector<std::optional<size_t>> rows{};
  /// What was assumed in reading them, for the user to see.
  std::vector<std::string> notes{};
  /// The canonical paths of the files that they come from.
  std::vector<fs::path> files{};

  size_t size() const { return sources.size(); }

  /// Each one's source, with its row, if it has one, added to the stem.
  std::vector<fs::path> distinct_sources() const;

  /// Stand-ins for when there are no real pictures.
  static Samples generated(Shape shape);
};

}  // namespace goldvec
