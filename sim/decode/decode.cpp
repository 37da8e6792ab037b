#include "goldvec/sim/decode/decode.hpp"

#include <numbers>
#include <numeric>

#include "goldvec/sim/decode/nms.hpp"
#include "goldvec/sim/image/preprocess.hpp"

namespace goldvec {
namespace {

/// One correctly rounded product and a truncation, so the same on every machine.
int64_t to_fixed(double value) {
  return static_cast<int64_t>(std::max(-1024.0, std::min(1024.0, value)) * fixed::kOne);
}

int bits_beyond(const NumberFormat& format, int bits) { return std::max(0, format.bits - bits); }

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

/// `logit(index, channel)` is an element of the head's tensor in fixed point, times log2(e).
template <class Logit>
void add_boxes(const Head& head, Shape grid, Shape input, int64_t threshold, Logit logit,
               std::vector<Detection>& found) {
  // No logit below this has a sigmoid that passes the threshold, which spares computing nearly all of them.
  const int64_t useless =
      threshold == 0 ? INT64_MIN : fixed::log2(threshold) - fixed::kBits * fixed::kOne - fixed::kOne / 16;
  std::vector<int64_t> probabilities(head.classes);
  for_each_position({grid.height, grid.width, head.anchor_count()}, [&](Position at) {
    const int first = at.channel * (Head::kBoxFields + head.classes);
    const auto field = [&, start = grid.index({at.y, at.x, first})](int offset) {
      return logit(start + offset, first + offset);
    };
    if (field(Head::kObjectness) < useless) return;
    for (int k = 0; k < head.classes; ++k) {
      const int64_t value = probabilities[k] = field(Head::kBoxFields + k);
      if (head.class_score == ClassScore::sigmoid) probabilities[k] = value < useless ? 0 : fixed::sigmoid2(value);
      if (head.class_score == ClassScore::identity)
        probabilities[k] =
            fixed::multiply(std::clamp(value, int64_t{0}, 127 * fixed::kOne), to_fixed(std::numbers::ln2));
    }
    if (head.class_score == ClassScore::softmax) softmax2(probabilities);
    const int32_t* anchor = &head.anchors[size_t{2} * at.channel];
    const auto [left, right] = box_ends(head, at.x, grid.width, input.width, field(0), field(2), anchor[0]);
    const auto [top, bottom] = box_ends(head, at.y, grid.height, input.height, field(1), field(3), anchor[1]);
    const int64_t objectness = fixed::sigmoid2(field(Head::kObjectness));
    for (int k = 0; k < head.classes; ++k) {
      const int64_t score = fixed::multiply(objectness, probabilities[k]);
      if (score > threshold) found.push_back({k, static_cast<int32_t>(score), {left, top, right, bottom}});
    }
  });
}

template <class Logit>
std::vector<Detection> classify(Shape shape, Shape source, int top, Logit logit) {
  // Darknet numbers the classes in planar order.
  std::vector<int64_t> values(shape.size());
  for_each_position(shape, [&](Position at) {
    values[(at.channel * shape.height + at.y) * shape.width + at.x] = logit(shape.index(at), at.channel);
  });
  softmax2(values);
  std::vector<Detection> found;
  for (int k = 0; k < std::ssize(values); ++k) {
    found.push_back({k,
                     static_cast<int32_t>(values[k]),
                     {0, 0, source.width * Detection::kPixel, source.height * Detection::kPixel}});
  }
  sort_by_score(found);
  found.resize(std::min<size_t>(found.size(), top));
  return found;
}

/// `logits_of(i)` gives the `logit` function of head i.
template <class LayerType, class AnyTensor, class LogitsOf>
std::vector<Detection> decode_heads(const Graph<LayerType>& graph, const std::vector<AnyTensor>& tensors, Shape source,
                                    const DecodeOptions& options, LogitsOf logits_of) {
  require(options.threshold >= 0 && options.threshold <= 1 && options.overlap >= 0 && options.overlap <= 1,
          "the score and NMS thresholds must lie in 0..1");
  require(options.top > 0, "the number of top classes must be positive");
  require(std::min(source.height, source.width) > 0 && std::max(source.height, source.width) <= kMaxSide,
          "a picture's sides must lie in 1..{}", kMaxSide);
  std::vector<Detection> found;
  for (size_t i = 0; i < graph.heads.size(); ++i) {
    const Head& head = graph.heads[i];
    const LayerType& layer = graph.layers[head.layer];
    require(tensors.at(head.layer).size() == layer.shape.size(), "decoding needs the output of {}", layer.name);
    if (head.kind == HeadKind::classes) return classify(layer.shape, source, options.top, logits_of(i));
    add_boxes(head, layer.shape, graph.layers[0].shape, to_fixed(options.threshold), logits_of(i), found);
  }
  if (found.empty()) return found;
  sort_by_score(found);
  const Placement place = place_image(source, graph.layers[0].shape, graph.resize);
  suppress({to_fixed(options.overlap), graph.heads.back().distance_exponent, place.width, place.height}, found);
  for (Detection& detection : found) {
    for (const int i : {0, 2}) detection.box[i] = to_source(detection.box[i], place.left, place.width, source.width);
    for (const int i : {1, 3}) detection.box[i] = to_source(detection.box[i], place.top, place.height, source.height);
  }
  return found;
}

}  // namespace

Decoder::Decoder(const Model& model, const DecodeOptions& options) : model_(model), options_(options) {
  for (const Head& head : model.heads) {
    const Quantization& logits = model.layers[head.layer].quantization;
    std::vector<int64_t>& steps = steps_.emplace_back();
    for (const double scale : logits.scales)
      steps.push_back(to_fixed(std::ldexp(scale, bits_beyond(logits, 8)) * std::numbers::log2e));
  }
}

std::vector<Detection> Decoder::decode(const Activations& tensors, Shape source) const {
  return decode_heads(model_, tensors, source, options_, [&](size_t head) {
    const int layer = model_.heads[head].layer;
    const NumberFormat format = model_.layers[layer].quantization;
    // A step is that of the top 8 bits. Bits below the top 24 are dropped, so that the product fits.
    const int dropped = bits_beyond(format, 24);
    const int fraction_bits = bits_beyond(format, 8) - dropped;
    return [=, &values = tensors[layer], steps = steps_[head].data()](size_t index, int channel) {
      return ((values[index] - format.zero_point) >> dropped) * steps[channel] >> fraction_bits;
    };
  });
}

std::vector<Detection> decode_float(const Network& network, const std::vector<FloatTensor>& tensors, Shape source,
                                    const DecodeOptions& options) {
  return decode_heads(network, tensors, source, options, [&](size_t head) {
    return [values = tensors[network.heads[head].layer].data()](size_t index, int) {
      return to_fixed(values[index] * std::numbers::log2e);
    };
  });
}

}  // namespace goldvec
