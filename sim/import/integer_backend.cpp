#include "goldvec/sim/import/integer_backend.hpp"

#include "goldvec/sim/import/open_ends.hpp"
#include "goldvec/sim/import/table_fusion.hpp"
#include "goldvec/sim/quantize/layer_quantizer.hpp"

namespace goldvec::importing {
namespace {

void validate(const Grid& grid) {
  require(grid.element.bits >= 1 && grid.element.bits <= 8, "a tensor has 1 to 8 bits, not {}", grid.element.bits);
  require(grid.zero_point >= grid.type().lowest() && grid.zero_point <= grid.type().highest(),
          "zero point {} does not fit in a byte", grid.zero_point);
  require(grid.lowest() <= grid.highest(), "it has no levels");
  for (const float scale : grid.scales)
    require(std::isnormal(scale) && scale > 0, "scale {} is not a positive number", scale);
}

bool is_identity(std::span<const int8_t> table, const Grid& levels) {
  for (size_t row = 0; row < table.size(); row += 256) {
    for (int64_t level = levels.lowest(); level <= levels.highest(); ++level) {
      if (table[row + static_cast<uint8_t>(level)] != static_cast<int8_t>(level)) return false;
    }
  }
  return true;
}

bool keeps_order(const Operation& operation) {
  return operation.kind == Operation::Kind::clamp ||
         (operation.kind == Operation::Kind::activate && !needs_table(operation.activation));
}

}  // namespace

IntegerBackend::IntegerBackend(Shape input, Element element, const Runtime& runtime,
                               const std::optional<Arithmetic>& arithmetic, std::function<Samples()> calibration)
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

const Samples& IntegerBackend::samples() {
  if (!samples_) samples_ = calibration_();
  return *samples_;
}

Cells IntegerBackend::append(Layer layer, const Grid& grid, bool as_levels) {
  layer.quantization = grid.quantization(layer.shape.channels);
  validate_arithmetic(draft_, layer);
  return Cells::of(draft_.append(std::move(layer)), grid, as_levels);
}

Cells IntegerBackend::append_lookup(const Cells& cells, std::vector<int8_t> table, const Grid& grid) {
  const Layer& source = draft_.layers[cells.layers[0]];
  if (cells.layers.size() == 1 && source.quantization == grid.quantization(source.shape.channels) &&
      is_identity(table, cells.step ? cells.step->first : Grid{.element = {8, source.quantization.is_signed}}))
    return Cells::of(cells.layers[0], grid, false);
  if (std::optional<Layer> sum = as_add_layer(cells, table, grid)) return append(*std::move(sum), grid);
  Layer layer = draft_.start(node_of(ops::lookup, cells.layers));
  layer.name = cells.kind;
  layer.table = std::move(table);
  return append(std::move(layer), grid);
}

/// Our own add, which has accumulators and faults to name, if it gives this table for every pair of bytes.
std::optional<Layer> IntegerBackend::as_add_layer(const Cells& cells, std::span<const int8_t> table,
                                                  const Grid& grid) const {
  if (cells.layers.size() != 2 || !cells.step || cells.step->operation.kind != Operation::Kind::add)
    return std::nullopt;
  const Cells::Step& step = *cells.step;
  const std::array ratios{double{step.first.scale()} / grid.scale(), double{step.second.scale()} / grid.scale()};
  if (std::max(ratios[0], ratios[1]) > 1 << 16) return std::nullopt;
  const FixedPoint fixed = to_fixed_point(ratios, 21);
  Layer sum = draft_.start(node_of(ops::add, cells.layers));
  const size_t channels = sum.shape.channels;
  for (const int32_t multiplier : fixed.multipliers)
    sum.input_multipliers.insert(sum.input_multipliers.end(), channels, multiplier);
  const Sums sums{.layer = sum,
                  .form = Sums::Form::altered,
                  .input = step.first,
                  .gains = std::vector(channels, std::ldexp(double{grid.scale()}, -fixed.shift)),
                  .biases = std::vector(channels, 0.0),
                  .low = step.low,
                  .high = step.high};
  sum = complete_layer(sums, Runtime().stage(sums, grid), grid);
  for (size_t i = 0; i < table.size(); ++i) {
    const int64_t total = int64_t{fixed.multipliers[0]} * step.first.type().centred(static_cast<int8_t>(i)) +
                          int64_t{fixed.multipliers[1]} * step.second.type().centred(static_cast<int8_t>(i / 256));
    if (apply_stage(sum.stage, 0, total) != table[i]) return std::nullopt;
  }
  return sum;
}

Cells IntegerBackend::settle_input(const Grid& grid) {
  const Quantization wanted = grid.quantization(draft_.input().shape.channels);
  require(!input_grid_ || wanted == draft_.input().quantization, "the input is quantized in two different ways");
  input_grid_ = grid;
  draft_.layers[0].quantization = wanted;
  Intake& intake = draft_.intake;
  intake.rounding = grid.rounding;
  intake.zero_point_first = grid.zero_point_first;
  intake.lowest = static_cast<int>(grid.lowest());
  intake.highest = static_cast<int>(grid.highest());
  return Cells::of(0, grid, false);
}

Cells IntegerBackend::bytes_of(Signal signal) {
  if (as<RealInput>(signal) != nullptr) {
    if (input_grid_) return Cells::of(0, *input_grid_, false);
    const Grid grid = input_grid(draft_, samples());
    notes.push_back(fmt::format("The file leaves its input in float. It is rounded to steps of {:g}, up to {:g}{}.",
                                grid.scale(), 127 * grid.scale(),
                                samples().size() > 0 ? "" : "; --calibrate fits that to your inputs"));
    return settle_input(grid);
  }
  const auto* cells = as<Cells>(signal);
  require(cells != nullptr && cells->grid, "its input is not quantized");
  if (cells->are_bytes_of(draft_.layers[cells->layers[0]])) return *cells;
  const Cells made = append_lookup(*cells, cells->own_table(), *cells->grid);
  signals_[signal].value = Cells::of(made.layers[0], *cells->grid, cells->are_levels);
  name(signal, std::string(signals_[signal].tensor));
  return *as<Cells>(signal);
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

Cells IntegerBackend::quantize_sums(Sums sums, const Grid& grid) {
  const bool is_runtimes_average =
      sums.form == Sums::Form::average && sums.slope == 1 && (!arithmetic_ || sums.average == Average::over_cells);
  if (std::optional<Layer> mean = is_runtimes_average ? runtime_.average(sums, grid) : std::nullopt) {
    Grid whole = grid;
    std::tie(whole.element.bits, whole.narrow) = std::pair{8, false};
    const Cells bounded =
        append(*std::move(mean), whole)
            .apply(Operation::between(grid.real(grid.level(sums.low), 0), grid.real(grid.level(sums.high), 0)),
                   Constant::scalar(0));
    return append_lookup(bounded, bounded.own_table(), grid);
  }
  Grid target = grid;
  if (arithmetic_) {
    for (double& bias : sums.biases) bias = std::nearbyint(bias);
    target.zero_point_first = false;
  }
  OutputStage stage = arithmetic_ ? stage_for(sums.ratios(grid), *arithmetic_) : runtime_.stage(sums, grid);
  Layer layer = complete_layer(std::move(sums), std::move(stage), target);
  if (allow_for_huge_biases(layer.stage, accumulator_bounds(draft_, layer), !arithmetic_) && arithmetic_ &&
      !std::exchange(moved_biases_, true))
    notes.emplace_back("Some biases could overflow 32 bits, and were moved in just far enough.");
  return append(std::move(layer), grid);
}

Cells IntegerBackend::quantized(Signal signal, const Grid& grid) {
  if (as<RealInput>(signal) != nullptr) return settle_input(grid);
  if (const auto* sums = as<Sums>(signal)) return quantize_sums(*sums, grid);
  if (const auto* cells = as<Cells>(signal)) return append_lookup(*cells, cells->table(grid, runtime_), grid);
  if (const auto* moved = as<Moved>(signal)) {
    require(grid.scales.size() == 1 || moved->node.op->channel_source == same_channel,
            "joined tensors cannot take a scale per channel");
    Node node = moved->node;
    node.inputs.clear();
    for (const Signal part : moved->inputs) node.inputs.push_back(quantized(part, grid).layers[0]);
    return append(draft_.start(std::move(node)), grid);
  }
  const auto* softmax = as<Probabilities>(signal);
  require(softmax != nullptr, "it follows a curved activation whose own input is not quantized");
  const Cells logits = bytes_of(softmax->logits);
  require(logits.grid->scales.size() + grid.scales.size() == 2 && grid.element.bits == 8,
          "a softmax takes and gives bytes with one scale");
  Layer layer = draft_.start(node_of(ops::softmax, logits.layers));
  runtime_.softmax(*logits.grid, softmax->sharpness, grid, layer);
  if (softmax->sharpness == 1) draft_.add_class_head(logits.layers[0]);
  return append(std::move(layer), grid);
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

Grid IntegerBackend::open_grid(Signal signal) {
  if (const auto* sums = as<Sums>(signal)) return output_grid(draft_, *sums, samples());
  double reach = 0;
  if (const auto* moved = as<Moved>(signal)) {
    for (const Signal part : moved->inputs) reach = std::max<double>(reach, 127 * open_grid(part).scale());
    return grid_reaching(reach);
  }
  for (const float value : (as<Cells>(signal) != nullptr ? *as<Cells>(signal) : bytes_of(signal)).values)
    reach = std::max<double>(reach, std::abs(value));
  return grid_reaching(reach);
}

void IntegerBackend::output(Signal signal) {
  if (const auto* softmax = as<Probabilities>(signal)) {
    require(softmax->sharpness == 1, "a float softmax cannot scale its input");
    output(softmax->logits);
    return draft_.add_class_head(draft_.outputs.back());
  }
  if (const auto* curved = as<Curved>(signal)) {
    const double reach = -varying_part(curved->curve.activation).first;
    const bool is_flat_outside = std::isfinite(varying_part(curved->curve.activation).second);
    const Grid grid = is_flat_outside ? grid_reaching(reach * 127 / 128) : open_grid(curved->sums);
    return output(apply(curved->curve, quantize(curved->sums, grid, false), Constant::scalar(0)));
  }
  if (const auto* cells = as<Cells>(signal); as<RealInput>(signal) == nullptr && (cells == nullptr || !cells->grid)) {
    const Grid grid = open_grid(signal);
    notes.push_back(
        fmt::format("The file leaves an output unquantized. It is rounded to steps of {:g}{}.", grid.scale(),
                    as<Sums>(signal) != nullptr ? "; `generate --accumulators` stores its exact sums" : ""));
    const std::string tensor = signals_[signal].tensor;
    name(signal = quantize(signal, grid, false), tensor);
  }
  draft_.outputs.push_back(bytes_of(signal).layers[0]);
}

Model IntegerBackend::finish() {
  draft_.calibration = samples_ && samples_->size() > 0 ? samples_->description : "nothing";
  fuse_tables(draft_);
  Model model = draft_.finish([&](int source) {
    Layer copy = draft_.start(node_of(ops::route, {source}));
    copy.quantization = draft_.layers[source].quantization;
    copy.source_tensor = draft_.layers[source].source_tensor;
    return draft_.append(std::move(copy));
  });
  for (const Layer& layer : model.layers) {
    if (layer.stage.bias_wraps)
      notes.push_back(
          fmt::format("Layer {} has a bias that can overflow 32 bits. It wraps, as in the file's own runtime; "
                      "--arithmetic scaled prevents that.",
                      layer.name));
  }
  return model;
}

}  // namespace goldvec::importing
