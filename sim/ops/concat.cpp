// Joins tensors below or beside one another. A route joins channels.

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

Shape concat_shape(const Node& node, Shapes inputs) {
  const auto length = node.get<Joining>().length();
  Shape shape = inputs[0];
  for (const Shape& input : inputs.subspan(1)) {
    Shape fitting = shape;
    fitting.*length = input.*length;
    require(input == fitting, "cannot join {} and {}", inputs[0].text(), input.text());
    shape.*length += input.*length;
    validate(shape);
  }
  return shape;
}

void concat_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const size_t runs = layer.get<Joining>().side == PictureAxis::rows ? 1 : layer.shape.height;
  float* next = output.data();
  for (size_t run = 0; run < runs; ++run) {
    for (const FloatTensor* input : inputs) {
      const size_t length = input->size() / runs;
      next = std::copy_n(input->data() + run * length, length, next);
    }
  }
}

int64_t concat_element(const Layer& layer, Operands operands, Position at) {
  const auto& joining = layer.get<Joining>();
  int& place = joining.side == PictureAxis::rows ? at.y : at.x;
  for (size_t i = 0;; ++i) {
    const int length = operands[i].shape().*joining.length();
    if (place < length) return operands[i].value(at);
    place -= length;
  }
}

}  // namespace

const Operator ops::concat{
    .name = "concat",
    .kind = Operator::Kind::moves,
    .input_count = Operator::kAnyCount,
    .parameters = list_parameters<Joining>,
    .output_shape = concat_shape,
    .run_float = concat_float,
    .element = concat_element,
    .channel_source = same_channel_of_each,
};

}  // namespace goldvec
