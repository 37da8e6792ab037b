#pragma once

#include <cstdint>
#include <vector>

#include "goldvec/sim/support/names.hpp"
#include "goldvec/sim/tensor/fields.hpp"
#include "goldvec/sim/tensor/tensor.hpp"

namespace goldvec {

enum class HeadKind { boxes, classes };
constexpr auto names(HeadKind) { return name_list("boxes", "classes"); }

/// How a head turns class logits into probabilities. `identity` is a Darknet region layer without softmax.
enum class ClassScore { softmax, sigmoid, identity };
constexpr auto names(ClassScore) { return name_list("softmax", "sigmoid", "identity"); }

/// Says how to read one layer's output as detections. All integer, so that decoding is the same everywhere.
struct Head {
  static constexpr int kOne = 1 << 16;
  /// x, y, width, height and objectness precede each anchor's classes.
  static constexpr int kBoxFields = 5;
  static constexpr int kObjectness = 4;

  int layer = 0;
  HeadKind kind = HeadKind::boxes;
  ClassScore class_score = ClassScore::softmax;
  int classes = 0;
  std::vector<int32_t> anchors;  ///< width, height pairs in network pixels, times kOne
  int32_t centre_scale = kOne;   ///< Darknet's scale_x_y, times kOne
  int32_t distance_exponent =
      0;  ///< times kOne; if not 0, NMS takes (centre distance / span)^2 to this power off the IoU

  Fields fields();
  int anchor_count() const { return static_cast<int>(anchors.size() / 2); }
};

void validate(const Head& head, Shape shape);

}  // namespace goldvec
