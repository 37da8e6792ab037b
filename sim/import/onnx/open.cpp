#include "goldvec/sim/import/onnx/call.hpp"
#include "goldvec/sim/import/onnx/fusion.hpp"

namespace goldvec::importing {
namespace {

constexpr std::string_view kChannelsLast = "qonnx.custom_op.channels_last";

bool is_standard(const ::onnx::NodeProto& node) {
  const std::string& domain = node.domain();
  return domain.empty() || domain == "ai.onnx" || domain == "com.microsoft" || domain == kChannelsLast ||
         node.op_type().ends_with("Quant");
}

/// QONNX has forms of three operators whose tensors and weights have their channels last.
Item with_channels_last(const Call& call, Handler handler) {
  const auto rank = static_cast<int64_t>(call.dims(0).size());
  if (rank < 3) return handler(call);
  std::vector<std::optional<Item>> inputs;
  for (size_t i = 0; i < call.items.size(); ++i) {
    std::optional<Item>& input = inputs.emplace_back(call.has(i) ? std::optional(call.item(i)) : std::nullopt);
    if (input && std::ssize(dims_of(*input)) == rank)
      input = transposed(call.importer, *input, rank == 3 ? Dims{0, 2, 1} : Dims{0, 3, 1, 2});
  }
  return transposed(call.importer, handler(call.with(inputs)), rank == 3 ? Dims{0, 2, 1} : Dims{0, 2, 3, 1});
}

Item compute(const Call& call) {
  const std::string& op = call.node.op_type();
  require(call.output == 0 || op == "Split", "only its first output can be used");
  const Handler handler = find_handler(op);
  const auto is_known = [](const auto& item) { return !item || std::holds_alternative<Constant>(*item); };
  if (layer_handlers().contains(op) && std::ranges::all_of(call.items, is_known)) {
    return compute_now(call, AxisOrder::chw, [&](Importer& importer, const Arguments& arguments) {
      return handler({arguments, call.node, importer, call.model, call.opset, call.batch});
    });
  }
  return call.node.domain() == kChannelsLast ? with_channels_last(call, handler) : handler(call);
}

Step step_of(const ::onnx::NodeProto& node, size_t index) {
  const std::string& op = node.op_type();
  return {is_standard(node) ? op : node.domain() + "." + op,
          node.name().empty() && node.output_size() > 0 ? node.output(0) : node.name(),
          {node.input().begin(), node.input().end()},
          {node.output().begin(), node.output().end()},
          index,
          is_standard(node) && find_handler(op) != nullptr ? "" : refusal_of(op)};
}

class OnnxGraph final : public ForeignGraph {
 public:
  OnnxGraph(const fs::path& path, const std::vector<std::string>& stops) : path_(path) {
    require(model_.ParseFromString(read_file(path, INT32_MAX)) && model_.has_graph(),
            "not an ONNX file, or a damaged one");
    const ::onnx::GraphProto& graph = model_.graph();
    for (const auto& entry : model_.opset_import())
      opset_ = entry.domain().empty() || entry.domain() == "ai.onnx" ? entry.version() : opset_;
    require(opset_ >= 7, "it has opset {}, but the oldest that is supported is 7", opset_);
    for (const ::onnx::TensorProto& tensor : graph.initializer()) stored_[tensor.name()] = &tensor;
    outputs = stops;
    for (int i = 0; stops.empty() && i < graph.output_size(); ++i) outputs.push_back(graph.output(i).name());
    for (const ::onnx::NodeProto& node : graph.node()) steps.push_back(step_of(node, steps.size()));
    steps = steps_towards(outputs, std::move(steps));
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
      require(stored_.contains(name), "no node or initializer gives it");
      return read_tensor(*stored_.at(name), path_);
    };
    std::map<std::string, Value> given;
    for (int i = 0; i < std::ssize(inputs); ++i) given[inputs[i].name] = importer.input(i, inputs[i].dims);
    const std::set<size_t> unfused = is_quantized ? unfused_nodes(*this) : std::set<size_t>{};
    run_steps(importer, *this, given, stored, [&](const Step& step, const Arguments& arguments) {
      Item result =
          compute({arguments, model_.graph().node(static_cast<int>(step.index)), importer, path_, opset_, batch_});
      if (const auto* value = std::get_if<Value>(&result); value != nullptr && unfused.contains(step.index))
        importer.mark_as_float(*value);
      return result;
    });
  }

  std::string description() const override {
    std::string text;
    for (const auto& entry : model_.metadata_props()) text += fmt::format("'{}': {}, ", entry.key(), entry.value());
    return text;
  }

 private:
  bool is_needed(const std::string& tensor) const {
    const auto holds_it = [&](const std::vector<std::string>& names) {
      return std::count(names.begin(), names.end(), tensor) > 0;
    };
    return holds_it(outputs) ||
           std::any_of(steps.begin(), steps.end(), [&](const Step& step) { return holds_it(step.inputs); });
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
    for (const Step& step : steps) {
      if (step.kind == "Shape" || std::none_of(step.inputs.begin(), step.inputs.end(),
                                               [&](const std::string& name) { return computed.contains(name); }))
        continue;
      computed.insert(step.outputs.begin(), step.outputs.end());
      is_quantized = is_quantized || quantization_handlers().contains(step.kind);
      is_qonnx_ = is_qonnx_ || step.kind.ends_with("Quant");
      const auto scale =
          step.kind == "QuantizeLinear" && step.inputs.size() > 1 ? stored_.find(step.inputs[1]) : stored_.end();
      require(scale == stored_.end() || scale->second->data_type() != ::onnx::TensorProto::FLOAT16,
              "it is quantized with float16 scales, and no integer model rounds as float16 does; quantize a float32 "
              "export");
    }
    // Pixels that a graph first turns into floats are real values.
    for (ForeignInput& input : inputs) {
      const auto casts_it = [&](const Step& step) {
        return step.kind == "Cast" && step.inputs == std::vector{input.name};
      };
      if (!is_quantized || std::any_of(steps.begin(), steps.end(), casts_it)) input.format.reset();
    }
  }

  fs::path path_;
  ::onnx::ModelProto model_;
  std::map<std::string, const ::onnx::TensorProto*> stored_;

  int64_t opset_ = 0;
  int64_t batch_ = 1;
  bool is_qonnx_ = false;
};

}  // namespace

Handler find_handler(std::string_view op) {
  for (const auto table :
       {layer_handlers, element_handlers, shape_handlers, constant_handlers, quantization_handlers}) {
    if (const auto found = table().find(op); found != table().end()) return found->second;
  }
  return nullptr;
}

std::unique_ptr<ForeignGraph> open_onnx(const fs::path& path, const std::vector<std::string>& outputs) {
  return std::make_unique<OnnxGraph>(path, outputs);
}

}  // namespace goldvec::importing
