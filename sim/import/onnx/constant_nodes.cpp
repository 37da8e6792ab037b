// The ONNX operators that give only constants, mostly those with which exporters work out shapes and grids.

#include "goldvec/sim/import/onnx/call.hpp"

namespace goldvec::importing {
namespace {

Item constant_node(const Call& call) {
  require(call.node.attribute_size() == 1, "it must have one value");
  const ::onnx::AttributeProto& value = call.node.attribute(0);
  if (value.has_t()) return read_tensor(value.t(), call.model);
  Constant result = call.numbers(value.name());
  if (value.name().starts_with("value_int")) result.format = NumberFormat{64};
  return result.reshaped(value.name().ends_with('s') ? result.dims : Dims{});
}

Item filled_node(const Call& call) {
  const ::onnx::AttributeProto* value = call.attribute("value");
  require_modest(count_of(call.constant(0).integers()), "a computed constant");
  return (value != nullptr ? read_tensor(value->t(), call.model) : Constant::scalar(0))
      .reshaped({})
      .broadcast(call.constant(0).integers());
}

Item shape_node(const Call& call) {
  return sliced(call.importer, Constant::list(call.dims(0)), 0, call.integer("start", 0),
                call.integer("end", INT32_MAX));
}

template <class Test>
Item test_node(const Call& call) {
  Constant result = combined(call.constant(0), call.has(1) ? call.constant(1) : Constant::scalar(0), Test{});
  result.format = file_format_of(::onnx::TensorProto::BOOL);
  return result;
}

Item where_node(const Call& call) {
  const Dims dims = broadcast_dims(call.dims(0), broadcast_dims(call.dims(1), call.dims(2)));
  require_modest(count_of(dims), "a computed constant");
  const Constant tests = call.constant(0).broadcast(dims);
  const Constant chosen = call.constant(1).real().broadcast(dims);
  Constant result = call.constant(2).real().broadcast(dims);
  for (size_t i = 0; i < result.values.size(); ++i) {
    if (tests.values[i] != 0) result.values[i] = chosen.values[i];
  }
  return result;
}

Item remainder_node(const Call& call) {
  const bool truncates = call.integer("fmod", 0) != 0;
  return combined(call.constant(0), call.constant(1),
                  [=](double a, double b) { return truncates ? std::fmod(a, b) : a - b * std::floor(a / b); });
}

Constant reduced_by(const Call& call, double start, const std::function<double(double, double)>& function) {
  return folded(call.constant(0), call.axes(call.dims(0).size(), 1), call.integer("keepdims", 1) != 0, start, function);
}

Item running_sum_node(const Call& call) {
  require(call.integer("exclusive", 0) == 0 && call.integer("reverse", 0) == 0,
          "only a plain running sum is supported");
  Constant result = call.constant(0).real();
  const int axis = axis_in(call.constant(1).integers().at(0), result.dims.size());
  const int64_t step = strides_of(result.dims)[axis];
  for (int64_t i = 0; i < std::ssize(result.values); ++i) {
    if (i / step % result.dims[axis] > 0) result.values[i] += result.values[i - step];
  }
  return result;
}

template <double (*kFunction)(double)>
Item wave_node(const Call& call) {
  return combined(call.constant(0), Constant::scalar(0), [](double x, double) { return kFunction(x); });
}

}  // namespace

const Handlers& constant_handlers() {
  static const Handlers handlers{
      {"Constant", constant_node},
      {"ConstantOfShape", filled_node},
      {"Shape", shape_node},
      {"Size", [](const Call& call) -> Item { return Constant::list({count_of(call.dims(0))}).reshaped({}); }},
      {"Range",
       [](const Call& call) -> Item { return counting(call.constant(0), call.constant(1), call.constant(2)); }},
      {"Equal", test_node<std::equal_to<>>},
      {"Less", test_node<std::less<>>},
      {"LessOrEqual", test_node<std::less_equal<>>},
      {"Greater", test_node<std::greater<>>},
      {"GreaterOrEqual", test_node<std::greater_equal<>>},
      {"And", test_node<std::logical_and<>>},
      {"Or", test_node<std::logical_or<>>},
      {"Xor", test_node<std::not_equal_to<>>},
      {"Not", test_node<std::equal_to<>>},
      {"Where", where_node},
      {"Mod", remainder_node},
      {"ReduceProd", [](const Call& call) -> Item { return reduced_by(call, 1, std::multiplies{}); }},
      {"ReduceMin",
       [](const Call& call) -> Item {
         return reduced_by(call, INFINITY, [](double a, double b) { return std::min(a, b); });
       }},
      {"CumSum", running_sum_node},
      {"Sin", wave_node<std::sin>},
      {"Cos", wave_node<std::cos>},
  };
  return handlers;
}

}  // namespace goldvec::importing
