// Products of two tensors: element by element, or as matrices. Each row of a tensor holds one matrix, whose rows are
// the tensor's columns, and whose columns are its channels.

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

/// The range of a sum of `count` products of the two inputs' values, less their zero points.
Bound bound_of_products(Formats formats, int64_t count) {
  Bound bound;
  for (const int64_t end : {formats[1].lowest(), formats[1].highest()})
    bound.include(product_bound(checked_multiply(checked_add(end, -formats[1].zero_point), count), formats[0]));
  return bound;
}

void mul_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const Shape second = shape_of(*inputs[1]);
  for_each_position(layer.shape, [&](Position at) {
    const size_t index = layer.shape.index(at);
    output.flat(index) = inputs[0]->flat(index) * inputs[1]->flat(second.index(broadcast_cell(second, at)));
  });
}

int64_t mul_element(const Layer&, Operands operands, Position at) {
  return operands[0].centred(at) * operands[1].centred(broadcast_cell(operands[1].shape(), at));
}

std::vector<Term> mul_terms(const Layer&, Shapes inputs, Position at) {
  return {{0, at, 1, broadcast_cell(inputs[1], at)}};
}

Shape matmul_shape(const Node&, Shapes inputs) {
  require(inputs[0].height == inputs[1].height && inputs[0].channels == inputs[1].width,
          "the matrices of {} and {} cannot be multiplied", inputs[0].text(), inputs[1].text());
  return {inputs[0].height, inputs[0].width, inputs[1].channels};
}

void matmul_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const int channels = layer.shape.channels;
  std::fill_n(output.data(), output.size(), 0.0F);
  for_each_position(shape_of(*inputs[0]), [&](Position at) {
    const float left = (*inputs[0])(at.y, at.x, at.channel);
    const float* right = &(*inputs[1])(at.y, at.channel, 0);
    float* sums = &output(at.y, at.x, 0);
    for (int c = 0; c < channels; ++c) sums[c] += left * right[c];
  });
}

int64_t matmul_element(const Layer&, Operands operands, Position at) {
  int64_t sum = 0;
  for (int k = 0; k < operands[0].shape().channels; ++k)
    sum += operands[0].centred({at.y, at.x, k}) * operands[1].centred({at.y, k, at.channel});
  return sum;
}

std::vector<Term> matmul_terms(const Layer&, Shapes inputs, Position at) {
  std::vector<Term> terms;
  for (int k = 0; k < inputs[0].channels; ++k) terms.push_back({0, {at.y, at.x, k}, 1, Position{at.y, k, at.channel}});
  return terms;
}

}  // namespace

const Operator ops::mul{
    .name = "mul",
    .kind = Operator::Kind::sums,
    .input_count = 2,
    .output_shape = broadcast_shape,
    .run_float = mul_float,
    .element = mul_element,
    .bounds = [](const Layer& layer, Shapes,
                 Formats formats) { return std::vector(layer.shape.channels, bound_of_products(formats, 1)); },
    .terms = mul_terms,
};

const Operator ops::matmul{
    .name = "matmul",
    .kind = Operator::Kind::sums,
    .input_count = 2,
    .output_shape = matmul_shape,
    .run_float = matmul_float,
    .element = matmul_element,
    .bounds =
        [](const Layer& layer, Shapes inputs, Formats formats) {
          return std::vector(layer.shape.channels, bound_of_products(formats, inputs[0].channels));
        },
    .terms = matmul_terms,
    .macs_per_element = [](const Node&, Shapes inputs) { return int64_t{inputs[0].channels}; },
};

}  // namespace goldvec
