#include "goldvec/sim/decode/nms.hpp"

namespace goldvec {
namespace {

using Box = std::array<int32_t, 4>;

/// (squared centre distance / squared diagonal of the box around both) to the rule's power.
int64_t distance_penalty(const NmsRule& rule, const Box& a, const Box& b) {
  uint64_t distance = 0;
  uint64_t diagonal = 0;
  for (const int axis : {0, 1}) {
    const auto squared = [&](int64_t doubled_length) {
      const int64_t relative =
          doubled_length * std::min(rule.width, rule.height) / (axis == 0 ? rule.width : rule.height);
      return static_cast<uint64_t>(relative * relative);
    };
    distance += squared(int64_t{a[axis]} + a[axis + 2] - b[axis] - b[axis + 2]);
    diagonal += squared(2 * (int64_t{std::max(a[axis + 2], b[axis + 2])} - std::min(a[axis], b[axis])));
  }
  if (distance == 0) return 0;
  return fixed::exp2(((fixed::log2(distance) - fixed::log2(diagonal)) * rule.distance_exponent) >> 16);
}

bool overlaps(const NmsRule& rule, const Box& a, const Box& b) {
  const int64_t width = std::min(a[2], b[2]) - std::max(a[0], b[0]);
  const int64_t height = std::min(a[3], b[3]) - std::max(a[1], b[1]);
  if (width <= 0 || height <= 0) return false;
  const auto area = [](const Box& box) { return int64_t{box[2] - box[0]} * (box[3] - box[1]); };
  const int64_t shared = width * height;
  const int64_t joined = area(a) + area(b) - shared;
  // Limits keep 16 fraction bits here, so that the products fit.
  const auto exceeds = [&](int64_t limit) { return (shared << 16) > joined * (limit >> (fixed::kBits - 16)); };
  return exceeds(rule.overlap) && (rule.distance_exponent == 0 || exceeds(rule.overlap + distance_penalty(rule, a, b)));
}

}  // namespace

void suppress(const NmsRule& rule, std::vector<Detection>& detections) {
  std::vector<std::vector<Box>> kept_by_class;
  size_t count = 0;
  for (const Detection& detection : detections) {
    kept_by_class.resize(std::max<size_t>(kept_by_class.size(), detection.class_index + 1));
    std::vector<Box>& kept = kept_by_class[rule.joins_classes ? 0 : detection.class_index];
    if (std::any_of(kept.begin(), kept.end(), [&](const Box& box) { return overlaps(rule, box, detection.box); }))
      continue;
    kept.push_back(detection.box);
    detections[count++] = detection;
  }
  detections.resize(count);
}

}  // namespace goldvec
