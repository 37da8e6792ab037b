#include "goldvec/sim/graph/model.hpp"

#include "goldvec/sim/graph/operator.hpp"

namespace goldvec {

Fields Layer::fields() {
  WindowAxis& y = window.y;
  WindowAxis& x = window.x;
  const Fields common{
      {"shape", Tuple{&shape.height, &shape.width, &shape.channels}, "The output's rows, columns and channels."},
      {"window", Tuple{&y.size, &x.size}, "Rows, columns."},
      {"stride", Tuple{&y.stride, &x.stride}, "Rows, columns."},
      {"padding", Tuple{&y.pad_before, &y.pad_after, &x.pad_before, &x.pad_after}, "Top, bottom, left, right."},
      {"groups", &groups, "A convolution's groups, or the slices of a route's inputs."},
      {"group", &group, "The slice that a route takes."},
      {"signed", &quantization.is_signed, "Whether the output is signed."},
      {"zero_point", &quantization.zero_point, "Of the output."},
      {"scales", &quantization.scales, "A value stands for scales[channel] * (value - zero_point)."}};
  const Fields own = op->parameters == nullptr ? Fields{} : op->parameters(*this);
  const Fields source{
      {"source_tensor", &source_tensor, "What an imported file calls the output.", left_out_if(source_tensor.empty())}};
  return common + width_fields(quantization) + own + source;
}

std::vector<NumberFormat> Model::input_formats(const Layer& layer) const {
  std::vector<NumberFormat> formats;
  for (const int source : layer.inputs) formats.push_back(layers[source].quantization.format());
  return formats;
}

int64_t Model::macs() const {
  int64_t total = 0;
  for (const Layer& layer : layers) total += count_macs(layer, input_shapes(layer));
  return total;
}

void require_inputs(const Node& layer, Shapes shapes, Formats formats, const Inputs& inputs) {
  require(inputs.size() == layer.inputs.size(), "layer {} takes {} inputs, not {}", layer.name, layer.inputs.size(),
          inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Tensor& given = *inputs[i];
    if (given.shape() != shapes[i])
      reject("layer {} takes {}, not {}", layer.name, shapes[i].text(), given.shape().text());
    if (given.storage() != formats[i].storage())
      reject("layer {} takes {}, not {}", layer.name, formats[i].storage().name(), given.storage().name());
  }
}

}  // namespace goldvec
