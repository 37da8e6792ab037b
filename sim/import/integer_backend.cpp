#include "goldvec/sim/import/integer_backend.hpp"

namespace goldvec::importing {
namespace {

bool keeps_order(const Operation& operation) {
  return operation.kind == Operation::Kind::clamp ||
         (operation.kind == Operation::Kind::activate && !needs_table(operation.activation));
}

}  // namespace

IntegerBackend::IntegerBackend(Shape input, Element element, const Runtime& runtime,
                               const std::optional<Arithmetic>& arithmetic,
                               std::function<Samples(InputSpec)> calibration)
    : draft_(input), runtime_(runtime), arithmetic_(arithmetic), calibration_(std::move(calibration)) {
  draft_.arithmetic = arithmetic ? arithmetic->name : runtime.name();
  if (!element.is_integer()) {
    add(input, RealInput{});
    return;
  }
  const Grid levels{.element = element};
  validate(levels);
  draft_.layers[0].quantization = levels.quantization(input.channels);
  add(input, Cells::of(0, levels, true));
}

Signal IntegerBackend::add(Shape shape, decltype(State::value) value) {
  signals_.push_back({shape, std::move(value)});
  return static_cast<Signal>(signals_.size()) - 1;
}

Sums IntegerBackend::start_sums(Signal input, Node node, Sums::Form form) {
  const Cells cells = bytes_of(input);
  require(!cells.are_levels, "its input must be dequantized");
  has_sums_ = true;
  node.inputs = cells.layers;
  Layer layer = draft_.start(std::move(node));
  const size_t channels = layer.shape.channels;
  return {std::move(layer), form, *cells.grid, std::vector<double>(channels), std::vector<double>(channels)};
}

Signal IntegerBackend::convolve(Signal input, const Window& window, int groups, const Filters& filters,
                                const Constant* bias) {
  require(!filters.scales.empty(), "its weights are not quantized, but other layers are");
  require(filters.element.bits <= 8, "weights have at most 8 bits, not {}", filters.element.bits);
  Node node = node_of(ops::conv, {}, window);
  node.groups = groups;
  node.shape.channels = static_cast<int>(filters.count());
  Sums sums = start_sums(input, node, filters.is_dense ? Sums::Form::dense : Sums::Form::convolution);
  Weights& weights = sums.layer.weights = {{}, filters.element.is_signed, filters.zero_points, {}};
  weights.values.resize(filters.values.shape());
  std::transform(filters.values.data(), filters.values.data() + filters.values.size(), weights.values.data(),
                 [](float level) { return static_cast<int8_t>(static_cast<int>(level)); });
  const size_t depth = filters.values.shape(3);
  for (size_t c = 0; c < sums.input.scales.size(); ++c)
    require(sums.input.scale(c) == sums.input.scale(c / depth * depth), "it sums channels that have different scales");
  const bool one_scale = std::equal(filters.scales.begin() + 1, filters.scales.end(), filters.scales.begin());
  for (size_t c = 0; c < filters.count(); ++c) {
    sums.gains[c] = runtime_.gain(sums.input.scale(c / (filters.count() / groups) * depth), filters.scales[c],
                                  filters.is_dense && one_scale);
    require(std::isnormal(sums.gains[c]) && sums.gains[c] > 0, "scale {} is not a positive number", filters.scales[c]);
  }
  if (bias != nullptr && bias->element.is_integer() && !bias->scales) {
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
  const auto* first = as<Cells>(inputs[0]);
  const auto shares_grid = [&](Signal input) {
    const auto* cells = as<Cells>(input);
    return cells != nullptr && cells->grid && cells->grid->type() == first->grid->type() &&
           cells->are_levels == first->are_levels && cells->grid->scales == first->grid->scales;
  };
  const bool keeps_scales =
      node.op->channel_source == same_channel || (first != nullptr && first->grid && first->grid->scales.size() == 1);
  if (!keeps_scales || !std::all_of(inputs.begin(), inputs.end(), shares_grid))
    return add(result, Moved{std::move(node), inputs});
  Grid grid = *first->grid;
  const bool as_levels = first->are_levels;
  node.inputs.clear();
  for (const Signal input : inputs) node.inputs.push_back(bytes_of(input).layers[0]);
  // Its inputs may differ in their limits.
  if (inputs.size() > 1) std::tie(grid.element.bits, grid.narrow) = std::pair{8, false};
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
  const Cells cells = bytes_of(input);
  Layer layer = draft_.start(node_of(ops::avgpool, cells.layers, window));
  layer.name = "pad";
  const Shape shape = layer.shape;
  layer.stage.bias = layer.stage.shift = std::vector<int32_t>(shape.channels, 0);
  layer.stage.multiplier = layer.stage.negative_multiplier = std::vector<int32_t>(shape.channels, 1);
  layer.stage.type = cells.grid->type();
  require(!cells.are_levels || cells.grid->zero_point == 0,
          "it pads integers with something other than their zero point");
  return add(shape, append(std::move(layer), *cells.grid, cells.are_levels));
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
  return add(shape(input),
             (as<Cells>(input) != nullptr ? *as<Cells>(input) : bytes_of(input)).apply(operation, operand));
}

Signal IntegerBackend::combine(const Operation& operation, Signal first, Signal second) {
  const auto* a = as<Cells>(first);
  const auto* b = as<Cells>(second);
  // x times a function of x needs no quantizer between them.
  if (a != nullptr && b != nullptr && a->layers == b->layers && a->rows() == b->rows() && !(a->grid && b->grid)) {
    Cells both{a->layers, {}, {}, false, {}, std::string(operation.name())};
    std::transform(a->values.begin(), a->values.end(), b->values.begin(), std::back_inserter(both.values), operation);
    return add(shape(first), std::move(both));
  }
  const Cells left = bytes_of(first);
  return add(shape(first), Cells::combine(operation, left, bytes_of(second)));
}

Signal IntegerBackend::softmax(Signal input, float sharpness) {
  return add(shape(input), Probabilities{input, sharpness});
}

Signal IntegerBackend::quantize(Signal input, const Grid& grid, bool as_integers) {
  validate(grid);
  return add(shape(input), Cells::of(quantized(input, grid).layers[0], grid, as_integers));
}

Signal IntegerBackend::dequantize(Signal input, Grid grid) {
  const auto* cells = as<Cells>(input);
  require(cells != nullptr && cells->are_levels, "its input is not an integer tensor");
  grid.element = cells->grid->element;
  validate(grid);
  // An integer input gets its meaning here.
  if (!input_grid_ && !has_layers()) settle_input(grid);
  return add(shape(input), cells->dequantized(grid));
}

void IntegerBackend::name(Signal signal, const std::string& tensor) {
  if (signals_[signal].tensor.empty()) signals_[signal].tensor = tensor;
  const auto* cells = as<Cells>(signal);
  if (cells == nullptr || !cells->are_bytes_of(draft_.layers[cells->layers[0]])) return;
  // A runtime shows an integer tensor without changing how it computes it, so that name is the better one.
  const int layer = cells->layers[0];
  named_by_integers_.resize(draft_.size());
  std::string& own = draft_.layers[layer].source_tensor;
  if (!own.empty() && (named_by_integers_[layer] || !cells->are_levels)) return;
  own = tensor;
  named_by_integers_[layer] = cells->are_levels;
}

}  // namespace goldvec::importing
