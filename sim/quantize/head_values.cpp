#include "goldvec/sim/quantize/head_values.hpp"

namespace goldvec {
namespace {

// e^8 is 3,000: past it a probability is 0 or 1 to three places, and a box is under a pixel or beyond any picture.
constexpr float kFlat = 8;

/// Channels that one softmax reads, or else a single one.
struct Run {
  int length;
  bool is_softmax;
};

/// The run that starts at a field of a box.
Run run_at(const Head& head, int before_classes, int field) {
  if (field >= before_classes) return head.class_score == ClassScore::sigmoid ? Run{1, false} : Run{head.classes, true};
  return head.box_rule == BoxRule::yolov8 ? Run{before_classes / 4, true} : Run{1, false};
}

}  // namespace

std::optional<FloatTensor> limited_to_decoded_range(const Network& network, int layer, const FloatTensor& logits) {
  const Head* head = network.head_on(layer);
  const auto reads_it = [&](const FloatLayer& other) { return std::ranges::count(other.inputs, layer) > 0; };
  if (head == nullptr || head->kind != HeadKind::boxes || head->is_decoded() || head->follows_sigmoid ||
      network.layers[layer].activation != Activation::linear || std::ranges::any_of(network.layers, reads_it))
    return std::nullopt;
  int first_channel = 0;
  for (const int part : head->layers()) {
    if (part == layer) break;
    first_channel += network.layers[part].shape.channels;
  }
  const int before_classes = head->fields_before_classes(network.grid_of(*head));
  const int channels = network.layers[layer].shape.channels;
  FloatTensor limited = logits;
  for (size_t pixel = 0; pixel < limited.size(); pixel += channels) {
    for (int c = 0; c < channels;) {
      const int field = (first_channel + c) % (before_classes + head->classes);
      const Run run = run_at(*head, before_classes, field);
      const std::span<float> values = elements(limited).subspan(pixel + c, std::min(run.length, channels - c));
      c += run.length;
      if (!run.is_softmax) values[0] = std::clamp(values[0], -kFlat, kFlat);
      if (!run.is_softmax || (field >= before_classes && head->class_score == ClassScore::identity)) continue;
      const float least = std::min(0.0F, std::ranges::max(values) - kFlat);
      for (float& value : values) value = std::max(value, least);
    }
  }
  return limited;
}

std::vector<int> channels_of_one_kind(const Head& head, Shape grid) {
  const int before_classes = head.fields_before_classes(grid);
  std::vector<int> firsts;
  for (int c = 0; c < grid.channels; ++c) {
    const int field = c % (before_classes + head.classes);
    const bool is_bin = head.box_rule == BoxRule::yolov8 && field < before_classes;
    firsts.push_back(is_bin ? 0 : std::min(field, before_classes));
  }
  return firsts;
}

}  // namespace goldvec
