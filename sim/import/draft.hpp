#pragma once

#include <numeric>
#include "goldvec/sim/graph/builder.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::importing {

inline Node node_of(const Operator& op, std::vector<int> inputs, const Window& window = {}) {
  Node node;
  node.op = &op;
  node.inputs = std::move(inputs);
  node.window = window;
  return node;
}

/// Whether a layer that moves values leaves each in its channel.
inline bool keeps_channels(const Node& node) {
  if (node.is(ops::pad)) return ChannelPadding::of(node).before + ChannelPadding::of(node).after == 0;
  return node.op->channel_source == same_channel || node.op->channel_source == same_channel_of_each;
}

/// A graph while it is imported: a layer's name is only its kind, and layers that nothing reads may lie in it.
template <class GraphType>
struct Draft : GraphType {
  using LayerType = typename decltype(GraphType::layers)::value_type;
  using GraphType::layers;
  using GraphType::outputs;

  explicit Draft(std::span<const Node> input_nodes) {
    for (const Node& input : input_nodes) static_cast<Node&>(layers.emplace_back()) = input;
    this->intakes.resize(layers.size());
  }

  /// Gives a node its shape, and reads past a padding layer where a convolution can do that itself.
  LayerType start(Node node) const {
    if (const Node& source = layers[node.inputs[0]];
        node.is(ops::conv) && source.is(ops::pad) && keeps_channels(source)) {
      for (const auto axis : {&Window::y, &Window::x}) {
        (node.window.*axis).pad_before += (source.window.*axis).pad_before;
        (node.window.*axis).pad_after += (source.window.*axis).pad_after;
      }
      node.inputs = source.inputs;
    }
    node.shape = infer_shape(node, this->input_shapes(node));
    if (node.name.empty()) node.name = node.op->name;
    LayerType layer;
    static_cast<Node&>(layer) = std::move(node);
    return layer;
  }

  int append(LayerType layer) {
    // Fusion takes some of each back.
    require(layers.size() < 4 * kMaxLayers &&
                (elements_ += static_cast<int64_t>(layer.shape.size())) <= 4 * kMaxNetworkElements,
            "the network is over the limit of {} layers or {} elements", kMaxLayers, kMaxNetworkElements);
    layers.push_back(std::move(layer));
    return this->size() - 1;
  }

  bool is_unread_input(int index) const {
    const auto reads_it = [&](const Node& node) {
      return std::count(node.inputs.begin(), node.inputs.end(), index) > 0;
    };
    return this->is_input(index) && std::none_of(layers.begin(), layers.end(), reads_it);
  }

  void add_class_head(int layer) {
    const Shape shape = layers[layer].shape;
    if (shape.pixels() == 1 && this->heads.empty())
      this->heads.push_back({layer, HeadKind::classes, ClassScore::softmax, shape.channels, {}});
  }

  /// How often each layer is read on the way to an output. Being an output, or a head's input, counts too.
  std::vector<int> reads() const {
    std::vector<int> counts(layers.size());
    for (const int layer : outputs) ++counts[layer];
    for (const int layer : this->head_layers()) ++counts[layer];
    for (int i = this->size() - 1; !this->is_input(i); --i) {
      for (const int source : layers[i].inputs) counts[source] += counts[i] > 0 ? 1 : 0;
    }
    return counts;
  }

  /// Offers each layer that is the only reader of its one input to `absorb(input, layer)`, which returns whether the
  /// input now gives what the layer gave.
  template <class Absorb>
  void fuse(Absorb absorb) {
    std::vector<int> counts = reads();
    std::vector<int> holder(layers.size());
    std::iota(holder.begin(), holder.end(), 0);
    for (int i = this->input_count(); i < this->size(); ++i) {
      LayerType& layer = layers[i];
      for (int& source : layer.inputs) source = holder[source];
      const int source = layer.inputs[0];
      const bool is_only_reader = counts[i] > 0 && layer.inputs.size() == 1 && counts[source] == 1;
      if (!is_only_reader || this->is_input(source) || !absorb(layers[source], layer)) continue;
      layers[source].source_tensor = layer.source_tensor;
      holder[i] = source;
      counts[source] = counts[i];
    }
    this->renumber_ends(holder);
  }

  /// Drops what nothing reads, and numbers the names. `copy(layer)` makes a layer that repeats one.
  template <class Copy>
  GraphType finish(Copy copy) {
    // An output is a layer of its own, so that no later layer constrains where it is kept.
    for (int& output : outputs) {
      if (this->is_input(output) || (reads()[output] > 1 && this->head_on(output) == nullptr)) output = copy(output);
    }
    std::erase_if(this->heads, [&](const Head& head) { return this->is_input(head.layer); });
    const std::vector<int> counts = reads();
    place.assign(layers.size(), kDropped);
    std::iota(place.begin(), place.begin() + this->input_count(), 0);
    int kept = this->input_count();
    for (int i = this->input_count(); i < this->size(); ++i) {
      if (counts[i] == 0) continue;
      for (int& source : layers[i].inputs) source = place[source];
      layers[i].name = fmt::format("{:03}_{}", kept - this->input_count(), layers[i].name);
      place[i] = kept++;
      std::swap(layers[place[i]], layers[i]);
    }
    layers.resize(kept);
    this->renumber_ends(place);
    outputs = this->usual_outputs();
    return std::move(*this);
  }

  static constexpr int kDropped = -1;
  /// Where `finish` has put each layer.
  std::vector<int> place;

 private:
  int64_t elements_ = 0;
};

}  // namespace goldvec::importing
