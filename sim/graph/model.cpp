#include "goldvec/sim/graph/model.hpp"

#include <bit>
#include <set>

#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

void validate_geometry(const Model& model, int index) {
  const Layer& layer = model.layers[index];
  // Names become file names and identifiers in exports.
  const bool plain = layer.name.find_first_not_of("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_") ==
                     std::string::npos;
  require(plain && !layer.name.empty(), "a name may hold only letters, digits and '_'");
  require(layer.is(ops::input) == (index == 0), "the input must be the first layer, and only that");
  for (const int source : layer.inputs)
    require(source >= 0 && source < index, "input {} is not an earlier layer", source);
  const Shape shape = infer_shape(layer, model.input_shapes(layer));
  require(shape == layer.shape, "the shape is {}, but the inputs give {}", layer.shape.text(), shape.text());
}

}  // namespace

void validate_arithmetic(const Model& model, const Layer& layer) {
  const Quantization& own = layer.quantization;
  require(own.zero_point >= own.lowest() && own.zero_point <= own.highest(), "zero point {} does not fit in a byte",
          own.zero_point);
  require(std::ssize(own.scales) == layer.shape.channels, "{} scales for {} channels", own.scales.size(),
          layer.shape.channels);
  for (const double scale : own.scales)
    require(std::isnormal(scale) && scale > 0, "scale {} is not a positive number", scale);
  const ByteType type = own;
  if (layer.op->accumulates()) {
    validate(layer.stage, accumulator_bounds(model, layer));
    require(layer.stage.type.is_signed == type.is_signed, "the output stage and the output disagree on signedness");
    return;
  }
  if (layer.op->check != nullptr) return layer.op->check(layer, model.input_types(layer));
  for (const ByteType& source : model.input_types(layer)) {
    require(source == type, "{} moves bytes, so its inputs need its signedness and zero point", layer.op->name);
  }
}

WeightSums weight_sums(const Weights& weights, int filter) {
  // Unsigned bytes and short runs let this vectorise: it reads every weight of a model at load.
  constexpr size_t kRun = 1 << 16;
  const uint8_t flip = weights.is_signed ? 0x80 : 0;
  const auto zero = static_cast<uint8_t>(weights.zero_points[filter] ^ flip);
  const std::span<const int8_t> bytes = weights.filter(filter);
  int64_t total = -int64_t{zero} * std::ssize(bytes);
  int64_t magnitude = 0;
  for (size_t start = 0; start < bytes.size(); start += kRun) {
    int run_total = 0;
    int run_magnitude = 0;
    for (const int8_t byte : bytes.subspan(start, std::min(kRun, bytes.size() - start))) {
      const auto value = static_cast<uint8_t>(byte ^ flip);
      run_total += value;
      run_magnitude += std::abs(value - zero);
    }
    total += run_total;
    magnitude += run_magnitude;
  }
  return {(magnitude + total) / 2, (magnitude - total) / 2};
}

std::vector<ByteType> Model::input_types(const Layer& layer) const {
  std::vector<ByteType> types;
  for (const int source : layer.inputs) types.push_back(static_cast<const ByteType&>(layers[source].quantization));
  return types;
}

std::optional<int> Model::layer_index(std::string_view layer_name) const {
  const auto without_zeros = [](std::string_view digits) {
    return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  };
  for (int i = 1; i < size() && !layer_name.empty(); ++i) {
    const std::string_view own = layers[i].name;
    if (lower(own) == lower(layer_name) || without_zeros(own.substr(0, own.find('_', 1))) == without_zeros(layer_name))
      return i;
  }
  return std::nullopt;
}

int Model::find_layer(std::string_view layer_name) const {
  if (const std::optional<int> index = layer_index(layer_name)) return *index;
  reject("there is no layer '{}'; the layers run from {} to {}", printable(layer_name), layers[1].name,
         layers.back().name);
}

int64_t Model::macs() const {
  int64_t total = 0;
  for (const Layer& layer : layers) total += count_macs(layer, input_shapes(layer));
  return total;
}

void require_inputs(const Node& layer, std::span<const Shape> shapes, const Inputs& inputs) {
  require(inputs.size() == layer.inputs.size(), "layer {} takes {} inputs, not {}", layer.name, layer.inputs.size(),
          inputs.size());
  for (size_t i = 0; i < inputs.size(); ++i) {
    const Shape wanted = shapes[i];
    if (shape_of(*inputs[i]) != wanted)
      reject("layer {} takes {}, not {}", layer.name, wanted.text(), shape_of(*inputs[i]).text());
  }
}

std::vector<Bound> accumulator_bounds(const Model& model, const Layer& layer) {
  if (!layer.op->accumulates()) return {};
  return layer.op->bounds(layer, model.input_shapes(layer), model.input_types(layer));
}

int accumulator_bits(std::span<const Bound> bounds) {
  int64_t largest = 0;
  for (const Bound bound : bounds) largest = std::max({largest, bound.high, -bound.low - 1});
  return static_cast<int>(std::bit_width(static_cast<uint64_t>(largest))) + 1;
}

void validate(const Model& model) {
  require(model.size() > 1 && model.layers.size() <= kMaxLayers, "a model needs 1 to {} layers", kMaxLayers);
  const auto place = [&](size_t i) { return "layer " + printable(model.layers[i].name); };
  std::set<std::string> used;
  int64_t total = 0;
  for (int i = 0; i < model.size(); ++i) {
    located(place(i), [&] { validate_geometry(model, i); });
    require(used.insert(lower(model.layers[i].name)).second, "two layers are named {}", model.layers[i].name);
    total += static_cast<int64_t>(model.layers[i].shape.size());
  }
  require(total <= kMaxNetworkElements, "the layers hold {} elements, over the limit of {}", total,
          kMaxNetworkElements);
  validate(model.intake, model.input().shape.channels);
  parallel_for(model.layers.size(),
               [&](size_t i) { located(place(i), [&] { validate_arithmetic(model, model.layers[i]); }); });
  for (const Head& head : model.heads) {
    require(head.layer > 0 && head.layer < model.size(), "a head reads the missing layer {}", head.layer);
    validate(head, model.layers[head.layer].shape);
    require(head.kind == model.heads[0].kind && head.classes == model.heads[0].classes,
            "the heads differ in kind or in classes");
  }
}

}  // namespace goldvec
