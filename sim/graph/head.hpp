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

/// How a head's first channels give a box.
enum class BoxRule {
  yolo,     ///< YOLOv2 to v4: the size is the anchor times exp(t)
  yolov5,   ///< also YOLOv7: the size is the anchor times (2 * sigmoid(t))^2
  yolox,    ///< no anchors: the centre is the cell plus t, and the size exp(t), in cells
  yolov8,   ///< also YOLO11: the distances to the four sides, each the mean of a softmax over bins
  centres,  ///< the network itself gives each centre and size, and probabilities
  corners,  ///< the same, with left, top, right and bottom
};
constexpr auto names(BoxRule) { return name_list("yolo", "yolov5", "yolox", "yolov8", "centres", "corners"); }

/// Says how to read one grid of outputs as detections. All integer, so that decoding is the same everywhere.
struct Head {
  static constexpr int kOne = 1 << 16;
  /// x, y, width, height and objectness precede each anchor's classes.
  static constexpr int kBoxFields = 5;
  static constexpr int kObjectness = 4;

  int layer = 0;
  HeadKind kind = HeadKind::boxes;
  ClassScore class_score = ClassScore::softmax;
  int classes = 0;
  /// Width and height pairs in network pixels, times kOne. If the network gives the boxes, the one pair is their unit.
  std::vector<int32_t> anchors;
  int32_t centre_scale = kOne;  ///< Darknet's scale_x_y, times kOne
  int32_t distance_exponent =
      0;  ///< times kOne; if not 0, NMS takes (centre distance / span)^2 to this power off the IoU

  BoxRule box_rule = BoxRule::yolo;
  /// Layers of the same grid, whose channels follow those of `layer`.
  std::vector<int32_t> further_layers{};
  bool follows_sigmoid = false;  ///< the layer has applied it, as with Darknet's new_coords
  bool is_transposed = false;    ///< the network gives each box in a channel, with its fields along the columns

  Fields fields();
  std::vector<int> layers() const;
  bool has_anchors() const { return box_rule <= BoxRule::yolov5; }
  bool is_decoded() const { return box_rule >= BoxRule::centres; }
  /// How many boxes each cell has.
  int anchor_count() const { return has_anchors() ? static_cast<int>(anchors.size() / 2) : 1; }
  /// The shape of its layers joined, with each cell's fields as channels.
  Shape grid(std::span<const Shape> shapes) const;
  /// Of a box head: how many fields of each box come before its classes.
  int fields_before_classes(Shape grid) const { return grid.channels / anchor_count() - classes; }
};

/// `shapes` are those of its layers.
void validate(const Head& head, std::span<const Shape> shapes);

}  // namespace goldvec
