#include "goldvec/sim/import/onnx/fusion.hpp"

namespace goldvec::importing {
namespace {

bool is_one_of(const Step& step, std::initializer_list<std::string_view> kinds) {
  return std::ranges::count(kinds, step.kind) > 0;
}

/// The runtime copies quantizers past these, in either direction.
bool lets_quantizers_through(const Step& step) {
  return is_one_of(step, {"MaxPool", "Reshape", "Transpose", "Squeeze", "Unsqueeze", "Slice", "Identity", "Dropout"});
}

class Neighbours {
 public:
  explicit Neighbours(const ForeignGraph& graph) : outputs_(graph.outputs.begin(), graph.outputs.end()) {
    for (const Step& step : graph.steps) {
      for (const std::string& name : step.inputs) readers_[name].push_back(&step);
      for (const std::string& name : step.outputs) makers_[name] = &step;
    }
  }

  /// Whether a quantizer alone reads the tensor. Limits on the way may turn out to change nothing.
  bool is_only_quantized(const std::string& tensor) const {
    const auto found = readers_.find(tensor);
    if (found == readers_.end() || found->second.size() != 1 || outputs_.contains(tensor)) return false;
    const Step& reader = *found->second[0];
    if (reader.kind == "QuantizeLinear") return true;
    return (lets_quantizers_through(reader) || is_one_of(reader, {"Relu", "Clip"})) &&
           is_only_quantized(reader.outputs[0]);
  }

  bool is_dequantized(const std::string& tensor) const {
    const auto found = makers_.find(tensor);
    if (found == makers_.end() || found->second->inputs.empty()) return false;
    const Step& maker = *found->second;
    return maker.kind == "DequantizeLinear" || (lets_quantizers_through(maker) && is_dequantized(maker.inputs[0]));
  }

 private:
  std::set<std::string_view> outputs_;
  std::map<std::string_view, std::vector<const Step*>> readers_;
  std::map<std::string_view, const Step*> makers_;
};

}  // namespace

std::set<size_t> unfused_nodes(const ForeignGraph& graph) {
  const Neighbours neighbours(graph);
  std::set<size_t> unfused;
  for (const Step& step : graph.steps) {
    const bool has_kernel =
        is_one_of(step, {"Conv", "Gemm", "MatMul", "Add", "Mul", "AveragePool", "GlobalAveragePool", "Softmax"});
    if (!has_kernel && !is_one_of(step, {"ConvTranspose", "ReduceMean", "ReduceSum", "Sum", "LogSoftmax"})) continue;
    // A bias may be real.
    const auto operands = std::span(step.inputs).first(std::min<size_t>(2, step.inputs.size()));
    const bool is_fused =
        has_kernel && neighbours.is_only_quantized(step.outputs[0]) &&
        std::ranges::all_of(operands, [&](const std::string& name) { return neighbours.is_dequantized(name); });
    if (!is_fused) unfused.insert(step.index);
  }
  return unfused;
}

}  // namespace goldvec::importing
