// The layers that copy each output from some element of their input: by a list, or by nested loops.

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

constexpr size_t kMostLoops = 8;

int64_t listed_origin(const Node& node, size_t output) { return node.get<Origins>().values[output]; }
int64_t looped_origin(const Node& node, size_t output) { return node.get<Strides>().origin(output); }

Shape shuffle_shape(const Node& node, Shapes inputs) {
  validate(node.shape);
  const std::vector<int32_t>& origins = node.get<Origins>().values;
  const auto is_inside = [&](int32_t origin) { return origin >= 0 && std::cmp_less(origin, inputs[0].size()); };
  require(origins.size() == node.shape.size() && std::all_of(origins.begin(), origins.end(), is_inside),
          "a shuffle needs one origin, inside its input, for each element");
  return node.shape;
}

Shape strided_shape(const Node& node, Shapes inputs) {
  validate(node.shape);
  const auto& [first, counts, steps] = node.get<Strides>();
  require(counts.size() == steps.size() && counts.size() <= kMostLoops,
          "a strided copy needs a count and a step for each of at most {} loops", kMostLoops);
  Bound reach{first, first};
  int64_t total = 1;
  for (size_t i = 0; i < counts.size(); ++i) {
    total *= counts[i];
    require(total > 0 && total <= kMaxElements, "a loop is empty or too long");
    (steps[i] < 0 ? reach.low : reach.high) += int64_t{steps[i]} * (counts[i] - 1);
  }
  require(std::cmp_equal(total, node.shape.size()) && reach.low >= 0 && std::cmp_less(reach.high, inputs[0].size()),
          "the loops must give one origin, inside the input, for each element");
  return node.shape;
}

void shuffle_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const std::vector<int32_t>& origins = layer.get<Origins>().values;
  for (size_t i = 0; i < output.size(); ++i) output.flat(i) = inputs[0]->flat(origins[i]);
}

void strided_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const auto& strides = layer.get<Strides>();
  const size_t run = strides.counts.empty() ? 1 : strides.counts.back();
  const int64_t step = strides.steps.empty() ? 0 : strides.steps.back();
  for (size_t start = 0; start < output.size(); start += run) {
    const float* cell = inputs[0]->data() + strides.origin(start);
    for (size_t i = 0; i < run; ++i) output.flat(start + i) = cell[static_cast<int64_t>(i) * step];
  }
}

template <auto kOrigin>
int64_t copied_element(const Layer& layer, Operands operands, Position at) {
  return operands[0].value(kOrigin(layer, layer.shape.index(at)));
}

template <auto kOrigin>
ChannelSource copied_channel(const Node& node, Shapes inputs, int channel) {
  const int64_t source = kOrigin(node, channel) % inputs[0].channels;
  for (size_t i = channel; i < node.shape.size(); i += node.shape.channels) {
    if (kOrigin(node, i) % inputs[0].channels != source) return {0, ChannelSource::kEvery};
  }
  return {0, static_cast<int>(source)};
}

}  // namespace

std::optional<Strides> Strides::match(std::span<const int32_t> origins) {
  Strides found{origins[0]};
  // From the innermost loop outwards, each block must be the one before it moved along.
  for (size_t block = 1; block < origins.size();) {
    const int32_t step = origins[block] - origins[0];
    size_t end = block;
    while (end < origins.size() && origins[end] == origins[end - block] + step) ++end;
    size_t count = end / block;
    while (origins.size() / block % count != 0) --count;
    if (count == 1 || found.counts.size() == kMostLoops) return std::nullopt;
    found.counts.insert(found.counts.begin(), static_cast<int32_t>(count));
    found.steps.insert(found.steps.begin(), step);
    block *= count;
  }
  return found;
}

int64_t Strides::origin(size_t output) const {
  int64_t place = first;
  auto rest = static_cast<uint32_t>(output);
  for (size_t i = counts.size(); i-- > 0; rest /= counts[i]) place += int64_t{steps[i]} * (rest % counts[i]);
  return place;
}

const Operator ops::shuffle{
    .name = "shuffle",
    .kind = Operator::Kind::moves,
    .parameters = list_parameters<Origins>,
    .output_shape = shuffle_shape,
    .run_float = shuffle_float,
    .element = copied_element<listed_origin>,
    .channel_source = copied_channel<listed_origin>,
};

const Operator ops::strided{
    .name = "strided",
    .kind = Operator::Kind::moves,
    .parameters = list_parameters<Strides>,
    .output_shape = strided_shape,
    .run_float = strided_float,
    .element = copied_element<looped_origin>,
    .channel_source = copied_channel<looped_origin>,
};

}  // namespace goldvec
