// From the fields of one head to its boxes.
#pragma once

#include <numbers>

#include "goldvec/sim/decode/decode.hpp"

namespace goldvec {

/// What a field is read as, in fixed point: its real value, or that times log2(e).
enum class FieldForm { real, logit };

/// Replaces base-2 logits by probabilities.
inline void softmax2(std::span<int64_t> values) {
  const int64_t largest = *std::max_element(values.begin(), values.end());
  int64_t total = 0;
  for (int64_t& value : values) total += value = fixed::exp2(value - largest);
  const int64_t inverse = fixed::kOne * fixed::kOne / total;
  for (int64_t& value : values) value = fixed::multiply(value, inverse);
}

/// `read(cell, channel, form)` is a field of the head's grid.
template <class Read>
class BoxReader {
 public:
  BoxReader(const Head& head, Shape grid, Shape input, int64_t threshold, Read read)
      : head_(head),
        grid_(grid),
        input_(input),
        threshold_(threshold),
        read_(read),
        before_classes_(head.fields_before_classes(grid)),
        has_objectness_(before_classes_ == Head::kBoxFields),
        has_probabilities_(head.follows_sigmoid || head.is_decoded()),
        useless_(threshold == 0 ? INT64_MIN : fixed::log2(threshold) - fixed::kBits * fixed::kOne - fixed::kOne / 16),
        scores_(head.classes) {}

  /// In the order of row, column, anchor and class.
  void add_boxes(std::vector<Detection>& found) {
    for_each_position({grid_.height, grid_.width, head_.anchor_count()}, [&](Position at) {
      at_ = at;
      const int64_t objectness = has_objectness_ ? probability(Head::kObjectness) : fixed::kOne;
      // Only an unnormalised class score can lift an anchor whose objectness is under the threshold.
      if (objectness == 0 || (objectness <= threshold_ && head_.class_score != ClassScore::identity)) return;
      read_classes();
      std::optional<std::array<int32_t, 4>> box;
      for (int k = 0; k < head_.classes; ++k) {
        const int64_t score = fixed::multiply(objectness, scores_[k]);
        if (score <= threshold_) continue;
        if (!box) box = read_box();
        found.push_back({k, static_cast<int32_t>(score), *box});
      }
    });
  }

 private:
  static constexpr int64_t kLongest = int64_t{16384} * Detection::kPixel;

  int64_t field(int index, FieldForm form) const {
    return read_(size_t{1} * at_.y * grid_.width + at_.x, at_.channel * (before_classes_ + head_.classes) + index,
                 form);
  }
  int64_t real(int index) const {
    return std::clamp(field(index, FieldForm::real), -16384 * fixed::kOne, 16384 * fixed::kOne);
  }

  int64_t sigmoid(int index) const {
    return has_probabilities_ ? std::clamp(real(index), int64_t{0}, fixed::kOne)
                              : fixed::sigmoid2(field(index, FieldForm::logit));
  }

  /// 0 for a logit whose sigmoid cannot pass the threshold, which spares computing nearly all of them.
  int64_t probability(int index) const {
    return !has_probabilities_ && field(index, FieldForm::logit) < useless_ ? 0 : sigmoid(index);
  }

  void read_classes() {
    constexpr auto kLogOfTwo = static_cast<int64_t>(std::numbers::ln2 * fixed::kOne);
    for (int k = 0; k < head_.classes; ++k) {
      const int index = before_classes_ + k;
      scores_[k] = head_.class_score == ClassScore::sigmoid ? probability(index) : field(index, FieldForm::logit);
      if (head_.class_score == ClassScore::identity)
        scores_[k] = fixed::multiply(std::clamp(scores_[k], int64_t{0}, 127 * fixed::kOne), kLogOfTwo);
    }
    if (head_.class_score == ClassScore::softmax) softmax2(scores_);
  }

  /// In cells.
  int64_t distance_to_side(int side) const {
    const int bins = before_classes_ / 4;
    if (bins == 1) return real(side);
    std::array<int64_t, 64> room{};
    const std::span<int64_t> shares(room.data(), bins);
    for (int bin = 0; bin < bins; ++bin) shares[bin] = field(side * bins + bin, FieldForm::logit);
    softmax2(shares);
    int64_t mean = 0;
    for (int bin = 0; bin < bins; ++bin) mean += bin * shares[bin];
    return mean;
  }

  /// The two ends of the box along x (0) or y (1), in network pixels times Detection::kPixel.
  std::pair<int64_t, int64_t> ends(int axis) const {
    const int cells = axis == 0 ? grid_.width : grid_.height;
    const int pixels = axis == 0 ? input_.width : input_.height;
    const auto place = [&](int64_t offset) {
      return (((axis == 0 ? at_.x : at_.y) * fixed::kOne + offset) >> 8) * pixels / cells >> 8;
    };
    const auto around = [](int64_t centre, int64_t size) {
      const int64_t limited = std::min(size, kLongest);
      return std::pair{centre - limited / 2, centre - limited / 2 + limited};
    };
    const auto exponential = [&] { return fixed::exp2(std::min(field(2 + axis, FieldForm::logit), 14 * fixed::kOne)); };
    if (head_.box_rule == BoxRule::yolov8)
      return {place(fixed::kOne / 2 - distance_to_side(axis)), place(fixed::kOne / 2 + distance_to_side(2 + axis))};
    if (head_.box_rule == BoxRule::yolox)
      return around(place(real(axis)),
                    fixed::multiply(std::min(int64_t{pixels} * Detection::kPixel / cells, kLongest), exponential()));
    const int64_t anchor = head_.anchors[size_t{2} * at_.channel + axis];
    if (head_.is_decoded()) {
      const int64_t first = (real(axis) >> 8) * anchor >> 24;
      const int64_t second = (real(2 + axis) >> 8) * anchor >> 24;
      return head_.box_rule == BoxRule::corners ? std::pair{first, second} : around(first, second);
    }
    const int64_t offset = fixed::kOne / 2 + (((sigmoid(axis) - fixed::kOne / 2) * head_.centre_scale) >> 16);
    const int64_t growth =
        head_.box_rule == BoxRule::yolo ? exponential() : fixed::multiply(2 * sigmoid(2 + axis), 2 * sigmoid(2 + axis));
    return around(place(offset), fixed::multiply(anchor / (Head::kOne / Detection::kPixel), growth));
  }

  std::array<int32_t, 4> read_box() const {
    // Areas of boxes that reach this far still fit the products of NMS.
    const int64_t reach = int64_t{std::max(input_.width, input_.height)} * Detection::kPixel + kLongest;
    std::array<int32_t, 4> box{};
    for (const int axis : {0, 1}) {
      const auto [low, high] = ends(axis);
      box[axis] = static_cast<int32_t>(std::clamp(low, -reach, reach));
      box[2 + axis] = static_cast<int32_t>(std::clamp<int64_t>(high, box[axis], box[axis] + kLongest));
    }
    return box;
  }

  const Head& head_;
  Shape grid_;
  Shape input_;
  int64_t threshold_;
  Read read_;
  int before_classes_;
  bool has_objectness_;
  bool has_probabilities_;
  int64_t useless_;
  std::vector<int64_t> scores_;
  Position at_{};  ///< the cell, and the anchor as its channel
};

}  // namespace goldvec
