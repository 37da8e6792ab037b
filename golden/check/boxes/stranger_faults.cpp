#include "goldvec/golden/check/boxes/causes.hpp"

namespace goldvec {
namespace {

struct Line {
  double gain = 1;
  double offset = 0;
  double worst_error = 0;
};

/// The least-squares line through points of x and y.
Line fit_line(std::span<const std::array<double, 2>> points) {
  std::array<double, 2> mean{};
  for (const auto& [x, y] : points)
    mean = {mean[0] + x / static_cast<double>(points.size()), mean[1] + y / static_cast<double>(points.size())};
  double spread = 0;
  double covariance = 0;
  for (const auto& [x, y] : points) {
    spread += (x - mean[0]) * (x - mean[0]);
    covariance += (x - mean[0]) * (y - mean[1]);
  }
  Line line{spread > 0 ? covariance / spread : 1};
  line.offset = mean[1] - line.gain * mean[0];
  for (const auto& [x, y] : points)
    line.worst_error = std::max(line.worst_error, std::abs(line.gain * x + line.offset - y));
  return line;
}

/// The right ways of moving a box differ by up to a pixel of the network.
double loose_slack(const BoxMatcher& matcher) {
  return matcher.file.corner_error + 1.0 * matcher.scene.picture.width / matcher.scene.place.width;
}

/// Whether each reported box has a candidate in its place that passes `test`.
bool all_lie_right(std::span<const BoxMatcher> matchers, const std::function<bool(const Box&, const Box&)>& test) {
  return std::ranges::all_of(matchers, [&](const BoxMatcher& matcher) {
    const Scene& scene = matcher.scene;
    const std::vector<Box> candidates = matcher.moved(scene.candidates);
    const double slack = loose_slack(matcher);
    return std::ranges::all_of(scene.reported, [&](const Box& box) {
      return std::ranges::any_of(candidates,
                                 [&](const Box& each) { return lie_together(box, each, slack) && test(box, each); });
    });
  });
}

/// Each reported box beside the nearest candidate of its class and score. Nothing if one has none.
std::optional<std::vector<std::array<Box, 2>>> pair_by_score(const BoxMatcher& matcher) {
  const Scene& scene = matcher.scene;
  std::vector<std::array<Box, 2>> pairs;
  const std::vector<Box> candidates = matcher.moved(scene.candidates);
  for (const Box& box : scene.reported) {
    const auto distance = [&](const Box& other) {
      if (other.class_index != box.class_index || !matcher.have_one_score(box, other)) return HUGE_VAL;
      double sum = 0;
      for (int side = 0; side < 4; ++side) sum += std::abs(box.corners[side] - other.corners[side]);
      return sum;
    };
    const auto nearest = std::ranges::min_element(candidates, {}, distance);
    if (nearest == candidates.end() || std::isinf(distance(*nearest))) return std::nullopt;
    pairs.push_back({*nearest, box});
  }
  return pairs;
}

/// What the sides that no edge has clipped say about boxes whose scores are right.
struct Geometry {
  bool are_centres_right = true;
  bool are_sizes_right = true;
  bool follows_lines = true;  ///< each picture's sides are the right ones, scaled and shifted
  std::string line{};         ///< the first that enough sides vouch for, and that moves them
};

void add_geometry(const BoxMatcher& matcher, std::span<const std::array<Box, 2>> pairs, Geometry& geometry) {
  const Scene& scene = matcher.scene;
  const double slack = loose_slack(matcher);
  for (const int axis : {0, 1}) {
    const double edge = axis == 0 ? scene.picture.width : scene.picture.height;
    const auto is_inside = [&](const Box& box) { return box.corners[axis] > 0 && box.corners[2 + axis] < edge - 1; };
    std::vector<std::array<double, 2>> points;
    for (const auto& [right, given] : pairs) {
      if (!is_inside(right) || !is_inside(given)) continue;
      const double first = given.corners[axis] - right.corners[axis];
      const double second = given.corners[2 + axis] - right.corners[2 + axis];
      geometry.are_centres_right &= std::abs(first + second) <= 2 * slack;
      geometry.are_sizes_right &= std::abs(first - second) <= 2 * slack;
      for (const int side : {axis, 2 + axis}) points.push_back({right.corners[side], given.corners[side]});
    }
    // A line fits the two sides of any one box.
    if (points.size() <= 2) continue;
    const Line line = fit_line(points);
    geometry.follows_lines &= line.worst_error <= 2 * matcher.corner_slack();
    const bool moves =
        std::max(std::abs(line.offset), std::abs(line.offset + (line.gain - 1) * edge)) > matcher.corner_slack();
    if (moves && geometry.line.empty())
      geometry.line = fmt::format("In case {}, each {} is {:.4f} times the right one {:+.1f}.", scene.name, "xy"[axis],
                                  line.gain, line.offset);
  }
}

}  // namespace

Cause cause_of_strangers(const BoxEvidence& evidence) {
  std::vector<BoxMatcher> matchers;
  for (const Scene& scene : evidence.scenes) matchers.push_back({scene, unletterboxings()[0], evidence.file});
  Geometry geometry;
  for (const BoxMatcher& matcher : matchers) {
    if (const auto pairs = pair_by_score(matcher)) {
      add_geometry(matcher, *pairs, geometry);
      continue;
    }
    if (all_lie_right(matchers, [&](const Box& a, const Box& b) { return matcher.have_one_score(a, b); }))
      return {"decode:classes", "Boxes and scores are right, but not their classes. Number the classes from 0."};
    if (all_lie_right(matchers, [](const Box& a, const Box& b) { return a.class_index == b.class_index; }))
      return {"decode:scores",
              "The boxes are right, but not their scores. Check the sigmoid, the objectness and the head's scale."};
    return {"decode:other",
            "Neither scores nor boxes fit. Compare the head's own dump, and then check its scale, zero point and "
            "layout."};
  }
  if (geometry.follows_lines && !geometry.line.empty())
    return {"unletterbox:other", geometry.line + " Check the gain and the border."};
  if (geometry.are_centres_right && !geometry.are_sizes_right)
    return {
        "decode:sizes",
        "Scores and centres are right, but not the sizes. Check the anchors, and which YOLO's formula gives a size."};
  if (geometry.are_sizes_right && !geometry.are_centres_right)
    return {"decode:centres",
            "Scores and sizes are right, but not the centres. Check the cell's offset and the stride."};
  return {"decode:boxes",
          "The scores are right, but not the boxes. Check which YOLO's formula is used, with its anchors and strides."};
}

}  // namespace goldvec
