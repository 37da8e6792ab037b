#include "goldvec/sim/import/heads/probe.hpp"

#include <map>
#include <numeric>

#include "goldvec/sim/arithmetic/elementary.hpp"
#include "goldvec/sim/graph/builder.hpp"

namespace goldvec::importing {
namespace {

using Pair = std::array<double, 2>;

double sigmoid_of(double x) { return activate(Activation::logistic, 0, x); }

/// The outputs that have a row for each box, side by side.
class BoxTable {
 public:
  /// Older exports also give the convolutions' own outputs, which are passed over.
  BoxTable(const Network& draft, int64_t boxes) : draft_(draft), boxes_(boxes) {
    for (const int output : draft.outputs) {
      const Shape shape = draft.layers[output].shape;
      if (shape.pixels() == static_cast<size_t>(boxes) || shape.channels == boxes) layers.push_back(output);
    }
    std::stable_partition(layers.begin(), layers.end(), [&](int layer) { return fields_of(layer) == 4; });
  }

  int fields_of(int layer) const { return static_cast<int>(draft_.layers[layer].shape.size() / boxes_); }
  bool is_transposed(int layer) const { return draft_.layers[layer].shape.pixels() != static_cast<size_t>(boxes_); }

  int fields() const {
    return std::transform_reduce(layers.begin(), layers.end(), 0, std::plus{},
                                 [&](int layer) { return fields_of(layer); });
  }

  double at(const std::vector<FloatTensor>& tensors, int64_t box, int field) const {
    size_t part = 0;
    for (; field >= fields_of(layers[part]); ++part) field -= fields_of(layers[part]);
    const int layer = layers[part];
    return tensors[layer].flat(is_transposed(layer) ? field * boxes_ + box : box * fields_of(layer) + field);
  }

  std::vector<int> layers;

 private:
  const Network& draft_;
  int64_t boxes_;
};

/// One made-up object, and what the tail made of it.
struct Probe {
  size_t grid;
  int anchor;
  Pair cell;
  Pair stride;
  std::vector<double> logits;
  std::vector<double> row{};
};

/// A way to read the tail, and how far it is from what the probes gave: in cells, or as a share of a size.
struct TailReading {
  Head head;
  BoxRule output_rule;
  Pair unit;
  std::map<std::pair<size_t, int>, Pair> anchors{};  ///< by grid and anchor
  double error = 0;
};

class Prober {
 public:
  Prober(const Network& draft, Grids grids, int anchors, const BoxTable& table, int64_t boxes)
      : draft_(draft), grids_(std::move(grids)), anchors_(anchors), table_(table), boxes_(boxes) {}

  std::optional<ShownHeads> run(bool is_quantized) {
    if (!count_classes() || !run_probes()) return std::nullopt;
    double score_error = 0;
    for (const Probe& probe : probes_) {
      for (int i = 1; i <= table_.fields() - 4; ++i)
        score_error =
            std::max(score_error, std::abs(probe.row.rbegin()[i - 1] - sigmoid_of(probe.logits.rbegin()[i - 1])));
    }
    // A hard sigmoid strays this far.
    if (score_error > (is_quantized ? 0.08 : 0.01)) return std::nullopt;
    const bool are_exact = score_error <= 0.01;
    if (leaves_boxes_to_yolox()) return ShownHeads{heads_of({head_with(BoxRule::yolox), {}, {}}), are_exact};
    const TailReading best = best_reading();
    if (!(best.error <= (is_quantized ? 0.75 : 0.02))) return std::nullopt;
    ShownHeads shown{heads_of(best), are_exact};
    if (table_.layers.size() > 1) return shown;
    Head& whole = shown.of_output.emplace(head_with(best.output_rule));
    whole.layer = table_.layers[0];
    whole.anchors = {to_head_units(best.unit[0]), to_head_units(best.unit[1])};
    return shown;
  }

 private:
  Shape grid_shape(size_t grid) const { return Head{}.grid(draft_.shapes_of(grids_[grid])); }
  Head head_with(BoxRule rule) const {
    return {.class_score = ClassScore::sigmoid, .classes = classes_, .anchors = {}, .box_rule = rule};
  }

  /// A box has 4 fields and an objectness in both tensors, or else bins in one and 4 fields in the other.
  bool count_classes() {
    const int channels = grid_shape(0).channels;
    for (size_t grid = 0; grid < grids_.size(); ++grid) {
      if (grid_shape(grid).channels != channels || channels % anchors_ != 0) return false;
    }
    fields_ = channels / anchors_;
    const int spare = fields_ - table_.fields();
    has_bins_ = anchors_ == 1 && (spare > 0 || grids_[0].size() == 2);
    classes_ = table_.fields() - (has_bins_ ? 4 : Head::kBoxFields);
    return classes_ > 0 && (has_bins_ ? spare >= 0 && spare % 4 == 0 && spare < 4 * 64 : spare == 0);
  }

  void plant(const Probe& probe, std::vector<FloatTensor>& tensors) const {
    int channel = probe.anchor * fields_;
    size_t part = 0;
    for (const double logit : probe.logits) {
      for (; channel >= shape_of(tensors[grids_[probe.grid][part]]).channels; ++part)
        channel -= shape_of(tensors[grids_[probe.grid][part]]).channels;
      tensors[grids_[probe.grid][part]](static_cast<size_t>(probe.cell[1]), static_cast<size_t>(probe.cell[0]),
                                        channel++) = static_cast<float>(logit);
    }
  }

  /// Two objects for each anchor. The last class's logit rises from one to the next, and so tells their rows apart.
  void make_probes() {
    const Shape input = draft_.layers[0].shape;
    for_each_position({static_cast<int>(grids_.size()), anchors_, 2}, [&](Position at) {
      const Shape grid = grid_shape(at.y);
      const int x = at.channel == 0 ? 0 : grid.width - 1;
      const int y = at.channel == 0 ? grid.height / 2 : grid.height / 3;
      if (at.channel == 1 && x == 0 && y == grid.height / 2) return;
      Probe& probe = probes_.emplace_back(Probe{static_cast<size_t>(at.y),
                                                at.x,
                                                {1.0 * x, 1.0 * y},
                                                {1.0 * input.width / grid.width, 1.0 * input.height / grid.height},
                                                std::vector<double>(fields_)});
      for (int i = 0; i < fields_; ++i)
        probe.logits[i] = (i * 7 + 3 * static_cast<int>(probes_.size())) % 11 * 0.16 - 0.8;
      const std::array box = at.channel == 0 ? std::array{0.8, -0.6, 0.0, 0.1} : std::array{-0.7, 0.9, 1.5, 1.3};
      const bool gives_distances = has_bins_ && fields_ - classes_ == 4;
      for (size_t i = 0; i < box.size(); ++i) probe.logits[i] = box[i] + (gives_distances ? 2 : 0);
    });
    for (size_t i = 0; i < probes_.size(); ++i)
      probes_[i].logits.back() = 3.0 * static_cast<double>(i + 1) / static_cast<double>(probes_.size()) - 1.5;
  }

  bool run_probes() {
    constexpr float kNothing = -12;
    make_probes();
    std::vector<FloatTensor> tensors(draft_.size());
    for (const std::vector<int>& grid : grids_) {
      for (const int layer : grid)
        tensors[layer] = FloatTensor(make_tensor<float>(draft_.layers[layer].shape).shape(), kNothing);
    }
    for (const Probe& probe : probes_) plant(probe, tensors);
    run_tail(draft_, table_.layers, tensors);
    const int fields = table_.fields();
    std::multimap<double, int64_t> found;
    for (int64_t box = 0; box < boxes_ && found.size() <= probes_.size(); ++box) {
      if (const double score = table_.at(tensors, box, fields - 1); score > 0.05) found.emplace(score, box);
    }
    if (found.size() != probes_.size()) return false;
    auto probe = probes_.begin();
    for (const auto& entry : found) {
      for (int field = 0; field < fields; ++field) probe->row.push_back(table_.at(tensors, entry.second, field));
      ++probe;
    }
    return true;
  }

  /// YOLOX's export has three convolutions a grid, and gives the first one's four channels as they are.
  bool leaves_boxes_to_yolox() const {
    const auto is_untouched = [](const Probe& probe) {
      return std::equal(probe.row.begin(), probe.row.begin() + 4, probe.logits.begin(),
                        [](double a, double b) { return std::abs(a - b) < 1e-3; });
    };
    return anchors_ == 1 && grids_.size() > 1 && grids_[0].size() == 3 && std::ranges::all_of(probes_, is_untouched);
  }

  /// In cells.
  double distance_to_side(const Probe& probe, int side) const {
    const int bins = (fields_ - classes_) / 4;
    if (bins == 1) return probe.logits[side];
    double total = 0;
    double moment = 0;
    for (int bin = 0; bin < bins; ++bin) {
      const double weight = portable::exp(probe.logits[side * bins + bin]);
      total += weight;
      moment += bin * weight;
    }
    return moment / total;
  }

  /// Takes each anchor from the first of its probes, so that the second tests the rule.
  void weigh(const Probe& probe, int axis, TailReading& reading) const {
    const double first = probe.row[axis] * reading.unit[axis];
    const double second = probe.row[2 + axis] * reading.unit[axis];
    const bool has_corners = reading.output_rule == BoxRule::corners;
    const double seen_centre = (has_corners ? (first + second) / 2 : first) / probe.stride[axis] - probe.cell[axis];
    const double seen_size = has_corners ? second - first : second;
    const Head& head = reading.head;
    double centre = probe.logits[axis];
    double growth = portable::exp(probe.logits[2 + axis]);
    double anchor = probe.stride[axis];
    if (head.box_rule == BoxRule::yolov8) {
      centre = 0.5 + (distance_to_side(probe, 2 + axis) - distance_to_side(probe, axis)) / 2;
      growth = distance_to_side(probe, 2 + axis) + distance_to_side(probe, axis);
    } else if (head.has_anchors()) {
      centre = 0.5 + (sigmoid_of(probe.logits[axis]) - 0.5) * head.centre_scale / Head::kOne;
      if (head.box_rule == BoxRule::yolov5) growth = std::pow(2 * sigmoid_of(probe.logits[2 + axis]), 2);
      double& known = reading.anchors[{probe.grid, probe.anchor}][axis];
      if (known == 0) known = std::round(64 * seen_size / growth) / 64;
      anchor = known;
    }
    const double size_error = anchor > 0 && anchor < 16384 ? 3 * std::abs(seen_size / (anchor * growth) - 1) : INFINITY;
    const double error = std::max(std::abs(seen_centre - centre), size_error);
    reading.error = std::isnan(error) ? INFINITY : std::max(reading.error, error);
  }

  std::vector<Head> possible_heads() const {
    if (has_bins_) return {head_with(BoxRule::yolov8)};
    std::vector<Head> heads;
    if (anchors_ == 1) heads.push_back(head_with(BoxRule::yolox));
    for (const BoxRule rule : {BoxRule::yolov5, BoxRule::yolo}) {
      for (const double centre_scale : {2.0, 1.0, 1.05, 1.1, 1.2}) {
        heads.push_back(head_with(rule));
        heads.back().centre_scale = to_head_units(centre_scale);
        // YOLOv5's rule comes with one factor.
        if (rule == BoxRule::yolov5) break;
      }
    }
    return heads;
  }

  TailReading best_reading() const {
    const Shape input = draft_.layers[0].shape;
    std::vector<TailReading> readings;
    for (const Head& head : possible_heads()) {
      for (const BoxRule output_rule : {BoxRule::centres, BoxRule::corners}) {
        for (const Pair unit : {Pair{1, 1}, Pair{1.0 * input.width, 1.0 * input.height}})
          readings.push_back({head, output_rule, unit});
      }
    }
    for (TailReading& reading : readings) {
      for (const Probe& probe : probes_) {
        for (const int axis : {0, 1}) weigh(probe, axis, reading);
      }
    }
    return std::ranges::min(readings, {}, &TailReading::error);
  }

  std::vector<Head> heads_of(const TailReading& reading) const {
    std::vector<Head> heads(grids_.size(), reading.head);
    for (size_t grid = 0; grid < grids_.size(); ++grid) {
      heads[grid].layer = grids_[grid][0];
      heads[grid].further_layers.assign(grids_[grid].begin() + 1, grids_[grid].end());
    }
    for (const auto& [place, sides] : reading.anchors) {
      for (const double side : sides) heads[place.first].anchors.push_back(to_head_units(side));
    }
    return heads;
  }

  const Network& draft_;
  Grids grids_;
  int anchors_;
  const BoxTable& table_;
  int64_t boxes_;
  int fields_ = 0;  ///< of one box, in the convolutions' outputs
  int classes_ = 0;
  bool has_bins_ = false;
  std::vector<Probe> probes_;
};

}  // namespace

std::optional<ShownHeads> probe_tail(const Network& draft, const Grids& convolutions, bool is_quantized) {
  constexpr int kMostAnchors = 9;
  const size_t parts = convolutions.empty() ? 0 : convolutions[0].size();
  if (parts == 0 || parts > 3 || convolutions.size() > 8) return std::nullopt;
  Grids grids = convolutions;
  int64_t cells = 0;
  for (std::vector<int>& grid : grids) {
    if (grid.size() != parts) return std::nullopt;
    for (int& layer : grid) layer = with_bias_and_quantizer(draft, layer);
    cells += static_cast<int64_t>(draft.layers[grid[0]].shape.pixels());
  }
  // A head that joins several layers has one box a cell.
  for (int anchors = 1; anchors <= (parts == 1 ? kMostAnchors : 1); ++anchors) {
    const BoxTable table(draft, anchors * cells);
    if (table.layers.empty()) continue;
    std::vector<size_t> order(parts);
    std::iota(order.begin(), order.end(), 0);
    do {
      Grids ordered = grids;
      for (size_t i = 0; i < grids.size() * parts; ++i)
        ordered[i / parts][i % parts] = grids[i / parts][order[i % parts]];
      if (auto shown = Prober(draft, ordered, anchors, table, anchors * cells).run(is_quantized)) return shown;
    } while (std::next_permutation(order.begin(), order.end()));
  }
  return std::nullopt;
}

}  // namespace goldvec::importing
