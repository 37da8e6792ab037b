#include "goldvec/sim/quantize/head_values.hpp"

namespace goldvec {

const Head* sole_box_head(const Network& network, int layer) {
  const auto head =
      std::find_if(network.heads.begin(), network.heads.end(), [&](const Head& each) { return each.layer == layer; });
  if (head == network.heads.end() || head->kind != HeadKind::boxes ||
      network.layers[layer].activation != Activation::linear)
    return nullptr;
  const auto reads_it = [&](const FloatLayer& other) {
    return std::count(other.inputs.begin(), other.inputs.end(), layer) > 0;
  };
  return std::any_of(network.layers.begin(), network.layers.end(), reads_it) ? nullptr : &*head;
}

FloatTensor limit_to_decoded_range(const Head& head, FloatTensor logits) {
  // e^8 is 3,000: past it a probability is 0 or 1 to three places, and a box is under a pixel or beyond any picture.
  constexpr float kFlat = 8;
  const size_t fields = Head::kBoxFields + head.classes;
  for (size_t first = 0; first < logits.size(); first += fields) {
    const std::span<float> anchor = elements(logits).subspan(first, fields);
    for (float& value : anchor.first(head.class_score == ClassScore::sigmoid ? fields : Head::kBoxFields))
      value = std::clamp(value, -kFlat, kFlat);
    if (head.class_score != ClassScore::softmax) continue;
    const std::span<float> classes = anchor.subspan(Head::kBoxFields);
    const float least = std::min(0.0F, *std::max_element(classes.begin(), classes.end()) - kFlat);
    for (float& value : classes) value = std::max(value, least);
  }
  return logits;
}

}  // namespace goldvec
