#include "goldvec/sim/import/integer_backend.hpp"
#include "goldvec/sim/import/open_ends.hpp"

namespace goldvec::importing {
namespace {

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
  if (const auto* limited = as<Limited>(signal)) return unread_input(limited->input);
  if (values == nullptr && as<RealInput>(signal) == nullptr) return std::nullopt;
  const int layer = values != nullptr ? values->layers[0] : signal;
  return draft_.is_unread_input(layer) && !summed_layers_.contains(layer) ? std::optional(layer) : std::nullopt;
}

Signal IntegerBackend::add(Shape shape, decltype(State::value) value) {
  const auto signal = static_cast<Signal>(signals_.size());
  State& state = signals_.emplace_back(State{shape, std::move(value)});
  if (as<RealInput>(signal) != nullptr) state.real_input = signal;
  if (const auto* limited = as<Limited>(signal)) state.real_input = signals_[limited->input].real_input;
  if (const auto* moved = as<Moved>(signal)) {
    const std::optional<Signal> first = signals_[moved->inputs[0]].real_input;
    if (std::ranges::all_of(moved->inputs, [&](Signal part) { return signals_[part].real_input == first; }))
      state.real_input = first;
  }
  return signal;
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
  sums.has_signed_factors = filters.format->is_signed;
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
    sums.has_real_bias = !bias->scales;
    // No integer kernel takes a bias of another width, or one with steps of its own.
    const auto is_whole = [](double steps) { return steps == std::floor(steps); };
    sums.is_in_floats = bias->scales && (bias->format->bits != 32 || !std::ranges::all_of(sums.biases, is_whole));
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
    return values != nullptr && values->grid && first->grid && values->are_levels == first->are_levels &&
           read_alike(values->grid->quantization(1), first->grid->quantization(1)) &&
           values->grid->scales == first->grid->scales;
  };
  const bool keeps_scales =
      keeps_channels(node) || (first != nullptr && first->grid && first->grid->scales.size() == 1);
  if (first == nullptr || !keeps_scales || !std::all_of(inputs.begin(), inputs.end(), shares_grid))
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

Signal IntegerBackend::pad(Node node, Signal input) {
  // A zero is stored as the zero point on any grid.
  if (const auto* table = as<ValueTable>(input); table == nullptr || !table->grid)
    return move(std::move(node), {input});
  const ValueTable values = integers_of(input);
  require(keeps_channels(node) || values.grid->scales.size() == 1,
          "it adds channels to a tensor with a scale for each");
  node.inputs = values.layers;
  Layer layer = draft_.start(std::move(node));
  const Shape shape = layer.shape;
  require(!values.are_levels || values.grid->format.zero_point == 0,
          "it pads integers with something other than their zero point");
  Grid grid = *values.grid;
  grid.format = common_format(draft_, values.layers);
  return add(shape, append(std::move(layer), grid, values.are_levels));
}

Signal IntegerBackend::multiply_matrices(Signal first, Signal second, MatrixKernel kernel) {
  const ValueTable left = integers_of(first);
  const ValueTable right = integers_of(second);
  require(!left.are_levels && !right.are_levels && left.grid->scales.size() == 1,
          "both matrices must be dequantized, the first under one scale");
  Layer layer = draft_.start(node_of(ops::matmul, {left.layers[0], right.layers[0]}));
  summed_layers_.insert(layer.inputs.begin(), layer.inputs.end());
  const Shape shape = layer.shape;
  const bool is_dense = kernel == MatrixKernel::dense;
  Sums sums{std::move(layer),
            is_dense ? Sums::Form::dense : Sums::Form::convolution,
            right.grid->format.fits_a_byte() ? *left.grid : *right.grid,
            {},
            std::vector<double>(shape.channels)};
  for (int c = 0; c < shape.channels; ++c)
    sums.gains.push_back(runtime_.gain(left.grid->scale(), right.grid->scale(c), is_dense));
  sums.has_signed_factors = right.grid->format.is_signed;
  return add(shape, std::move(sums));
}

Signal IntegerBackend::softmax(Signal input, Softmax form) { return add(shape(input), Probabilities{input, form}); }

Signal IntegerBackend::argmax(Signal input, TieRule rule) {
  if (const auto* softmax = as<Probabilities>(input)) return argmax(softmax->logits, rule);
  const auto* values = as<ValueTable>(input);
  // Real values are compared with all the bits that a float32 has.
  if (values == nullptr || !values->grid || values->grid->scales.size() > 1) {
    const Grid coarse = open_grid(input);
    input =
        quantize(input, grid_reaching(static_cast<double>(coarse.highest()) * coarse.scale(), kWideOpenBits), false);
  }
  Node node = node_of(ops::argmax, integers_of(input).layers);
  node.parameters = rule;
  Layer layer = draft_.start(std::move(node));
  const Shape result = layer.shape;
  return add(result, append(std::move(layer), {index_format(shape(input).channels)}));
}

void IntegerBackend::mark_as_float(Signal signal) {
  auto& value = signals_[signal].value;
  if (auto* sums = std::get_if<Sums>(&value)) sums->is_in_floats = true;
  if (auto* softmax = std::get_if<Probabilities>(&value)) softmax->is_in_floats = true;
  if (auto* table = std::get_if<ValueTable>(&value); table != nullptr && table->step) table->step->is_in_floats = true;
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
