#include "goldvec/sim/image/samples.hpp"

#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/image/synthetic.hpp"

namespace goldvec {
namespace {

template <class LayerType>
FloatTensor real_input(const Sample& sample, const Graph<LayerType>& graph) {
  if (sample.pixels.size() > 0) return fit_image(sample.pixels, graph);
  FloatTensor values = sample.values;
  const Shape input = graph.input().shape;
  require(shape_of(values) == input, "an input is {}, but the network takes {}", shape_of(values).text(), input.text());
  if (sample.are_shades) return scale_picture(std::move(values), graph.intake);
  apply_scaling(graph.intake.scaling, input.channels, elements(values));
  require(std::all_of(values.data(), values.data() + values.size(), [](float value) { return std::isfinite(value); }),
          "an input holds a NaN or an infinity");
  for (float& value : elements(values)) value = std::clamp(value, -sample.limit, sample.limit);
  return values;
}

}  // namespace

FloatTensor Sample::fitted(const Network& network) const { return real_input(*this, network); }

FloatTensor Sample::fitted(const Model& model) const {
  return bytes.size() > 0 ? dequantize(bytes, model.input().quantization) : real_input(*this, model);
}

Tensor Sample::quantized(const Model& model) const {
  return bytes.size() > 0 ? bytes : quantize_input(real_input(*this, model), model);
}

Shard Shard::parse(std::string_view text) {
  const std::vector<std::string_view> parts = split(text, "/");
  require(parts.size() == 2, "a shard is i/n, with i from 0 to n - 1");
  const Shard shard{parse_number<uint32_t>(parts[0]), parse_number<uint32_t>(parts[1])};
  require(shard.index < shard.count, "a shard is i/n, with i from 0 to n - 1");
  return shard;
}

std::vector<size_t> Shard::pick(size_t total) const {
  require(index < total || count == 1, "shard {}/{} of {} inputs is empty", index, count, total);
  std::vector<size_t> picked;
  for (size_t i = index; i < total; i += count) picked.push_back(i);
  return picked;
}

std::vector<fs::path> Samples::distinct_sources() const {
  std::vector<fs::path> result = sources;
  for (size_t i = 0; i < rows.size(); ++i) {
    if (rows[i])
      result[i].replace_filename(
          fmt::format("{}_{:05}{}", sources[i].stem().string(), *rows[i], sources[i].extension().string()));
  }
  return result;
}

Samples Samples::generated(Shape shape) {
  constexpr size_t kCount = 8;
  return {std::vector<fs::path>(kCount, "generated"),
          [shape](size_t i) { return Sample{.values = synthetic_input(shape, i), .are_shades = true}; },
          counted(kCount, "generated picture")};
}

}  // namespace goldvec
