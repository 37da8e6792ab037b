#include "goldvec/sim/decode/decode.hpp"

#include "goldvec/sim/decode/boxes.hpp"
#include "goldvec/sim/decode/nms.hpp"

namespace goldvec {
namespace {

/// One correctly rounded product and a truncation, so the same on every machine.
int64_t to_fixed(double value) {
  return static_cast<int64_t>(std::max(-1024.0, std::min(1024.0, value)) * fixed::kOne);
}

int bits_beyond(const NumberFormat& format, int bits) { return std::max(0, format.bits - bits); }

int32_t to_source(int64_t coordinate, int64_t start, int64_t placed, int64_t source) {
  const int64_t inside = std::clamp<int64_t>(coordinate - start * Detection::kPixel, 0, placed * Detection::kPixel);
  return static_cast<int32_t>(inside * source / placed);
}

void sort_by_score(std::vector<Detection>& detections) {
  std::stable_sort(detections.begin(), detections.end(),
                   [](const Detection& a, const Detection& b) { return a.score > b.score; });
}

template <class Element>
std::vector<Detection> classify(Shape shape, Shape source, int top, Element element) {
  // Darknet numbers the classes in planar order.
  std::vector<int64_t> values(shape.size());
  for_each_position(shape, [&](Position at) {
    values[(at.channel * shape.height + at.y) * shape.width + at.x] =
        element(shape.index(at), at.channel, FieldForm::logit);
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

template <class LayerType, class AnyTensor>
void require_heads(const Graph<LayerType>& graph, const std::vector<AnyTensor>& tensors, const DecodeOptions& options) {
  require(options.threshold >= 0 && options.threshold <= 1 && options.overlap >= 0 && options.overlap <= 1,
          "the score and NMS thresholds must lie in 0..1");
  require(options.top > 0, "the number of top classes must be positive");
  for (const int layer : graph.head_layers())
    require(tensors.at(layer).size() == graph.layers[layer].shape.size(), "decoding needs the output of {}",
            graph.layers[layer].name);
}

/// `elements_of(layer)` gives a function of an element's index, its channel and a form, which reads it in fixed point.
template <class LayerType, class ElementsOf>
std::vector<Detection> find_candidates(const Graph<LayerType>& graph, const DecodeOptions& options,
                                       ElementsOf elements_of) {
  std::vector<Detection> found;
  for (const Head& head : graph.heads) {
    struct Channel {
      size_t part;
      int own;
      size_t count;
    };
    std::vector<decltype(elements_of(0))> parts;
    std::vector<Channel> channels;
    for (const int layer : head.layers()) {
      const int count = graph.layers[layer].shape.channels;
      for (int c = 0; c < count; ++c) channels.push_back({parts.size(), c, static_cast<size_t>(count)});
      parts.push_back(elements_of(layer));
    }
    const auto read = [&](size_t cell, int field, FieldForm form) {
      if (head.is_transposed) return parts[0](field * channels.size() + cell, static_cast<int>(cell), form);
      const Channel channel = channels[field];
      return parts[channel.part](cell * channel.count + channel.own, channel.own, form);
    };
    BoxReader(head, graph.grid_of(head), graph.layers[0].shape, to_fixed(options.threshold), read).add_boxes(found);
  }
  sort_by_score(found);
  return found;
}

template <class LayerType, class AnyTensor, class ElementsOf>
std::vector<Detection> decode_heads(const Graph<LayerType>& graph, const std::vector<AnyTensor>& tensors, Shape source,
                                    const DecodeOptions& options, ElementsOf elements_of) {
  require_heads(graph, tensors, options);
  require(std::min(source.height, source.width) > 0 && std::max(source.height, source.width) <= kMaxSide,
          "a picture's sides must lie in 1..{}", kMaxSide);
  if (graph.heads.empty()) return {};
  if (const Head& head = graph.heads[0]; head.kind == HeadKind::classes)
    return classify(graph.layers[head.layer].shape, source, options.top, elements_of(head.layer));
  std::vector<Detection> found = find_candidates(graph, options, elements_of);
  const Placement place = place_image(source, graph.layers[0].shape, graph.resize);
  suppress(nms_rule(graph, options.overlap, place), found);
  move_to_picture(found, place, source);
  return found;
}

auto integer_elements(const Layer& layer, const Tensor& values, const std::array<int64_t, 2>* steps) {
  // A step is that of the top 8 bits. Bits below the top 24 are dropped, so that the product fits.
  const int dropped = bits_beyond(layer.quantization, 24);
  const int fraction_bits = bits_beyond(layer.quantization, 8) - dropped;
  return [=, &values, zero_point = layer.quantization.zero_point](size_t index, int channel, FieldForm form) {
    return ((values[index] - zero_point) >> dropped) * steps[channel][static_cast<size_t>(form)] >> fraction_bits;
  };
}

}  // namespace

void move_to_picture(std::span<Detection> detections, Placement place, Shape picture) {
  for (Detection& detection : detections) {
    for (const int i : {0, 2}) detection.box[i] = to_source(detection.box[i], place.left, place.width, picture.width);
    for (const int i : {1, 3}) detection.box[i] = to_source(detection.box[i], place.top, place.height, picture.height);
  }
}

Decoder::Decoder(const Model& model, const DecodeOptions& options)
    : model_(model), options_(options), steps_(model.size()) {
  for (const int layer : model.head_layers()) {
    const Quantization& own = model.layers[layer].quantization;
    for (const double scale : own.scales) {
      const double step = std::ldexp(scale, bits_beyond(own, 8));
      steps_[layer].push_back({to_fixed(step), to_fixed(step * std::numbers::log2e)});
    }
  }
}

std::vector<Detection> Decoder::decode(const Activations& tensors, Shape source) const {
  return decode_heads(model_, tensors, source, options_, [&](int layer) {
    return integer_elements(model_.layers[layer], tensors[layer], steps_[layer].data());
  });
}

std::vector<Detection> Decoder::candidates(const Activations& tensors) const {
  require_heads(model_, tensors, options_);
  return find_candidates(model_, options_, [&](int layer) {
    return integer_elements(model_.layers[layer], tensors[layer], steps_[layer].data());
  });
}

std::vector<Detection> decode_float(const Network& network, const std::vector<FloatTensor>& tensors, Shape source,
                                    const DecodeOptions& options) {
  return decode_heads(network, tensors, source, options, [&](int layer) {
    return [values = tensors[layer].data()](size_t index, int, FieldForm form) {
      return to_fixed(values[index] * (form == FieldForm::logit ? std::numbers::log2e : 1));
    };
  });
}

}  // namespace goldvec
