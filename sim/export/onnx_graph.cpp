#include "goldvec/sim/export/onnx_graph.hpp"

namespace goldvec::exporting {

Wire OnnxWriter::node(const char* op, const std::vector<Wire>& inputs, const Attributes& attributes) {
  ::onnx::NodeProto& made = *graph_.add_node();
  made.set_op_type(op);
  made.set_name(next_name());
  made.add_output(made.name());
  for (const Wire& input : inputs) made.add_input(input.name);
  for (const auto& [name, values] : attributes) {
    ::onnx::AttributeProto& attribute = *made.add_attribute();
    attribute.set_name(name);
    const bool is_list = values.size() > 1;
    attribute.set_type(is_list ? ::onnx::AttributeProto::INTS : ::onnx::AttributeProto::INT);
    if (is_list) {
      attribute.mutable_ints()->Add(values.begin(), values.end());
    } else {
      attribute.set_i(values[0]);
    }
  }
  return {this, made.name()};
}

Wire OnnxWriter::rename(const Wire& wire, const std::string& name) {
  if (graph_.node_size() == 0 || last_node().name() != wire.name) node("Identity", {wire});
  last_node().set_output(0, name);
  return {this, name};
}

DataType type_of(Storage storage) {
  using Type = ::onnx::TensorProto;
  constexpr std::array kSigned{Type::INT8, Type::INT16, Type::INT32, Type::INT64};
  constexpr std::array kUnsigned{Type::UINT8, Type::UINT16, Type::UINT32, Type::UINT64};
  return (storage.is_signed ? kSigned : kUnsigned).at(std::countr_zero(static_cast<unsigned>(storage.bytes)));
}

Wire rounded(const Wire& below, const Wire& remainder, const Wire& unit, Rounding rule) {
  const auto upward = [&]() -> Wire {
    using enum Rounding;
    if (rule == half_even) return below % 2;
    if (rule == half_odd) return (below + 1) % 2;
    if (rule == toward_zero || rule == half_to_zero) return where(below < 0, 1, 0);
    if (rule == away_from_zero || rule == half_away) return where(below < 0, 0, 1);
    return below.graph->integer(rule == half_up || rule == Rounding::ceil ? 1 : 0);
  };
  if (rule == Rounding::floor) return below;
  const Wire goes_up = rule >= Rounding::half_up ? remainder * 2 + upward() > unit : remainder * upward() > 0;
  return below + below.graph->cast(goes_up, ::onnx::TensorProto::INT64);
}

Wire divided(const Wire& value, const Wire& unit, Rounding rule) {
  const Wire remainder = value % unit;
  return rounded((value - remainder) / unit, remainder, unit, rule);
}

Wire clamped(const Wire& value, int64_t lowest, int64_t highest) {
  return where(value < lowest, lowest, where(value > highest, highest, value));
}

}  // namespace goldvec::exporting
