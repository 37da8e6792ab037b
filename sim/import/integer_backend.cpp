#include "goldvec/sim/import/integer_backend.hpp"

namespace goldvec::importing {
namespace {

bool keeps_order(const Operation& operation) {
  return operation.kind == Operation::Kind::clamp ||
         (operation.kind == Operation::Kind::activate && !needs_table(operation.activation));
}

Weights integer_weights(const Filters& filters) {
  Weights weights;
  weights.bits = filters.format->bits;
  weights.is_signed = filters.format->is_signed;
  weights.zero_points = filters.zero_points;
  std::copy_n(filters.values.shape().begin(), weights.sides.size(), weights.sides.begin());
  weights.resize(weights.sides);
  // A level of the very highest may have been rounded up on its way through float32.
  const int64_t highest = filters.format->highest();
  weights.values.visit([&]<class T>(std::span<T> values) {
    const auto to_weight = [&](float level) {
      return static_cast<T>(level >= static_cast<float>(highest) ? highest : static_cast<int64_t>(level));
    };
    std::transform(filters.values.data(), filters.values.data() + values.size(), values.begin(), to_weight);
  });
  return weights;
}

/// The narrowest that holds the values of every one of those layers.
NumberFormat common_format(const Model& model, std::span<const int> layers) {
  NumberFormat common = model.layers[layers[0]].quantization;
  for (const int layer : layers) {
    const NumberFormat& own = model.layers[layer].quantization;
    if (own.range().holds(common.range())) common = own;
  }
  return common;
}

}  // namespace

IntegerBackend::IntegerBackend(std::span<const Node> inputs, std::span<const FileFormat> formats,
                               const Runtime& runtime, const std::optional<Arithmetic>& arithmetic,
                               std::function<Samples(InputSpecs)> calibration)
    : draft_(inputs),
      runtime_(runtime),
      arithmetic_(arithmetic),
      calibration_(std::move(calibration)),
      input_grids_(inputs.size()) {
  draft_.arithmetic = arithmetic ? arithmetic->name : runtime.name();
  for (int i = 0; i < draft_.input_count(); ++i) {
    const Shape shape = inputs[i].shape;
    const Grid levels{formats[i].value_or(NumberFormat{})};
    draft_.layers[i].quantization = levels.quantization(shape.channels);
    if (formats[i]) {
      add(shape, ValueTable::of(i, levels, true));
    } else {
      add(shape, RealInput{});
    }
  }
}

std::optional<int> IntegerBackend::unread_input(Signal signal) const {
  const auto* values = as<ValueTable>(signal);
  if (values == nullptr && as<RealInput>(signal) == nullptr) return std::nullopt;
  const int layer = values != nullptr ? values->layers[0] : signal;
  return draft_.is_unread_input(layer) && !summed_layers_.contains(layer) ? std::optional(layer) : std::nullopt;
}

Signal IntegerBackend::add(Shape shape, decltype(State::value) value) {
  signals_.push_back({shape, std::move(value)});
  return static_cast<Signal>(signals_.size()) - 1;
}

Sums IntegerBackend::start_sums(Signal input, Node node, Sums::Form form) {
  const ValueTable values = integers_of(input);
  require(!values.are_levels, "its input must be dequantized");
  summed_layers_.insert(values.layers[0]);
  node.inputs = values.layers;
  Layer layer = draft_.start(std::move(node));
  const size_t channels = layer.shape.channels;
  return {std::move(layer), form, *values.grid, std::vector<double>(channels), std::vector<double>(channels)};
}

Sums IntegerBackend::as_sums(Signal input) {
  Node node = node_of(ops::avgpool, {});
  node.name = "rescale";
  Sums sums = start_sums(input, node, Sums::Form::altered);
  for (size_t c = 0; c < sums.gains.size(); ++c) sums.gains[c] = sums.input.scale(c);
  return sums;
}

Signal IntegerBackend::convolve(Signal input, const Window& window, int groups, const Filters& filters,
                                const Constant* bias) {
  require(!filters.scales.empty(), "its weights are not quantized, but other layers are");
  Node node = node_of(ops::conv, {}, window);
  node.groups = groups;
  node.shape.channels = static_cast<int>(filters.count());
  Sums sums = start_sums(input, node, filters.is_dense ? Sums::Form::dense : Sums::Form::convolution);
  sums.layer.parameters = integer_weights(filters);
  sums.has_short_bias = bias != nullptr && bias->format && bias->format->bits <= 32;
  const size_t depth = filters.values.shape(3);
  for (size_t c = 0; c < sums.input.scales.size(); ++c)
    require(sums.input.scale(c) == sums.input.scale(c / depth * depth), "it sums channels that have different scales");
  const bool one_scale = all_equal(filters.scales);
  for (size_t c = 0; c < filters.count(); ++c) {
    sums.gains[c] = runtime_.gain(sums.input.scale(c / (filters.count() / groups) * depth), filters.scales[c],
                                  filters.is_dense && one_scale);
    require(std::isnormal(sums.gains[c]) && sums.gains[c] > 0, "scale {} is not a positive number", filters.scales[c]);
  }
  if (bias != nullptr && bias->format && !bias->scales) {
    sums.biases = bias->broadcast({node.shape.channels}).values;
  } else if (bias != nullptr) {
    sums.apply({Operation::Kind::add}, *bias);
    for (size_t c = 0; runtime_.rounds_biases() && c < sums.biases.size(); ++c)
      sums.biases[c] = std::nearbyint(bias->scales ? sums.biases[c] : static_cast<float>(sums.biases[c]));
  }
  const Shape shape = sums.layer.shape;
  return add(shape, std::move(sums));
}

Signal IntegerBackend::move(Node node, const std::vector<Signal>& inputs) {
  std::vector<Shape> shapes;
  for (const Signal input : inputs) shapes.push_back(shape(input));
  const Shape result = infer_shape(node, shapes);
  const auto* first = as<ValueTable>(inputs[0]);
  const auto shares_grid = [&](Signal input) {
    const auto* values = as<ValueTable>(input);
    return values != nullptr && values->grid && values->are_levels == first->are_levels &&
           read_alike(values->grid->quantization(1), first->grid->quantization(1)) &&
           values->grid->scales == first->grid->scales;
  };
  const bool keeps_scales =
      node.op->channel_source == same_channel || (first != nullptr && first->grid && first->grid->scales.size() == 1);
  if (!keeps_scales || !std::all_of(inputs.begin(), inputs.end(), shares_grid))
    return add(result, Moved{std::move(node), inputs});
  Grid grid = *first->grid;
  const bool as_levels = first->are_levels;
  node.inputs.clear();
  for (const Signal input : inputs) node.inputs.push_back(integers_of(input).layers[0]);
  // Its inputs may differ in their limits.
  grid.format = common_format(draft_, node.inputs);
  return add(result, append(draft_.start(std::move(node)), grid, as_levels));
}

Signal IntegerBackend::average(Signal input, const Window& window, Average kind) {
  Sums sums = start_sums(input, node_of(ops::avgpool, {}, window), Sums::Form::average);
  sums.average = kind;
  for (size_t c = 0; c < sums.gains.size(); ++c) sums.gains[c] = double{sums.input.scale(c)} / window.taps();
  const Shape shape = sums.layer.shape;
  return add(shape, std::move(sums));
}

Signal IntegerBackend::pad(Signal input, const Window& window) {
  const ValueTable values = integers_of(input);
  Layer layer = draft_.start(node_of(ops::pad, values.layers, window));
  const Shape shape = layer.shape;
  require(!values.are_levels || values.grid->format.zero_point == 0,
          "it pads integers with something other than their zero point");
  Grid grid = *values.grid;
  grid.format = common_format(draft_, values.layers);
  return add(shape, append(std::move(layer), grid, values.are_levels));
}

Signal IntegerBackend::apply(const Operation& operation, Signal input, const Constant& operand) {
  if (const auto* sums = as<Sums>(input)) {
    if (needs_table(operation.activation)) return add(shape(input), Curved{input, operation});
    Sums changed = *sums;
    changed.apply(operation, operand);
    return add(shape(input), std::move(changed));
  }
  if (const auto* moved = as<Moved>(input); moved != nullptr && keeps_order(operation)) {
    Moved changed = *moved;
    for (Signal& part : changed.inputs) part = apply(operation, part, operand);
    return add(shape(input), std::move(changed));
  }
  if (const auto* pair = as<WidePair>(input)) {
    require(keeps_order(operation) && operation.slope == 1,
            "it follows two wide tensors with no quantizer between them");
    WidePair limited = *pair;
    limited.low = operation(limited.low, 0.0F);
    limited.high = operation(limited.high, 0.0F);
    return add(shape(input), std::move(limited));
  }
  const ValueTable values = as<ValueTable>(input) != nullptr ? *as<ValueTable>(input) : integers_of(input);
  if (values.is_listed() && values.has_room_for(operand.values.size()))
    return add(shape(input), values.apply(operation, operand));
  return apply(operation, add(shape(input), as_sums(input)), operand);
}

Signal IntegerBackend::combine_wide(const Operation& operation, Signal first, Signal second) {
  const ValueTable left = integers_of(first);
  const ValueTable right = integers_of(second);
  require(operation.kind != Operation::Kind::divide, "two tensors of over 8 bits cannot be divided");
  require(left.grid->scales.size() + right.grid->scales.size() == 2 && !left.are_levels && !right.are_levels,
          "two tensors of over 8 bits must be dequantized under one scale each");
  const double finer = std::min(left.grid->scale(), right.grid->scale());
  const double coarser = std::max(left.grid->scale(), right.grid->scale());
  const bool is_exact_sum = operation.kind != Operation::Kind::multiply && runtime_.sums_wide_values_in_floats() &&
                            is_power_of_two(finer) && is_power_of_two(coarser) && coarser / finer <= 1 << 30;
  if (!is_exact_sum) {
    const PairFunction function = operation.kind == Operation::Kind::multiply ? PairFunction::multiply
                                  : operation.kind == Operation::Kind::add    ? PairFunction::add
                                                                              : PairFunction::subtract;
    return add(shape(first), WidePair{function, left, right});
  }
  Layer layer = draft_.start(node_of(ops::add, {left.layers[0], right.layers[0]}));
  summed_layers_.insert(layer.inputs.begin(), layer.inputs.end());
  const size_t channels = layer.shape.channels;
  const int sign = operation.kind == Operation::Kind::subtract ? -1 : 1;
  std::vector<int32_t>& multipliers = layer.edit<InputMultipliers>().values;
  multipliers.assign(channels, static_cast<int32_t>(left.grid->scale() / finer));
  multipliers.resize(2 * channels, sign * static_cast<int32_t>(right.grid->scale() / finer));
  const Grid& wider = left.grid->format.fits_a_byte() ? *right.grid : *left.grid;
  return add(shape(first), Sums{std::move(layer), Sums::Form::altered, wider, std::vector(channels, finer),
                                std::vector<double>(channels)});
}

Signal IntegerBackend::combine(const Operation& operation, Signal first, Signal second) {
  const auto* a = as<ValueTable>(first);
  const auto* b = as<ValueTable>(second);
  // x times a function of x needs no quantizer between them.
  if (a != nullptr && b != nullptr && a->layers == b->layers && a->is_listed() &&
      a->values.size() == b->values.size() && !(a->grid && b->grid)) {
    ValueTable both{a->layers, {}, {}, false, {}, std::string(operation.name()), a->row_length};
    std::transform(a->values.begin(), a->values.end(), b->values.begin(), std::back_inserter(both.values), operation);
    return add(shape(first), std::move(both));
  }
  const ValueTable left = integers_of(first);
  const ValueTable right = integers_of(second);
  if (!left.grid->format.fits_a_byte() || !right.grid->format.fits_a_byte())
    return combine_wide(operation, first, second);
  return add(shape(first), ValueTable::combine(operation, left, right));
}

Signal IntegerBackend::softmax(Signal input, float sharpness) {
  return add(shape(input), Probabilities{input, sharpness});
}

Signal IntegerBackend::quantize(Signal input, const Grid& grid, bool as_integers) {
  validate(grid);
  return add(shape(input), ValueTable::of(quantized(input, grid).layers[0], grid, as_integers));
}

Signal IntegerBackend::dequantize(Signal input, Grid grid) {
  const auto* values = as<ValueTable>(input);
  require(values != nullptr && values->are_levels, "its input is not an integer tensor");
  grid.format.bits = values->grid->format.bits;
  grid.format.is_signed = values->grid->format.is_signed;
  validate(grid);
  // An integer input gets its meaning here.
  if (const std::optional<int> unread = unread_input(input); unread && !input_grids_[*unread])
    settle_input(*unread, grid);
  return add(shape(input), values->dequantized(grid));
}

void IntegerBackend::name(Signal signal, const std::string& tensor) {
  if (signals_[signal].tensor.empty()) signals_[signal].tensor = tensor;
  const auto* values = as<ValueTable>(signal);
  if (values == nullptr || !values->are_integers_of(draft_.layers[values->layers[0]])) return;
  // A runtime shows an integer tensor without changing how it computes it, so that name is the better one.
  const int layer = values->layers[0];
  named_by_integers_.resize(draft_.size());
  std::string& own = draft_.layers[layer].source_tensor;
  if (!own.empty() && (named_by_integers_[layer] || !values->are_levels)) return;
  own = tensor;
  named_by_integers_[layer] = values->are_levels;
}

}  // namespace goldvec::importing
