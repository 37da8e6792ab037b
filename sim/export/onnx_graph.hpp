#pragma once

#include <onnx/onnx_pb.h>

#include <map>

#include "goldvec/sim/arithmetic/rounding.hpp"
#include "goldvec/sim/tensor/integer_array.hpp"

namespace goldvec::exporting {

class OnnxWriter;

/// A tensor of the graph being written. Arithmetic on it adds nodes; a plain number is an int64 constant.
struct Wire {
  OnnxWriter* graph;
  std::string name;
};

using DataType = ::onnx::TensorProto::DataType;
using Int64s = std::vector<int64_t>;
/// A list of one is written as a single number.
using Attributes = std::map<std::string, Int64s>;

DataType type_of(Storage storage);

class OnnxWriter {
 public:
  explicit OnnxWriter(::onnx::GraphProto& graph) : graph_(graph) {}

  /// Begins the names of the tensors that follow.
  std::string prefix;

  Wire node(const char* op, const std::vector<Wire>& inputs, const Attributes& attributes = {});
  Wire cast(const Wire& wire, DataType type) { return node("Cast", {wire}, {{"to", {type}}}); }
  Wire reshape(const Wire& wire, const Int64s& dims) { return node("Reshape", {wire, list(dims)}); }
  Wire rename(const Wire& wire, const std::string& name);
  ::onnx::NodeProto& last_node() { return *graph_.mutable_node(graph_.node_size() - 1); }

  template <class T>
  Wire constant(const std::vector<T>& values, const Int64s& dims, DataType type) {
    ::onnx::TensorProto& tensor = *graph_.add_initializer();
    tensor.set_name(next_name());
    tensor.set_data_type(type);
    tensor.mutable_dims()->Add(dims.begin(), dims.end());
    tensor.set_raw_data(values.data(), values.size() * sizeof(T));
    return {this, tensor.name()};
  }
  /// Cast to int64, in which every operator exists.
  Wire wide(const Wire& wire) { return cast(wire, ::onnx::TensorProto::INT64); }
  Wire list(const Int64s& values) { return constant(values, {std::ssize(values)}, ::onnx::TensorProto::INT64); }
  Wire integer(int64_t value) { return constant(Int64s{value}, {}, ::onnx::TensorProto::INT64); }
  Wire real(double value) { return constant(std::vector{static_cast<float>(value)}, {}, ::onnx::TensorProto::FLOAT); }
  /// To broadcast over a tensor's channels.
  template <class Integer>
  Wire per_channel(const std::vector<Integer>& values) {
    return constant(Int64s(values.begin(), values.end()), {std::ssize(values), 1, 1}, ::onnx::TensorProto::INT64);
  }

 private:
  std::string next_name() { return fmt::format("{}/{}", prefix, count_++); }

  ::onnx::GraphProto& graph_;
  int count_ = 0;
};

inline Wire wire_like(const Wire&, const Wire& wire) { return wire; }
inline Wire wire_like(const Wire& other, int64_t value) { return other.graph->integer(value); }

// clang-format off
Wire operator+(const Wire& a, const auto& b) { return a.graph->node("Add", {a, wire_like(a, b)}); }
Wire operator-(const Wire& a, const auto& b) { return a.graph->node("Sub", {a, wire_like(a, b)}); }
Wire operator*(const Wire& a, const auto& b) { return a.graph->node("Mul", {a, wire_like(a, b)}); }
Wire operator/(const Wire& a, const auto& b) { return a.graph->node("Div", {a, wire_like(a, b)}); }
/// Takes the sign of `b`.
Wire operator%(const Wire& a, const auto& b) { return a.graph->node("Mod", {a, wire_like(a, b)}); }
Wire operator<(const Wire& a, const auto& b) { return a.graph->node("Less", {a, wire_like(a, b)}); }
Wire operator>(const Wire& a, const auto& b) { return a.graph->node("Greater", {a, wire_like(a, b)}); }
Wire where(const Wire& test, const auto& a, const auto& b) { return test.graph->node("Where", {test, wire_like(test, a), wire_like(test, b)}); }
// clang-format on

/// below + remainder / unit under a rule, for a remainder in 0..unit - 1.
Wire rounded(const Wire& below, const Wire& remainder, const Wire& unit, Rounding rule);
/// `value / unit` under a rule, for a positive unit.
Wire divided(const Wire& value, const Wire& unit, Rounding rule);
Wire clamped(const Wire& value, int64_t lowest, int64_t highest);

}  // namespace goldvec::exporting
