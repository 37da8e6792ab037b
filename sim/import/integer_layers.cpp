// The part of IntegerBackend that turns what was held back into layers.

#include "goldvec/sim/import/integer_backend.hpp"
#include "goldvec/sim/import/open_ends.hpp"
#include "goldvec/sim/import/table_fusion.hpp"
#include "goldvec/sim/quantize/layer_quantizer.hpp"
#include "goldvec/sim/quantize/outliers.hpp"

namespace goldvec::importing {
namespace {

bool is_identity(std::span<const int8_t> table, const Grid& levels) {
  for (size_t row = 0; row < table.size(); row += 256) {
    for (int64_t level = levels.lowest(); level <= levels.highest(); ++level) {
      if (table[row + static_cast<uint8_t>(level)] != static_cast<int8_t>(level)) return false;
    }
  }
  return true;
}

}  // namespace

const Samples& IntegerBackend::samples(bool input_is_real) {
  if (samples_) return *samples_;
  const Network input = input_alone(draft_);
  samples_ = with_outliers_limited(input, calibration_(input_is_real ? InputSpec::of(input) : InputSpec::of(draft_)));
  notes.insert(notes.end(), samples_->notes.begin(), samples_->notes.end());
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
    const Grid grid = input_grid(draft_, samples(true));
    notes.push_back(fmt::format("The file leaves its input in float. It is rounded to steps of {:g}, up to {:g}{}.",
                                grid.scale(), 127 * grid.scale(),
                                samples(true).size() > 0 ? "" : "; --calibrate fits that to your inputs"));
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

Grid IntegerBackend::open_grid(Signal signal) {
  if (const auto* sums = as<Sums>(signal)) return output_grid(draft_, *sums, samples(false));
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
  draft_.calibration =
      samples_ && samples_->size() > 0 ? samples_->description + std::string(Model::kOpenEndsAlone) : "nothing";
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
