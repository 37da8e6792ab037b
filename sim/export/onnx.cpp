#include "goldvec/sim/export/onnx.hpp"

#include "goldvec/sim/export/onnx_layer.hpp"

namespace goldvec {
namespace exporting {
namespace {

void declare(const Layer& layer, ::onnx::ValueInfoProto& info) {
  const Quantization& own = layer.quantization;
  const auto [finest, coarsest] = std::minmax_element(own.scales.begin(), own.scales.end());
  info.set_name(layer.name);
  info.set_doc_string(fmt::format(
      "{}zero point {}, scale {}", own.bits == own.storage().bits() ? "" : own.name() + ", ", own.zero_point,
      *finest == *coarsest ? fmt::format("{}", *finest) : fmt::format("{}", fmt::join(own.scales, " "))));
  auto& type = *info.mutable_type()->mutable_tensor_type();
  type.set_elem_type(type_of(own.storage()));
  for (const int64_t side : planar_dims(layer.shape)) {
    auto& dim = *type.mutable_shape()->add_dim();
    side < 0 ? dim.set_dim_param("batch") : dim.set_dim_value(side);
  }
}

}  // namespace
}  // namespace exporting

void save_onnx(const fs::path& path, const Model& model) {
  using namespace exporting;
  ::onnx::ModelProto file;
  file.set_ir_version(8);
  file.set_producer_name("goldvec");
  file.add_opset_import()->set_version(18);
  ::onnx::GraphProto& graph = *file.mutable_graph();
  graph.set_name("goldvec");
  OnnxWriter writer(graph);
  for (const Layer& input : model.inputs()) declare(input, *graph.add_input());
  for (int i = model.input_count(); i < model.size(); ++i) {
    const Layer& layer = model.layers[i];
    std::vector<Wire> inputs;
    for (const int source : layer.inputs) inputs.push_back({&writer, model.layers[source].name});
    writer.prefix = layer.name;
    const Wire result = located("layer " + layer.name, [&] { return write_layer(writer, model, layer, inputs); });
    writer.rename(result, layer.name);
    declare(layer, model.is_output(i) ? *graph.add_output() : *graph.add_value_info());
  }
  write_file(path, file.SerializeAsString(), FileKind::onnx);
}

}  // namespace goldvec
