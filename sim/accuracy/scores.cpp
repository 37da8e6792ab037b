#include "goldvec/sim/accuracy/scores.hpp"

#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

using Kind = LabelledObject::Kind;

/// One category in one picture: objects that count come first, and detections best first.
struct Scene {
  std::vector<LabelledObject> objects;
  std::vector<Prediction> found;
};

struct Verdict {
  double score;
  bool right;
};

double overlap(const Rectangle& found, const Rectangle& object, bool crowd) {
  const double width = std::min(found[0] + found[2], object[0] + object[2]) - std::max(found[0], object[0]);
  const double height = std::min(found[1] + found[3], object[1] + object[3]) - std::max(found[1], object[1]);
  if (width <= 0 || height <= 0) return 0;
  const double area = found[2] * found[3];
  return width * height / (crowd ? area : area + object[2] * object[3] - width * height);
}

/// COCO: each of the 100 best detections takes the free object that it overlaps most.
void match_like_coco(const Scene& scene, double threshold, std::vector<Verdict>& verdicts) {
  std::vector<bool> taken(scene.objects.size());
  for (const Prediction& found : std::span(scene.found).first(std::min<size_t>(scene.found.size(), 100))) {
    double best = threshold;
    const LabelledObject* match = nullptr;
    for (const LabelledObject& object : scene.objects) {
      if (taken[&object - scene.objects.data()] && object.kind != Kind::crowd) continue;
      if (match != nullptr && match->kind == Kind::normal && object.kind != Kind::normal) break;
      const double iou = overlap(found.box, object.box, object.kind == Kind::crowd);
      if (iou < best) continue;
      best = iou;
      match = &object;
    }
    if (match != nullptr) taken[match - scene.objects.data()] = true;
    if (match == nullptr || match->kind == Kind::normal) verdicts.push_back({found.score, match != nullptr});
  }
}

/// VOC: each detection goes to the object that it overlaps most, and is wrong if that is taken.
void match_like_voc(const Scene& scene, double threshold, std::vector<Verdict>& verdicts) {
  std::vector<bool> taken(scene.objects.size());
  for (const Prediction& found : scene.found) {
    const auto iou = [&](const LabelledObject& object) { return overlap(found.box, object.box, false); };
    const auto match = std::max_element(scene.objects.begin(), scene.objects.end(),
                                        [&](const auto& a, const auto& b) { return iou(a) < iou(b); });
    const bool close = match != scene.objects.end() && iou(*match) >= threshold;
    if (close && match->kind != Kind::normal) continue;
    verdicts.push_back({found.score, close && !taken[match - scene.objects.begin()]});
    if (close) taken[match - scene.objects.begin()] = true;
  }
}

/// The best precision at each recall or beyond, from one object found to all that were.
class PrecisionCurve {
 public:
  PrecisionCurve(std::span<const Scene> scenes, int64_t objects, decltype(match_like_coco) match, double threshold)
      : objects_(static_cast<double>(objects)) {
    std::vector<Verdict> verdicts;
    for (const Scene& scene : scenes) match(scene, threshold, verdicts);
    std::stable_sort(verdicts.begin(), verdicts.end(), [](Verdict a, Verdict b) { return a.score > b.score; });
    for (size_t i = 0; i < verdicts.size(); ++i) {
      if (verdicts[i].right)
        precisions_.push_back(static_cast<double>(precisions_.size() + 1) / static_cast<double>(i + 1));
    }
    for (size_t i = precisions_.size(); i-- > 1;) precisions_[i - 1] = std::max(precisions_[i - 1], precisions_[i]);
  }

  double area() const { return 100 * std::accumulate(precisions_.begin(), precisions_.end(), 0.0) / objects_; }

  /// The mean at recalls 0, 1 / steps, ..., 1, with those computed as the reference tools do.
  double sampled(int steps) const {
    double total = 0;
    size_t at = 0;
    for (int step = 0; step <= steps; ++step) {
      while (at < precisions_.size() && static_cast<double>(at + 1) / objects_ < step * (1.0 / steps)) ++at;
      total += at < precisions_.size() ? precisions_[at] : 0;
    }
    return 100 * total / (steps + 1);
  }

 private:
  double objects_;
  std::vector<double> precisions_;
};

Metrics score_boxes(std::span<const Scene> scenes, int64_t objects) {
  std::array<double, 10> by_overlap{};
  for (int i = 0; i < 10; ++i)
    by_overlap[i] =
        PrecisionCurve(scenes, objects, match_like_coco, i == 9 ? 0.95 : 0.5 + i * ((0.95 - 0.5) / 9)).sampled(100);
  const PrecisionCurve voc(scenes, objects, match_like_voc, 0.5);
  return {{"map50", by_overlap[0]},
          {"map", std::accumulate(by_overlap.begin(), by_overlap.end(), 0.0) / 10},
          {"voc_ap", voc.area()},
          {"voc07_ap", voc.sampled(10)}};
}

Metrics score_classes(const Dataset& dataset, const Predictions& predictions, int category, int64_t objects) {
  Metrics metrics{{"top1", 0}, {"top5", 0}};
  for (const auto& [picture, found] : predictions) {
    if (dataset.pictures[picture].objects[0].class_index != category) continue;
    const auto rank =
        std::find_if(found.begin(), found.end(), [&](const Prediction& each) { return each.category == category; }) -
        found.begin();
    for (const int i : {0, 1})
      metrics[i].second +=
          rank < std::min<ptrdiff_t>(std::ssize(found), i == 0 ? 1 : 5) ? 100 / static_cast<double>(objects) : 0;
  }
  return metrics;
}

std::vector<Scene> scenes_of(const Dataset& dataset, const Predictions& predictions, int category) {
  std::vector<Scene> scenes;
  for (const auto& [picture, found] : predictions) {
    Scene scene;
    const std::vector<LabelledObject>& objects = dataset.pictures[picture].objects;
    std::copy_if(objects.begin(), objects.end(), std::back_inserter(scene.objects),
                 [&](const LabelledObject& object) { return object.class_index == category; });
    std::copy_if(found.begin(), found.end(), std::back_inserter(scene.found),
                 [&](const Prediction& each) { return each.category == category; });
    std::stable_partition(scene.objects.begin(), scene.objects.end(),
                          [](const LabelledObject& object) { return object.kind == Kind::normal; });
    std::stable_sort(scene.found.begin(), scene.found.end(),
                     [](const Prediction& a, const Prediction& b) { return a.score > b.score; });
    if (!scene.objects.empty() || !scene.found.empty()) scenes.push_back(std::move(scene));
  }
  return scenes;
}

}  // namespace

Scores score(const NetworkInfo& network, const Dataset& dataset, const Predictions& predictions) {
  const ClassMap classes(network, dataset);
  std::vector<int64_t> counts(dataset.categories.size());
  for (const auto& entry : predictions) {
    for (const LabelledObject& object : dataset.pictures.at(entry.first).objects)
      counts[object.class_index] += object.kind == Kind::normal ? 1 : 0;
  }
  Scores scores{std::ssize(predictions)};
  std::vector<int> scored;
  for (int index = 0; index < std::ssize(classes.category_of); ++index) {
    const std::optional<int> category = classes.category_of[index];
    if (!category || counts[*category] == 0 || std::count(scored.begin(), scored.end(), *category) > 0) continue;
    const std::string& name = dataset.categories[*category].name;
    scores.categories.push_back({name.empty() ? network.class_name(index) : name, counts[*category], {}});
    scored.push_back(*category);
  }
  require(!scored.empty(), "these pictures hold no object of the network's classes");
  const bool boxes = dataset.kind == HeadKind::boxes;
  parallel_for(scored.size(), [&](size_t i) {
    CategoryScore& each = scores.categories[i];
    each.metrics = boxes ? score_boxes(scenes_of(dataset, predictions, scored[i]), each.objects)
                         : score_classes(dataset, predictions, scored[i], each.objects);
  });
  // Detectors are averaged over classes, and classifiers over pictures.
  scores.metrics = scores.categories[0].metrics;
  for (size_t i = 0; i < scores.metrics.size(); ++i) {
    double total = 0;
    double weights = 0;
    for (const CategoryScore& each : scores.categories) {
      const double weight = boxes ? 1 : static_cast<double>(each.objects);
      total += weight * each.metrics[i].second;
      weights += weight;
    }
    scores.metrics[i].second = total / weights;
  }
  return scores;
}

}  // namespace goldvec
