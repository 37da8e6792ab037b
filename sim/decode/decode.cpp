#include "goldvec/sim/decode/decode.hpp"

#include <numbers>
#include <numeric>

#include "goldvec/sim/decode/nms.hpp"
#include "goldvec/sim/image/preprocess.hpp"

namespace goldvec {
namespace {

/// One correctly rounded product and a truncation, so the same on every machine.
int64_t to_fixed(double value) { return static_cast<int64_t>(std::min(value, 1024.0) * fixed::kOne); }

/// Replaces base-2 logits by probabilities.
void softmax2(std::span<int64_t> values) {
  const int64_t largest = *std::max_element(values.begin(), values.end());
  int64_t total = 0;
  for (int64_t& value : values) total += value = fixed::exp2(value - largest);
  const int64_t inverse = fixed::kOne * fixed::kOne / total;
  for (int64_t& value : values) value = fixed::multiply(value, inverse);
}

/// The two ends of a box along one axis, in network pixels times Detection::kPixel.
std::pair<int32_t, int32_t> box_ends(const Head& head, int cell, int cells, int pixels, int64_t centre_logit,
                                     int64_t size_logit, int64_t anchor) {
  constexpr int64_t kLongest = int64_t{16384} * Detection::kPixel;

  const int64_t offset =
      fixed::kOne / 2 + (((fixed::sigmoid2(centre_logit) - fixed::kOne / 2) * head.centre_scale) >> 16);
  const int64_t centre = ((cell * fixed::kOne + offset) >> 8) * pixels / cells >> 8;
  const int64_t growth = fixed::exp2(std::min(size_logit, 14 * fixed::kOne));
  const int64_t size = std::min(fixed::multiply(anchor / (Head::kOne / Detection::kPixel), growth), kLongest);
  return {static_cast<int32_t>(centre - size / 2), static_cast<int32_t>(centre - size / 2 + size)};
}

int32_t to_source(int64_t coordinate, int64_t start, int64_t placed, int64_t source) {
  const int64_t inside = std::clamp<int64_t>(coordinate - start * Detection::kPixel, 0, placed * Detection::kPixel);
  return static_cast<int32_t>(inside * source / placed);
}

void sort_by_score(std::vector<Detection>& detections) {
  std::stable_sort(detections.begin(), detections.end(),
                   [](const Detection& a, const Detection& b) { return a.score > b.score; });
}

}  // namespace

Decoder::Decoder(const Model& model, const DecodeOptions& options) : model_(model), options_(options) {
  require(options.threshold >= 0 && options.threshold <= 1 && options.overlap >= 0 && options.overlap <= 1,
          "the score and NMS thresholds must lie in 0..1");
  require(options.top > 0, "the number of top classes must be positive");
  threshold_ = to_fixed(options.threshold);
  for (const Head& head : model.heads) {
    const Quantization& quantization = model.layers[head.layer].quantization;
    auto& channels = channels_.emplace_back();
    for (const double scale : quantization.scales) {
      Channel channel{to_fixed(scale), to_fixed(scale * std::numbers::log2e), -255};
      for (int stride = 256; stride > 0; stride /= 2) {
        if (fixed::sigmoid2((channel.least_useful + stride - 1) * channel.step_log2) <= threshold_)
          channel.least_useful += stride;
      }
      channels.push_back(channel);
    }
  }
}

void Decoder::add_boxes(size_t head_index, const Tensor& tensor, std::vector<Detection>& found) const {
  const Head& head = model_.heads[head_index];
  const Shape grid = shape_of(tensor);
  const Shape input = model_.input().shape;
  const ByteType type = model_.layers[head.layer].quantization;
  std::vector<int64_t> probabilities(head.classes);
  for_each_position({grid.height, grid.width, head.anchor_count()}, [&](Position at) {
    const int first = at.channel * (Head::kBoxFields + head.classes);
    const int8_t* bytes = tensor.data() + grid.index({at.y, at.x, first});
    const Channel* channels = &channels_[head_index][first];
    const auto logit = [&](int field) { return type.centred(bytes[field]) * channels[field].step_log2; };
    const auto useful = [&](int field) { return type.centred(bytes[field]) >= channels[field].least_useful; };
    if (!useful(Head::kObjectness)) return;
    for (int k = 0; k < head.classes; ++k) {
      const int field = Head::kBoxFields + k;
      probabilities[k] =
          head.class_score == ClassScore::softmax ? logit(field)
          : head.class_score == ClassScore::identity
              ? std::clamp(type.centred(bytes[field]) * channels[field].step, int64_t{0}, 127 * fixed::kOne)
          : useful(field) ? fixed::sigmoid2(logit(field))
                          : 0;
    }
    if (head.class_score == ClassScore::softmax) softmax2(probabilities);
    const int32_t* anchor = &head.anchors[size_t{2} * at.channel];
    const auto [left, right] = box_ends(head, at.x, grid.width, input.width, logit(0), logit(2), anchor[0]);
    const auto [top, bottom] = box_ends(head, at.y, grid.height, input.height, logit(1), logit(3), anchor[1]);
    const int64_t objectness = fixed::sigmoid2(logit(Head::kObjectness));
    for (int k = 0; k < head.classes; ++k) {
      const int64_t score = fixed::multiply(objectness, probabilities[k]);
      if (score > threshold_) found.push_back({k, static_cast<int32_t>(score), {left, top, right, bottom}});
    }
  });
}

std::vector<Detection> Decoder::classify(const Tensor& tensor, Shape source) const {
  const ByteType type = model_.layers[model_.heads[0].layer].quantization;
  const Shape shape = shape_of(tensor);
  // Darknet numbers the classes in planar order.
  std::vector<int64_t> values(tensor.size());
  for_each_position(shape, [&](Position at) {
    values[(at.channel * shape.height + at.y) * shape.width + at.x] =
        type.centred(tensor(at.y, at.x, at.channel)) * channels_[0][at.channel].step_log2;
  });
  softmax2(values);
  std::vector<Detection> found;
  for (int k = 0; k < std::ssize(values); ++k) {
    found.push_back({k,
                     static_cast<int32_t>(values[k]),
                     {0, 0, source.width * Detection::kPixel, source.height * Detection::kPixel}});
  }
  sort_by_score(found);
  found.resize(std::min<size_t>(found.size(), options_.top));
  return found;
}

std::vector<Detection> Decoder::decode(const Activations& tensors, Shape source) const {
  std::vector<Detection> found;
  for (size_t i = 0; i < model_.heads.size(); ++i) {
    const Head& head = model_.heads[i];
    const Tensor& tensor = tensors.at(head.layer);
    require(shape_of(tensor) == model_.layers[head.layer].shape, "decoding needs the output of {}",
            model_.layers[head.layer].name);
    if (head.kind == HeadKind::classes) return classify(tensor, source);
    add_boxes(i, tensor, found);
  }
  if (found.empty()) return found;
  sort_by_score(found);
  const Placement place = place_image(source, model_.input().shape, model_.resize);
  suppress({to_fixed(options_.overlap), model_.heads.back().distance_exponent, place.width, place.height}, found);
  for (Detection& detection : found) {
    for (const int i : {0, 2}) detection.box[i] = to_source(detection.box[i], place.left, place.width, source.width);
    for (const int i : {1, 3}) detection.box[i] = to_source(detection.box[i], place.top, place.height, source.height);
  }
  return found;
}

}  // namespace goldvec
