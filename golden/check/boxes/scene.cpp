#include "goldvec/golden/check/boxes/scene.hpp"

#include <set>

namespace goldvec {
namespace {

using Window4 = std::array<double, 4>;

Window4 window_of(Placement place) {
  return {1.0 * place.left, 1.0 * place.top, 1.0 * place.width, 1.0 * place.height};
}

Window4 right_window(const Scene& scene) { return window_of(scene.place); }

/// Ultralytics and YOLOX divide by the gain itself, where the resized picture has whole pixels.
Window4 window_by_gain(const Scene& scene) {
  const Shape picture = scene.picture;
  const Shape input = scene.input;
  const Placement place = scene.place;
  if (place.width == input.width && place.height == input.height) return window_of(place);
  const double gain = std::min(1.0 * input.width / picture.width, 1.0 * input.height / picture.height);
  return {1.0 * place.left, 1.0 * place.top, gain * picture.width, gain * picture.height};
}

/// Darknet takes half the border off, even where that is not a whole pixel.
Window4 window_in_middle(const Scene& scene) {
  const Placement place = scene.place;
  return {(scene.input.width - place.width) / 2.0, (scene.input.height - place.height) / 2.0, 1.0 * place.width,
          1.0 * place.height};
}

Window4 unrounded_window(const Scene& scene) {
  return scene.place.left + scene.place.top > 0 ? window_in_middle(scene) : window_of(scene.place);
}

Window4 window_in_corner(const Scene& scene) { return window_of({0, 0, scene.place.width, scene.place.height}); }

Window4 corner_by_gain(const Scene& scene) {
  const Window4 window = window_by_gain(scene);
  return {0, 0, window[2], window[3]};
}

Window4 whole_input(const Scene& scene) { return window_of({0, 0, scene.input.width, scene.input.height}); }
Window4 unmoved(const Scene& scene) { return window_of({0, 0, scene.picture.width, scene.picture.height}); }

Window4 as_letterboxed(const Scene& scene) {
  return window_of(place_image(scene.picture, scene.input, Resize::letterbox));
}

std::vector<Unletterboxing> list_unletterboxings() {
  constexpr std::string_view kUnclipped = "The boxes reach past the picture. Clip them to it.";
  constexpr std::string_view kCorner =
      "The boxes are moved as if the picture lay in the input's corner. It lies in the middle.";
  const std::array<Unletterboxing, 3> right{
      {{"", "", right_window}, {"", "", window_by_gain}, {"", "", unrounded_window}}};
  const std::array<Unletterboxing, 7> wrong{{
      {"unletterbox:none", "The boxes are still in the network's pixels. Take the border off, and scale them.",
       unmoved},
      {"unletterbox:stretch", "The boxes are scaled as if the picture filled the input. Take the border off first.",
       whole_input},
      {"unletterbox:corner", kCorner, window_in_corner},
      {"unletterbox:corner", kCorner, corner_by_gain},
      {"unletterbox:middle", "The boxes are moved as if the picture lay in the input's middle. It lies in the corner.",
       window_in_middle},
      {"unletterbox:border", "A border is taken off, but the picture is stretched and has none.", as_letterboxed},
      {"unletterbox:fractions", "The boxes are fractions of the picture. Multiply them by its size.", right_window,
       true, true},
  }};
  std::vector<Unletterboxing> all(right.begin(), right.end());
  for (const Unletterboxing& way : right) all.push_back({"unletterbox:no_clipping", kUnclipped, way.window, false});
  for (const Unletterboxing& way : wrong)
    all.insert(all.end(), {way, {way.id, way.fix, way.window, false, way.gives_fractions}});
  return all;
}

}  // namespace

Box Unletterboxing::apply(const Scene& scene, const Detection& candidate) const {
  const Window4 taken = window(scene);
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
