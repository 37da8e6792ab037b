#include "goldvec/sim/import/onnx/call.hpp"

namespace goldvec::importing {
namespace {

Handler handler_of(const ::onnx::NodeProto& node) {
  const std::string& domain = node.domain();
  if (!domain.empty() && domain != "ai.onnx" && domain != "com.microsoft" && !node.op_type().ends_with("Quant"))
    return nullptr;
  for (const Handlers* handlers : {&layer_handlers(), &shape_handlers(), &quantization_handlers()}) {
    if (const auto found = handlers->find(node.op_type()); found != handlers->end()) return found->second;
  }
  return nullptr;
}

class OnnxGraph final : public ForeignGraph {
 public:
  OnnxGraph(const fs::path& path, const std::vector<std::string>& outputs) : path_(path), outputs_(outputs) {
    require(model_.ParseFromString(read_file(path, INT32_MAX)) && model_.has_graph(),
            "not an ONNX file, or a damaged one");
    const ::onnx::GraphProto& graph = model_.graph();
    for (const auto& entry : model_.opset_import())
      opset_ = entry.domain().empty() || entry.domain() == "ai.onnx" ? entry.version() : opset_;
    require(opset_ >= 7, "it has opset {}, but the oldest that is supported is 7", opset_);
    for (const ::onnx::TensorProto& tensor : graph.initializer()) stored_[tensor.name()] = &tensor;
    for (int i = 0; outputs.empty() && i < graph.output_size(); ++i) outputs_.push_back(graph.output(i).name());
    for (const ::onnx::NodeProto& node : graph.node()) {
      steps_.push_back({node.op_type(),
                        node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name(),
                        {node.input().begin(), node.input().end()},
                        {node.output().begin(), node.output().end()},
                        steps_.size(),
                        handler_of(node) != nullptr});
    }
    steps_ = steps_towards(outputs_, std::move(steps_));
    find_inputs();
    find_quantizers();
  }

  std::unique_ptr<Runtime> runtime(std::optional<Arithmetic>& arithmetic) const override {
    if (is_qonnx_) return std::make_unique<Runtime>();
    if (arithmetic == find_row(kArithmetics, "onnx")) arithmetic.reset();
    return onnx_runtime();
  }

  void run(Importer& importer) const override {
    const auto stored = [&](const std::string& name) {
      require(stored_.contains(name), "no earlier node or initializer gives it");
      return read_tensor(*stored_.at(name), path_);
    };
    std::map<std::string, Value> given;
    for (int i = 0; i < std::ssize(inputs); ++i) given[inputs[i].name] = importer.input(i, inputs[i].dims);
    run_steps(importer, steps_, given, outputs_, stored, [&](const Step& step, const Arguments& arguments) {
      const ::onnx::NodeProto& node = model_.graph().node(static_cast<int>(step.index));
      return handler_of(node)({arguments, node, importer, path_, opset_, batch_});
    });
  }

 private:
  bool is_needed(const std::string& tensor) const {
    const auto holds_it = [&](const std::vector<std::string>& names) {
      return std::count(names.begin(), names.end(), tensor) > 0;
    };
    return holds_it(outputs_) ||
           std::any_of(steps_.begin(), steps_.end(), [&](const Step& step) { return holds_it(step.inputs); });
  }

  void find_inputs() {
    std::vector<const ::onnx::ValueInfoProto*> declared;
    for (const ::onnx::ValueInfoProto& input : model_.graph().input()) {
      if (!stored_.contains(input.name())) declared.push_back(&input);
    }
    if (declared.size() > 1) std::erase_if(declared, [&](const auto* input) { return !is_needed(input->name()); });
    for (const ::onnx::ValueInfoProto* given : declared) {
      const auto& type = given->type().tensor_type();
      ForeignInput& input = inputs.emplace_back(ForeignInput{given->name(), {}, file_format_of(type.elem_type())});
      input.takes_pixels = type.elem_type() == ::onnx::TensorProto::UINT8;
      for (const auto& side : type.shape().dim()) input.dims.push_back(std::max<int64_t>(0, side.dim_value()));
      require(!input.dims.empty(), "its input {} has no shape", printable(input.name));
      if (input.dims.size() > 1) batch_ = std::exchange(input.dims[0], 1);
    }
  }

  /// A file whose weights alone are quantized is computed in float.
  void find_quantizers() {
    std::set<std::string> computed;
    for (const ForeignInput& input : inputs) computed.insert(input.name);
    for (const Step& step : steps_) {
      if (step.kind == "Shape" || std::none_of(step.inputs.begin(), step.inputs.end(),
                                               [&](const std::string& name) { return computed.contains(name); }))
        continue;
      computed.insert(step.outputs.begin(), step.outputs.end());
      is_quantized = is_quantized || quantization_handlers().contains(step.kind);
      is_qonnx_ = is_qonnx_ || step.kind.ends_with("Quant");
    }
    // Pixels that a graph first turns into floats are real values.
    for (ForeignInput& input : inputs) {
      const auto casts_it = [&](const Step& step) {
        return step.kind == "Cast" && step.inputs == std::vector{input.name};
      };
      if (!is_quantized || std::any_of(steps_.begin(), steps_.end(), casts_it)) input.format.reset();
    }
  }

  fs::path path_;
  ::onnx::ModelProto model_;
  std::map<std::string, const ::onnx::TensorProto*> stored_;
  std::vector<Step> steps_;
  std::vector<std::string> outputs_;
  int64_t opset_ = 0;
  int64_t batch_ = 1;
  bool is_qonnx_ = false;
};

}  // namespace

std::unique_ptr<ForeignGraph> open_onnx(const fs::path& path, const std::vector<std::string>& outputs) {
  return std::make_unique<OnnxGraph>(path, outputs);
}

}  // namespace goldvec::importing
