#include "goldvec/golden/check/boxes/diagnose_boxes.hpp"

namespace goldvec {
namespace {

// Boxes are real numbers, which a board computes in floats of its own. It may be this far from the fixed point here.
constexpr double kScoreSlack = 2e-4;
constexpr double kPixelSlack = 0.05;
constexpr double kOverlapSlack = 1e-3;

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

/// Every reported box must be some candidate, moved in one way. Which candidates they are then shows the NMS.
class BoxDiagnosis {
 public:
  BoxDiagnosis(std::span<const Scene> scenes, const NetworkInfo& network, const BoxFile& file,
               const DecodeOptions& options)
      : scenes_(scenes), network_(network), file_(file), right_{options.threshold, options.overlap} {}

  std::vector<LayerResult> run() {
    const auto ways = unletterboxings();
    const auto way = std::ranges::find_if(ways, [&](const Unletterboxing& each) { return count_strangers(each) == 0; });
    if (way == ways.end()) {
      blame_strangers();
    } else {
      if (!way->id.empty())
        fail(unletterboxing_, {std::string(way->id), std::string(way->fix)}, count_strangers(ways[0]),
             first_stranger());
      check_selection(*way);
    }
    std::vector<LayerResult> results{decoding_, nms_, unletterboxing_};
    for (LayerResult& result : results) {
      result.cases = std::ssize(scenes_);
      for (const Scene& scene : scenes_) result.elements += std::ssize(scene.reported);
    }
    return results;
  }

 private:
  static void fail(LayerResult& step, Cause cause, int64_t wrong, std::string note) {
    step.status = Status::fail;
    step.causes = {std::move(cause)};
    step.mismatches = wrong;
    step.note = std::move(note);
  }

  std::string text_of(const Scene& scene, const Box& box) const {
    return fmt::format("{} {:.3f} at ({:.1f}) in case {}", printable(network_.class_name(box.class_index)), box.score,
                       fmt::join(box.corners, ", "), scene.name);
  }

  bool have_one_score(const Box& a, const Box& b) const {
    return std::abs(a.score - b.score) <= file_.score_error + kScoreSlack;
  }

  double corner_slack(const Scene& scene, const Unletterboxing& way) const {
    return file_.corner_error + kPixelSlack * scene.picture.width / way.window(scene)[2];
  }

  static bool lie_together(const Box& a, const Box& b, double slack) {
    return std::ranges::equal(a.corners, b.corners, [&](double x, double y) { return std::abs(x - y) <= slack; });
  }

  /// A test of whether two boxes are the same, as far as their printing shows.
  auto sameness(const Scene& scene, const Unletterboxing& way) const {
    return [this, slack = corner_slack(scene, way)](const Box& a, const Box& b) {
      return a.class_index == b.class_index && have_one_score(a, b) && lie_together(a, b, slack);
    };
  }

  static std::vector<Box> moved(const Scene& scene, const Unletterboxing& way, std::span<const Detection> detections) {
    std::vector<Box> boxes;
    for (const Detection& each : detections) boxes.push_back(way.apply(scene, each));
    return boxes;
  }

  /// The reported boxes that are no candidate.
  std::vector<Box> strangers(const Scene& scene, const Unletterboxing& way) const {
    const std::vector<Box> candidates = moved(scene, way, scene.candidates);
    const auto same = sameness(scene, way);
    std::vector<Box> boxes = scene.reported;
    std::erase_if(boxes, [&](const Box& box) { return std::ranges::any_of(candidates, std::bind_front(same, box)); });
    return boxes;
  }

  int64_t count_strangers(const Unletterboxing& way) const {
    int64_t count = 0;
    for (const Scene& scene : scenes_) count += std::ssize(strangers(scene, way));
    return count;
  }

  std::string first_stranger() const {
    for (const Scene& scene : scenes_) {
      const std::vector<Box> boxes = strangers(scene, unletterboxings()[0]);
      if (!boxes.empty()) return "the golden head has no " + text_of(scene, boxes[0]);
    }
    return "";
  }

  /// A line for each box that only one side has.
  std::vector<std::string> differences(const Unletterboxing& way, const Selection& selection,
                                       bool favours_reported = false) const {
    std::vector<std::string> lines;
    for (const Scene& scene : scenes_) {
      const auto same = sameness(scene, way);
      std::vector<Detection> order = scene.candidates;
      if (favours_reported) {
        std::ranges::stable_partition(order, [&](const Detection& each) {
          return std::ranges::any_of(scene.reported, std::bind_front(same, way.apply(scene, each)));
        });
        std::ranges::stable_sort(order, std::greater{}, &Detection::score);
      }
      std::vector<Box> left = scene.reported;
      for (const Box& box : moved(scene, way, selection.apply(std::move(order), network_, scene.place))) {
        const auto partner = std::ranges::find_if(left, std::bind_front(same, box));
        if (partner == left.end()) {
          lines.push_back("the file lacks " + text_of(scene, box));
        } else {
          left.erase(partner);
        }
      }
      for (const Box& box : left) lines.push_back("the file should not have " + text_of(scene, box));
    }
    return lines;
  }

  /// Other selections, the simplest first.
  std::vector<std::pair<Selection, Cause>> wrong_selections() const {
    const auto [threshold, overlap, joins_classes, keeps_best_class, unlimited] = right_;
    double least = 1;
    size_t most = 0;
    for (const Scene& scene : scenes_) {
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
    const std::string other_threshold =
        fmt::format("The lowest score kept is {:.3f}, but the threshold here is {}. Give the board's --threshold.",
                    least, threshold);
    for (const double slack : {kScoreSlack, kScoreSlack + file_.score_error})
      all.push_back({{least - slack, overlap}, {"nms:threshold", other_threshold}});
    all.push_back({{threshold, overlap, false, false, most},
                   {"nms:limit", fmt::format("Only the best {} boxes of a picture are kept.", most)}});
    for (const bool is_best_only : {false, true}) {
      for (int twentieths = 1; twentieths < 20; ++twentieths) {
        const double other = twentieths / 20.0;
        all.push_back(
            {{threshold, other, false, is_best_only},
             {is_best_only ? "nms:overlap+nms:best_class" : "nms:overlap",
              fmt::format("The boxes are those of an IoU limit of about {}, not {}{}. Give the board's --nms.", other,
                          overlap, is_best_only ? ", with one class for each box" : "")}});
      }
    }
    return all;
  }

  void check_selection(const Unletterboxing& way) {
    const std::vector<std::string> wrong = differences(way, right_);
    if (wrong.empty()) return;
    const auto fits = [&](const Selection& selection) { return differences(way, selection).empty(); };
    // Floats may put a box that lies on a limit on its other side.
    for (const int sign : {-1, 1}) {
      if (fits({right_.threshold + sign * kScoreSlack, right_.overlap}) ||
          fits({right_.threshold, right_.overlap + sign * kOverlapSlack}))
        return;
    }
    const std::vector<std::pair<Selection, Cause>> others = wrong_selections();
    const auto other = std::ranges::find_if(others, fits, &std::pair<Selection, Cause>::first);
    Cause cause{"nms:other", "Every box is decoded rightly, but other boxes are kept, by no rule that is known here."};
    if (differences(way, right_, true).empty()) {
      cause = {"nms:tie_order",
               "Boxes of equal score are taken in another order. Sort stably, by head, row, column, anchor and class."};
    } else if (other != others.end()) {
      cause = other->second;
    }
    fail(nms_, cause, std::ssize(wrong), wrong[0]);
  }

  /// Whether each reported box has a candidate in its place that passes `test`.
  bool all_lie_right(const std::function<bool(const Box&, const Box&)>& test) const {
    const Unletterboxing& way = unletterboxings()[0];
    return std::ranges::all_of(scenes_, [&](const Scene& scene) {
      const std::vector<Box> candidates = moved(scene, way, scene.candidates);
      // The right ways of moving a box differ by up to a pixel of the network.
      const double slack = file_.corner_error + 1.0 * scene.picture.width / scene.place.width;
      return std::ranges::all_of(scene.reported, [&](const Box& box) {
        return std::ranges::any_of(candidates,
                                   [&](const Box& each) { return lie_together(box, each, slack) && test(box, each); });
      });
    });
  }

  /// Each reported box beside the nearest candidate of its class and score. Nothing if one has none.
  std::optional<std::vector<std::array<Box, 2>>> pair_by_score(const Scene& scene) const {
    std::vector<std::array<Box, 2>> pairs;
    const std::vector<Box> candidates = moved(scene, unletterboxings()[0], scene.candidates);
    for (const Box& box : scene.reported) {
      const auto distance = [&](const Box& other) {
        if (other.class_index != box.class_index || !have_one_score(box, other)) return HUGE_VAL;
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

  void add_geometry(const Scene& scene, std::span<const std::array<Box, 2>> pairs, Geometry& geometry) const {
    const double slack = file_.corner_error + 1.0 * scene.picture.width / scene.place.width;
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
      geometry.follows_lines &= line.worst_error <= 2 * corner_slack(scene, unletterboxings()[0]);
      const bool moves = std::max(std::abs(line.offset), std::abs(line.offset + (line.gain - 1) * edge)) >
                         corner_slack(scene, unletterboxings()[0]);
      if (moves && geometry.line.empty())
        geometry.line = fmt::format("In case {}, each {} is {:.4f} times the right one {:+.1f}.", scene.name,
                                    "xy"[axis], line.gain, line.offset);
    }
  }

  Cause cause_of_strangers() const {
    Geometry geometry;
    for (const Scene& scene : scenes_) {
      if (const auto pairs = pair_by_score(scene)) {
        add_geometry(scene, *pairs, geometry);
        continue;
      }
      if (all_lie_right([&](const Box& a, const Box& b) { return have_one_score(a, b); }))
        return {"decode:classes", "Boxes and scores are right, but not their classes. Number the classes from 0."};
      if (all_lie_right([](const Box& a, const Box& b) { return a.class_index == b.class_index; }))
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
    return {
        "decode:boxes",
        "The scores are right, but not the boxes. Check which YOLO's formula is used, with its anchors and strides."};
  }

  void blame_strangers() {
    const Cause cause = cause_of_strangers();
    const bool is_of_decoding = cause.id.starts_with("decode");
    fail(is_of_decoding ? decoding_ : unletterboxing_, cause, count_strangers(unletterboxings()[0]), first_stranger());
    for (LayerResult* later : {&nms_, &unletterboxing_}) {
      if (later->status != Status::fail) later->status = Status::inherited;
    }
  }

  std::span<const Scene> scenes_;
  const NetworkInfo& network_;
  const BoxFile& file_;
  Selection right_;
  LayerResult decoding_{"decoding", "boxes", ""};
  LayerResult nms_{"nms", "boxes", ""};
  LayerResult unletterboxing_{"unletterboxing", "boxes", ""};
};

}  // namespace

std::vector<LayerResult> diagnose_boxes(std::span<const Scene> scenes, const NetworkInfo& network, const BoxFile& file,
                                        const DecodeOptions& options) {
  return BoxDiagnosis(scenes, network, file, options).run();
}

}  // namespace goldvec
