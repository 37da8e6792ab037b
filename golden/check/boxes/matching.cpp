#include "goldvec/golden/check/boxes/matching.hpp"

namespace goldvec {

bool lie_together(const Box& a, const Box& b, double slack) {
  return std::ranges::equal(a.corners, b.corners, [&](double x, double y) { return std::abs(x - y) <= slack; });
}

double BoxMatcher::corner_slack() const {
  constexpr double kNetworkPixels = 0.05;
  return file.corner_error + kNetworkPixels * (way.gives_fractions ? 1 : scene.picture.width) / way.window(scene)[2];
}

bool BoxMatcher::have_one_score(const Box& a, const Box& b) const {
  return std::abs(a.score - b.score) <= file.score_error + kScoreSlack;
}

bool BoxMatcher::are_same(const Box& a, const Box& b) const {
  return a.class_index == b.class_index && have_one_score(a, b) && lie_together(a, b, corner_slack());
}

std::vector<Box>::const_iterator BoxMatcher::find(const std::vector<Box>& boxes, const Box& box) const {
  return std::ranges::find_if(boxes, [&](const Box& each) { return are_same(each, box); });
}

std::vector<Box> BoxMatcher::moved(std::span<const Detection> detections) const {
  std::vector<Box> boxes;
  for (const Detection& each : detections) boxes.push_back(way.apply(scene, each));
  return boxes;
}

std::vector<Box> BoxMatcher::strangers() const {
  const std::vector<Box> candidates = moved(scene.candidates);
  std::vector<Box> boxes = scene.reported;
  std::erase_if(boxes, [&](const Box& box) { return find(candidates, box) != candidates.end(); });
  return boxes;
}

std::string BoxEvidence::text_of(const Scene& scene, const Box& box) const {
  return fmt::format("{} {:.3f} at ({:.1f}) in case {}", printable(network.class_name(box.class_index)), box.score,
                     fmt::join(box.corners, ", "), scene.name);
}

}  // namespace goldvec
