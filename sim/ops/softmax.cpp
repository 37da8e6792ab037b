#include "goldvec/sim/arithmetic/softmax.hpp"

#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

template <auto kSoftmax>
int32_t softmax_element(const Layer& layer, Operands operands, Position at) {
  std::vector<int8_t> pixel(layer.shape.channels);
  kSoftmax({operands[0].bytes({at.y, at.x, 0}), pixel.size()}, operands[0].type, layer.constants, layer.quantization,
           pixel.data());
  return layer.quantization.value(pixel[at.channel]);
}

void check_exponentials(const Layer& layer, size_t count, double most) {
  const auto in_range = [&](double value) { return value >= 0 && value <= most; };
  require(layer.constants.size() == count && layer.constants[0] >= 1 << 30 &&
              std::all_of(layer.constants.begin(), layer.constants.end(), in_range),
          "{} needs {} constants in 0..{:g}, the first at least 2^30", layer.op->name, count, most);
}

}  // namespace

const Operator ops::softmax{
    .name = "softmax",
    .output_shape = same_shape,
    .element = softmax_element<fixed_softmax>,
    .check = [](const Layer& layer, std::span<const ByteType>) { check_exponentials(layer, 256, INT32_MAX); },
};

const Operator ops::softmax_float32{
    .name = "softmax_float32",
    .output_shape = same_shape,
    .element = softmax_element<float_softmax>,
    .check = [](const Layer& layer, std::span<const ByteType>) { check_exponentials(layer, 257, 1e37); },
};

}  // namespace goldvec
