#include "goldvec/sim/graph/head.hpp"

#include "goldvec/sim/graph/graph.hpp"

namespace goldvec {

Fields Head::fields() {
  return {{"layer", &layer},
          {"kind", Choice::of(kind)},
          {"class_score", Choice::of(class_score)},
          {"classes", &classes},
          {"anchors", ShortList{&anchors}},
          {"centre_scale", &centre_scale},
          {"distance_exponent", &distance_exponent},
          {"box_rule", Choice::of(box_rule), "", left_out_if(box_rule == BoxRule::yolo)},
          {"further_layers", ShortList{&further_layers}, "", left_out_if(further_layers.empty())},
          {"follows_sigmoid", &follows_sigmoid, "", left_out_if(!follows_sigmoid)},
          {"transposed", &is_transposed, "", left_out_if(!is_transposed)}};
}

std::vector<int> Head::layers() const {
  std::vector<int> all{layer};
  all.insert(all.end(), further_layers.begin(), further_layers.end());
  return all;
}

Shape Head::grid(std::span<const Shape> shapes) const {
  Shape whole = shapes[0];
  for (const Shape& part : shapes.subspan(1)) {
    require(part.height == whole.height && part.width == whole.width, "a head cannot join {} and {}", shapes[0].text(),
            part.text());
    whole.channels += part.channels;
    validate(whole);
  }
  if (is_transposed) std::swap(whole.width, whole.channels);
  return whole;
}

void validate(const Head& head, std::span<const Shape> shapes) {
  require(head.classes > 0, "a head needs at least one class");
  const bool gives_boxes = head.kind == HeadKind::boxes;
  require((gives_boxes || shapes.size() == 1) && (!head.is_transposed || (gives_boxes && head.is_decoded() &&
                                                                          shapes.size() == 1 && shapes[0].height == 1)),
          "this kind of head reads one layer, and only finished boxes can be transposed");
  const Shape shape = head.grid(shapes);
  if (!gives_boxes) {
    require(shape.size() == static_cast<size_t>(head.classes), "{} classes do not fit the shape {}", head.classes,
            shape.text());
    return;
  }
  if (head.has_anchors()) {
    const int64_t needed = head.anchor_count() * (int64_t{Head::kBoxFields} + head.classes);
    require(needed == shape.channels && head.anchors.size() % 2 == 0,
            "{} anchors and {} classes need {} filters, but the layer before has {}", head.anchor_count(), head.classes,
            needed, shape.channels);
  } else {
    const int before = head.fields_before_classes(shape);
    const bool fits = head.box_rule == BoxRule::yolov8
                          ? before > 0 && before % 4 == 0 && before <= 4 * 64
                          : before == Head::kBoxFields || (head.is_decoded() && before == 4);
    require(fits && head.anchors.size() == (head.is_decoded() ? 2 : 0),
            "{} channels and {} classes do not fit the rule {}", shape.channels, head.classes, name_of(head.box_rule));
  }
  require(std::ranges::all_of(head.anchors, [](int32_t side) { return side > 0; }), "anchors must be positive");
  for (const int32_t factor : {head.centre_scale, head.distance_exponent}) {
    require(factor >= 0 && factor <= 16 * Head::kOne, "scale_x_y and beta_nms must lie in 0..16");
  }
}

}  // namespace goldvec
