#pragma once

#include "goldvec/sim/graph/network.hpp"
#include "goldvec/sim/graph/operator.hpp"

namespace goldvec {

Node input_node(std::string name, Shape shape);

/// A network with only its input, which is named "input".
Network start_network(Shape input);

/// Adds an input to a graph that has no other layers yet. Returns its index.
template <class LayerType>
int append_input(Graph<LayerType>& graph, LayerType layer) {
  require(graph.size() <= graph.input_count(), "the inputs must come before every other layer");
  graph.layers.push_back(std::move(layer));
  graph.intakes.resize(graph.size());
  return graph.size() - 1;
}

/// Checks a node against its inputs and gives it its shape. With no inputs it reads the last layer, and with no name
/// it gets its number and operator.
template <class LayerType>
void place_node(const Graph<LayerType>& graph, Node& node) {
  require(graph.layers.size() < kMaxLayers, "a network has at most {} layers", kMaxLayers);
  require(!node.is(ops::input), "the inputs must come before every other layer");
  if (node.name.empty()) node.name = fmt::format("{:03}_{}", graph.size() - graph.input_count(), node.op->name);
  if (node.inputs.empty()) node.inputs = {graph.size() - 1};
  for (const int source : node.inputs)
    require(source >= 0 && source < graph.size(), "input {} is not an earlier layer", source);
  node.shape = infer_shape(node, graph.input_shapes(node));
}

/// Appends a layer that was placed, as an output in place of those that it reads. Returns its index.
template <class LayerType>
int append_placed(Graph<LayerType>& graph, LayerType layer) {
  for (const int source : layer.inputs) {
    if (graph.head_on(source) == nullptr) std::erase(graph.outputs, source);
  }
  graph.outputs.push_back(graph.size());
  graph.layers.push_back(std::move(layer));
  return graph.size() - 1;
}

/// Places a float layer, checks any weights that it has yet, and appends it.
int append_layer(Network& network, FloatLayer layer);

/// Checks that a head fits its layer and the other heads.
template <class LayerType>
void append_head(Graph<LayerType>& graph, Head head) {
  for (const int layer : head.layers())
    require(!graph.is_input(layer) && layer < graph.size(), "a head must read a layer");
  validate(head, graph.shapes_of(head.layers()));
  require(graph.heads.empty() || (head.kind == graph.heads[0].kind && head.classes == graph.heads[0].classes),
          "the heads differ in kind or in classes");
  graph.heads.push_back(std::move(head));
  graph.outputs = graph.usual_outputs();
}

/// Anchors and other real factors, as a Head holds them.
int32_t to_head_units(double value);

/// (filter, row, column, channel within the group) for a convolution.
std::array<size_t, 4> weight_shape(const Network& network, const FloatLayer& layer);

}  // namespace goldvec
