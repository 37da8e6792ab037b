// What a float network and an integer model show alike.
#pragma once

#include "goldvec/golden/support/table.hpp"
#include "goldvec/sim/graph/graph.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {

template <class LayerType>
std::string geometry_text(const Graph<LayerType>& graph, int index) {
  const Node& layer = graph.layers[index];
  const auto& [y, x] = layer.window;
  std::vector<std::string> parts;
  if (layer.is(ops::conv) || layer.window.taps() > 1) parts.push_back(fmt::format("{}x{}", y.size, x.size));
  if (y.stride * x.stride > 1)
    parts.push_back(y.stride == x.stride ? fmt::format("stride {}", y.stride)
                                         : fmt::format("stride {},{}", y.stride, x.stride));
  if (layer.groups > 1) parts.push_back(fmt::format("{} groups", layer.groups));
  for (const int source : layer.inputs) {
    if (layer.inputs.size() > 1 || source != index - 1) parts.push_back(graph.layers[source].name);
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

template <class LayerType>
Json node_json(const Graph<LayerType>& graph, const Node& layer) {
  Json json{{"name", layer.name},
            {"op", layer.op->name},
            {"inputs", Json::array()},
            {"shape", {layer.shape.channels, layer.shape.height, layer.shape.width}}};
  for (const int source : layer.inputs) json["inputs"].push_back(graph.layers[source].name);
  if (!layer.source_tensor.empty()) json["source_tensor"] = layer.source_tensor;
  return json;
}

/// A line for each head.
template <class LayerType>
Rendering render_heads(const Graph<LayerType>& graph) {
  Rendering result{graph.heads.empty() ? "" : "\n", Json::array()};
  for (const Head& head : graph.heads) {
    std::vector<std::string> layers;
    for (const int layer : head.layers()) layers.push_back(graph.layers[layer].name);
    std::vector<double> anchors;
    if (head.has_anchors()) {
      for (const int32_t side : head.anchors) anchors.push_back(static_cast<double>(side) / Head::kOne);
    }
    const std::string_view rule = head.kind == HeadKind::classes ? name_of(head.kind) : name_of(head.box_rule);
    result.text += fmt::format("head on {}: {}, {} classes{}{:g}\n", fmt::join(layers, " and "), rule, head.classes,
                               anchors.empty() ? "" : ", anchors ", fmt::join(anchors, ","));
    result.json.push_back({{"layers", layers}, {"rule", rule}, {"classes", head.classes}, {"anchors", anchors}});
  }
  return result;
}

}  // namespace goldvec
