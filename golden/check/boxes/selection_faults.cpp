#include "goldvec/golden/check/boxes/causes.hpp"

namespace goldvec {
namespace {

/// A line for each box that only one side has. Among equal scores, `favours_reported` takes the reported boxes first.
std::vector<std::string> differences(const BoxEvidence& evidence, const Unletterboxing& way, const Selection& selection,
                                     bool favours_reported = false) {
  std::vector<std::string> lines;
  for (const Scene& scene : evidence.scenes) {
    const BoxMatcher matcher{scene, way, evidence.file};
    std::vector<Box> left = scene.reported;
    std::vector<Detection> order = scene.candidates;
    if (favours_reported) {
      std::stable_partition(order.begin(), order.end(), [&](const Detection& each) {
        return matcher.find(left, way.apply(scene, each)) != left.end();
      });
      std::ranges::stable_sort(order, std::greater{}, &Detection::score);
    }
    for (const Box& box : matcher.moved(selection.apply(std::move(order), evidence.network, scene.place))) {
      if (const auto partner = matcher.find(left, box); partner != left.end()) {
        left.erase(partner);
      } else {
        lines.push_back("the file lacks " + evidence.text_of(scene, box));
      }
    }
    for (const Box& box : left) lines.push_back("the file should not have " + evidence.text_of(scene, box));
  }
  return lines;
}

/// Other selections, the simplest first.
std::vector<std::pair<Selection, Cause>> wrong_selections(std::span<const Scene> scenes, const BoxFile& file,
                                                          const Selection& right) {
  const double threshold = right.threshold;
  const double overlap = right.overlap;
  double least = 1;
  size_t most = 0;
  for (const Scene& scene : scenes) {
    most = std::max(most, scene.reported.size());
    for (const Box& box : scene.reported) least = std::min(least, box.score);
  }
  std::vector<std::pair<Selection, Cause>> all{
      {{threshold, 1}, {"nms:none", "No box is suppressed. Drop each that overlaps a better one of its class."}},
      {{threshold, overlap, false, true},
       {"nms:best_class", "Each box keeps only its best class. Keep every class above the threshold."}},
      {{threshold, overlap, true},
       {"nms:across_classes", "A box suppresses those of other classes. Compare boxes of one class only."}},
  };
  if (most == 0) return {};
  const std::string other_threshold = fmt::format(
      "The lowest score kept is {:.3f}, but the threshold here is {}. Give the board's --threshold.", least, threshold);
  for (const double slack : {kScoreSlack, kScoreSlack + file.score_error})
    all.push_back({{least - slack, overlap}, {"nms:threshold", other_threshold}});
  all.push_back({{threshold, overlap, false, false, most},
                 {"nms:limit", fmt::format("Only the best {} boxes of a picture are kept.", most)}});
  for (const bool is_best_only : {false, true}) {
    for (int twentieths = 1; twentieths < 20; ++twentieths) {
      const double other = twentieths / 20.0;
      all.push_back({{threshold, other, false, is_best_only},
                     {is_best_only ? "nms:overlap+nms:best_class" : "nms:overlap",
                      fmt::format("The boxes are those of an IoU limit of about {}, not {}{}. Give the board's --nms.",
                                  other, overlap, is_best_only ? ", with one class for each box" : "")}});
    }
  }
  return all;
}

}  // namespace

std::optional<BoxFinding> find_selection_fault(const BoxEvidence& evidence, const Unletterboxing& way,
                                               const Selection& right) {
  const std::vector<std::string> wrong = differences(evidence, way, right);
  if (wrong.empty()) return std::nullopt;
  const auto fits = [&](const Selection& selection) { return differences(evidence, way, selection).empty(); };
  // Floats may put a box that lies on a limit on its other side.
  constexpr double kOverlapSlack = 1e-3;
  for (const int sign : {-1, 1}) {
    if (fits({right.threshold + sign * kScoreSlack, right.overlap}) ||
        fits({right.threshold, right.overlap + sign * kOverlapSlack}))
      return std::nullopt;
  }
  if (differences(evidence, way, right, true).empty())
    return BoxFinding{
        {"nms:tie_order",
         "Boxes of equal score are taken in another order. Sort stably, by head, row, column, anchor and class."},
        wrong};
  for (const auto& [selection, cause] : wrong_selections(evidence.scenes, evidence.file, right)) {
    if (fits(selection)) return BoxFinding{cause, wrong};
  }
  return BoxFinding{
      {"nms:other", "Every box is decoded rightly, but other boxes are kept, by no rule that is known here."}, wrong};
}

}  // namespace goldvec
