#include "goldvec/golden/report/network_summary.hpp"

#include "goldvec/golden/report/graph_summary.hpp"
#include "goldvec/sim/import/load.hpp"

namespace goldvec {
namespace {

Rendering render_network(const Network& network) {
  Table table({"layer", "output", "from", "activation", "in the file"});
  Json layers = Json::array();
  int64_t macs = 0;
  for (int i = 0; i < network.size(); ++i) {
    const FloatLayer& layer = network.layers[i];
    const std::string activation(name_of(layer.activation));
    table.add({layer.name, layer.shape.text(), geometry_text(network, i),
               layer.activation == Activation::linear ? "" : activation, printable(layer.source_tensor)});
    Json& json = layers.emplace_back(node_json(network, layer));
    json["activation"] = activation;
    macs += count_macs(layer, network.input_shapes(layer));
  }
  const Rendering heads = render_heads(network);
  return {fmt::format("{}: {} in float, {:.4g} GMAC, pictures fitted by {}\n\n{}{}", printable(network.name),
                      counted(network.size() - network.input_count(), "layer"), static_cast<double>(macs) / 1e9,
                      name_of(network.resize), table.text(), heads.text),
          {{"name", network.name},
           {"macs", macs},
           {"resize", name_of(network.resize)},
           {"layers", layers},
           {"heads", heads.json}}};
}

}  // namespace

Rendering inspect_network(const fs::path& path, std::optional<int> size, const std::string& layer) {
  NetworkSource source;
  source.network = path.string();
  source.size = size;
  // The layers do not depend on the weights.
  if (extension_of(path) == "cfg") source.random_seed = 0;
  const Loaded loaded = load_network(source);
  require(layer.empty() || loaded.model, "{}: a float layer has no integer constants to show; quantize it first",
          source.network);
  Rendering result = !loaded.model   ? render_network(*loaded.network)
                     : layer.empty() ? render_model(*loaded.model)
                                     : render_layer(*loaded.model, loaded.model->find_layer(layer));
  result.json["quantized"] = loaded.model.has_value();
  result.json["notes"] = loaded.notes;
  return result;
}

}  // namespace goldvec
