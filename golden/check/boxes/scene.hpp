// One picture's boxes, and the ways in which software turns a head's candidates into them.
#pragma once

#include "goldvec/golden/check/boxes/box_file.hpp"
#include "goldvec/sim/decode/nms.hpp"

namespace goldvec {

struct Scene {
  std::string name;
  Shape picture;
  Shape input;
  Placement place;
  /// Best first, in the network's pixels, from well under the threshold.
  std::vector<Detection> candidates{};
  std::vector<Box> reported{};
};

/// A way from the network's pixels to the picture's.
struct Unletterboxing {
  std::string_view id;  ///< empty if it is right
  std::string_view fix;
  /// The part of the network's input that it takes for the picture: left, top, width and height.
  std::array<double, 4> (*window)(const Scene& scene);
  bool clips = true;
  bool gives_fractions = false;  ///< of the picture, in place of its pixels

  Box apply(const Scene& scene, const Detection& candidate) const;
};

/// The right ones come first.
std::span<const Unletterboxing> unletterboxings();

/// A way to choose among the candidates.
struct Selection {
  double threshold;
  double overlap;
  bool joins_classes = false;     ///< a box suppresses those of other classes too
  bool keeps_best_class = false;  ///< each box is a candidate for one class only
  size_t most = SIZE_MAX;

  std::vector<Detection> apply(std::vector<Detection> candidates, const NetworkInfo& network, Placement place) const;
};

}  // namespace goldvec
