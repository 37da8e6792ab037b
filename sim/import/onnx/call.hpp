#pragma once

#include "goldvec/sim/import/foreign_graph.hpp"
#include "goldvec/sim/import/onnx/tensor_data.hpp"

namespace goldvec::importing {

/// One ONNX node, with its inputs.
struct Call : Arguments {
  const ::onnx::NodeProto& node;
  Importer& importer;
  const fs::path& model;
  int64_t opset;
  int64_t batch;  ///< as the file declares it

  const ::onnx::AttributeProto* attribute(std::string_view name) const {
    for (const ::onnx::AttributeProto& each : node.attribute()) {
      if (each.name() == name) return &each;
    }
    return nullptr;
  }
  int64_t integer(std::string_view name, int64_t usual) const {
    return attribute(name) != nullptr ? attribute(name)->i() : usual;
  }
  float real(std::string_view name, float usual) const {
    return attribute(name) != nullptr ? attribute(name)->f() : usual;
  }
  std::string text(std::string_view name, const char* usual) const {
    return attribute(name) != nullptr ? attribute(name)->s() : usual;
  }

  /// From the attribute, or from the input that newer opsets have in its place. Empty if there is neither.
  Constant numbers(std::string_view name, size_t input = SIZE_MAX) const {
    if (has(input)) return constant(input).real();
    std::vector<double> values;
    if (const ::onnx::AttributeProto* found = attribute(name)) {
      values.assign(found->ints().begin(), found->ints().end());
      values.insert(values.end(), found->floats().begin(), found->floats().end());
      if (values.empty() && (found->has_f() || found->has_i()))
        values = {found->has_f() ? found->f() : static_cast<double>(found->i())};
    }
    return {{std::ssize(values)}, values};
  }
  Dims integers(std::string_view name, size_t input = SIZE_MAX) const { return numbers(name, input).integers(); }

  /// Those that the node names, or else the first `count`.
  Dims axes(size_t count, size_t input = SIZE_MAX) const {
    Dims named = integers("axes", input);
    for (size_t i = named.empty() ? 0 : count; i < count; ++i) named.push_back(static_cast<int64_t>(i));
    return named;
  }

  /// The same node on other inputs.
  Call with(std::vector<std::optional<Item>> inputs) const {
    Call call = *this;
    call.items.clear();
    for (std::optional<Item>& input : inputs)
      call.items.push_back(input ? std::make_shared<Item>(*std::move(input)) : nullptr);
    return call;
  }
};

using Handler = Item (*)(const Call&);
using Handlers = std::map<std::string_view, Handler>;

const Handlers& layer_handlers();
const Handlers& element_handlers();
const Handlers& constant_handlers();
const Handlers& shape_handlers();
const Handlers& quantization_handlers();

/// Of an operator in the standard domain. Null if there is none.
Handler find_handler(std::string_view op);

Item resize_node(const Call& call);

}  // namespace goldvec::importing
