#pragma once

#include "goldvec/golden/check/boxes/scene.hpp"

namespace goldvec {

/// Boxes are real numbers, which a board computes in floats of its own. A score may be this far from the one here.
inline constexpr double kScoreSlack = 2e-4;

/// Compares one scene's boxes under one way of moving them, as finely as their printing allows.
struct BoxMatcher {
  const Scene& scene;
  const Unletterboxing& way;
  const BoxFile& file;

  double corner_slack() const;
  bool have_one_score(const Box& a, const Box& b) const;
  bool are_same(const Box& a, const Box& b) const;
  /// The first of `boxes` that is the same as `box`, or their end.
  std::vector<Box>::const_iterator find(const std::vector<Box>& boxes, const Box& box) const;

  std::vector<Box> moved(std::span<const Detection> detections) const;
  /// The reported boxes that are no candidate.
  std::vector<Box> strangers() const;
};

bool lie_together(const Box& a, const Box& b, double slack);

/// All that a diagnosis of boxes goes by.
struct BoxEvidence {
  std::span<const Scene> scenes;
  const NetworkInfo& network;
  const BoxFile& file;

  std::string text_of(const Scene& scene, const Box& box) const;
};

}  // namespace goldvec
