#include "goldvec/golden/check/boxes/scene.hpp"

#include <set>

namespace goldvec {
namespace {

/// Left, top, width and height in the network's pixels.
using Placing = std::array<double, 4>;

Placing window_of(Placement place) {
  return {1.0 * place.left, 1.0 * place.top, 1.0 * place.width, 1.0 * place.height};
}

Placing right_window(const Scene& scene) { return window_of(scene.place); }

double gain_of(const Scene& scene) {
  return std::min(1.0 * scene.input.width / scene.picture.width, 1.0 * scene.input.height / scene.picture.height);
}

/// Ultralytics and YOLOX divide by the gain itself, where the resized picture has whole pixels.
Placing window_by_gain(const Scene& scene) {
  const Shape picture = scene.picture;
  const Shape input = scene.input;
  const Placement place = scene.place;
  if (place.width == input.width && place.height == input.height) return window_of(place);
  const double gain = gain_of(scene);
  return {1.0 * place.left, 1.0 * place.top, gain * picture.width, gain * picture.height};
}

/// Darknet takes half the border off, even where that is not a whole pixel.
Placing window_in_middle(const Scene& scene) {
  const Placement place = scene.place;
  return {(scene.input.width - place.width) / 2.0, (scene.input.height - place.height) / 2.0, 1.0 * place.width,
          1.0 * place.height};
}

Placing unrounded_window(const Scene& scene) {
  return scene.place.left + scene.place.top > 0 ? window_in_middle(scene) : window_of(scene.place);
}

Placing window_in_corner(const Scene& scene) { return window_of({0, 0, scene.place.width, scene.place.height}); }

Placing corner_by_gain(const Scene& scene) {
  const Placing window = window_by_gain(scene);
  return {0, 0, window[2], window[3]};
}

Placing middle_by_gain(const Scene& scene) {
  const double gain = gain_of(scene);
  const double width = gain * scene.picture.width;
  const double height = gain * scene.picture.height;
  return {(scene.input.width - width) / 2, (scene.input.height - height) / 2, width, height};
}

/// YOLOv5 rounds neither the border nor the picture's size.
Placing unrounded_by_gain(const Scene& scene) {
  return scene.place.left + scene.place.top > 0 ? middle_by_gain(scene) : window_by_gain(scene);
}

Placing whole_input(const Scene& scene) { return window_of({0, 0, scene.input.width, scene.input.height}); }
Placing unmoved(const Scene& scene) { return window_of({0, 0, scene.picture.width, scene.picture.height}); }

Placing as_letterboxed(const Scene& scene) {
  return window_of(place_image(scene.picture, scene.input, Resize::letterbox));
}

std::vector<Unletterboxing> list_unletterboxings() {
  const std::array right_windows{right_window, window_by_gain, unrounded_window, unrounded_by_gain};
  std::vector<Unletterboxing> all;
  for (const auto window : right_windows) all.push_back({"", "", window});
  for (const auto window : right_windows)
    all.push_back({"unletterbox:no_clipping", "The boxes reach past the picture. Clip them to it.", window, false});
  const auto add_wrong = [&](std::string_view id, std::string_view fix,
                             std::initializer_list<Placing (*)(const Scene&)> windows, bool gives_fractions = false) {
    for (const auto window : windows)
      all.insert(all.end(), {{id, fix, window, true, gives_fractions}, {id, fix, window, false, gives_fractions}});
  };
  add_wrong("unletterbox:none", "The boxes are still in the network's pixels. Take the border off, and scale them.",
            {unmoved});
  add_wrong("unletterbox:stretch",
            "The boxes are scaled as if the picture filled the input. Take the border off first.", {whole_input});
  add_wrong("unletterbox:corner",
            "The boxes are moved as if the picture lay in the input's corner. It lies in the middle.",
            {window_in_corner, corner_by_gain});
  add_wrong("unletterbox:middle",
            "The boxes are moved as if the picture lay in the input's middle. It lies in the corner.",
            {window_in_middle, middle_by_gain});
  add_wrong("unletterbox:border", "A border is taken off, but the picture is stretched and has none.",
            {as_letterboxed, middle_by_gain});
  add_wrong("unletterbox:fractions", "The boxes are fractions of the picture. Multiply them by its size.",
            {right_window, window_by_gain}, true);
  return all;
}

}  // namespace

Box Unletterboxing::apply(const Scene& scene, const Detection& candidate) const {
  const Placing taken = window(scene);
  Box box{candidate.class_index, candidate.probability()};
  for (int side = 0; side < 4; ++side) {
    const int axis = side % 2;
    const double share = (candidate.corner(side) - taken[axis]) / taken[2 + axis];
    const int length = axis == 0 ? scene.picture.width : scene.picture.height;
    box.corners[side] = (clips ? std::clamp(share, 0.0, 1.0) : share) * (gives_fractions ? 1 : length);
  }
  return box;
}

std::span<const Unletterboxing> unletterboxings() {
  static const std::vector<Unletterboxing> all = list_unletterboxings();
  return all;
}

std::vector<Detection> Selection::apply(std::vector<Detection> candidates, const NetworkInfo& network,
                                        Placement place) const {
  std::erase_if(candidates,
                [&](const Detection& each) { return each.score <= static_cast<int64_t>(threshold * fixed::kOne); });
  std::set<std::array<int32_t, 4>> seen;
  if (keeps_best_class) std::erase_if(candidates, [&](const Detection& each) { return !seen.insert(each.box).second; });
  NmsRule rule = nms_rule(network, overlap, place);
  rule.joins_classes = joins_classes;
  suppress(rule, candidates);
  candidates.resize(std::min(candidates.size(), most));
  return candidates;
}

}  // namespace goldvec
