#include "goldvec/sim/image/samples.hpp"

#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/image/synthetic.hpp"

namespace goldvec {
namespace {

template <class LayerType>
FloatTensor fitted_pictures(const Sample& sample, const Graph<LayerType>& graph, int input) {
  if (sample.count == 1) return fit_image(sample.pixels, graph, input);
  const Shape shape = graph.layers[input].shape;
  FloatTensor all = make_tensor<float>(shape.stacked(sample.count));
  for (size_t i = 0; i < sample.count; ++i) {
    const FloatTensor one = fit_image(picture_among(sample.pixels, sample.count, i), graph, input);
    std::copy_n(one.data(), one.size(), all.data() + i * one.size());
  }
  return all;
}

template <class LayerType>
FloatTensor real_input(const Sample& sample, const Graph<LayerType>& graph, int input) {
  if (sample.pixels.size() > 0) return fitted_pictures(sample, graph, input);
  FloatTensor values = sample.values;
  const Shape shape = graph.layers[input].shape.stacked(sample.count);
  require(shape_of(values) == shape, "an input is {}, but the network takes {}", shape_of(values).text(), shape.text());
  if (sample.are_shades) return scale_picture(std::move(values), graph.intakes[input]);
  apply_scaling(graph.intakes[input].scaling, shape.channels, elements(values));
  require(std::all_of(values.data(), values.data() + values.size(), [](float value) { return std::isfinite(value); }),
          "an input holds a NaN or an infinity");
  for (float& value : elements(values)) value = std::clamp(value, -sample.limit, sample.limit);
  return values;
}

}  // namespace

FloatTensor Sample::fitted(const Network& network, int input) const { return real_input(*this, network, input); }

FloatTensor Sample::fitted(const Model& model, int input) const {
  return integers.empty() ? real_input(*this, model, input) : dequantize(integers, model.layers[input].quantization);
}

Tensor Sample::quantized(const Model& model, int input, Clipping* clipping) const {
  if (!integers.empty()) return integers;
  const Quantization& quantization = model.layers[input].quantization;
  const Intake& intake = model.intakes[input];
  const FloatTensor reals = real_input(*this, model, input);
  if (clipping != nullptr) *clipping += Clipping::of(elements(reals), quantization);
  // An imported model's own runtime takes float32.
  if (precise_values.empty() || intake.rounding || !intake.scaling.empty())
    return quantize_input(reals, quantization, intake);
  Tensor result(shape_of(reals), quantization.storage());
  quantize_values(precise_values, quantization, result.data());
  return result;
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

SampleSet side_by_side(std::vector<SampleSet> parts) {
  SampleSet whole = parts[0];
  for (const SampleSet& part : parts) {
    require(part.count == whole.count, "{} holds {}, but {} holds {}", whole.source.string(),
            counted(static_cast<int64_t>(whole.count), "event"), part.source.string(), part.count);
  }
  if (parts.size() == 1) return whole;
  whole.load = [parts = std::move(parts)](size_t first, size_t count) {
    std::vector<Sample> samples;
    for (const SampleSet& part : parts) samples.push_back(std::move(part.load(first, count)[0]));
    return samples;
  };
  return whole;
}

void Samples::add(SampleSet set) {
  ends_.push_back(size() + set.count);
  sets_.push_back(std::move(set));
}

std::vector<fs::path> Samples::sources() const {
  std::vector<fs::path> result;
  for (const SampleSet& set : sets_) result.push_back(set.source);
  return result;
}

std::vector<Sample> Samples::load(size_t index) const {
  const size_t place = std::upper_bound(ends_.begin(), ends_.end(), index) - ends_.begin();
  const SampleSet& set = sets_.at(place);
  std::vector<Sample> event = set.load(index - (ends_[place] - set.count), 1);
  for (size_t input = 0; input < limits.size(); ++input) event[input].limit = limits[input];
  return event;
}

Samples Samples::generated(const Network& network) {
  constexpr size_t kCount = 8;
  std::vector<Shape> shapes;
  for (const FloatLayer& input : network.inputs()) shapes.push_back(input.shape);
  Samples samples;
  samples.description = counted(kCount, "generated picture");
  for (size_t i = 0; i < kCount; ++i) {
    const auto load = [shapes, i](size_t, size_t) {
      std::vector<Sample> event;
      for (const Shape shape : shapes)
        event.push_back({.values = synthetic_input(shape, i + kCount * event.size()), .are_shades = true});
      return event;
    };
    samples.add({"generated", 1, load});
  }
  return samples;
}

}  // namespace goldvec
