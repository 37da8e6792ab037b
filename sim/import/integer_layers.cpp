// The part of IntegerBackend that turns what was held back into layers.

#include "goldvec/sim/import/integer_backend.hpp"
#include "goldvec/sim/import/open_ends.hpp"
#include "goldvec/sim/import/table_fusion.hpp"
#include "goldvec/sim/quantize/layer_quantizer.hpp"
#include "goldvec/sim/quantize/outliers.hpp"

namespace goldvec::importing {
namespace {

/// Whether every row leaves each value of `format` as it is.
bool is_identity(const IntegerArray& table, const NumberFormat& format) {
  const size_t length = LookupTable::row_length(format);
  for (size_t row = 0; row < table.size(); row += length) {
    for (int64_t level = format.lowest(); level <= format.highest(); ++level) {
      if (table[row + (level & (length - 1))] != level) return false;
    }
  }
  return true;
}

}  // namespace

const Samples& IntegerBackend::samples(bool input_is_real) {
  if (samples_) return *samples_;
  const Network input = inputs_alone(draft_);
  samples_ = with_outliers_limited(input, calibration_(input_is_real ? input_specs(input) : input_specs(draft_)));
  notes.insert(notes.end(), samples_->notes.begin(), samples_->notes.end());
  return *samples_;
}

ValueTable IntegerBackend::append(Layer layer, const Grid& grid, bool as_levels) {
  layer.quantization = grid.quantization(layer.shape.channels);
  validate_arithmetic(draft_, layer);
  return ValueTable::of(draft_.append(std::move(layer)), grid, as_levels);
}

ValueTable IntegerBackend::append_lookup(const ValueTable& values, IntegerArray table, const Grid& grid) {
  const Layer& source = draft_.layers[values.layers[0]];
  if (values.layers.size() == 1 && read_alike(source.quantization, grid.quantization(source.shape.channels)) &&
      is_identity(table, source.quantization))
    return ValueTable::of(values.layers[0], grid, false);
  if (std::optional<Layer> sum = as_add_layer(values, table, grid)) return append(*std::move(sum), grid);
  Layer layer = draft_.start(node_of(ops::lookup, values.layers));
  layer.name = values.kind;
  layer.edit<LookupTable>().entries = std::move(table);
  return append(std::move(layer), grid);
}

/// Our own add, which has accumulators and faults to name, if it gives this table for every pair of bytes.
std::optional<Layer> IntegerBackend::as_add_layer(const ValueTable& values, const IntegerArray& table,
                                                  const Grid& grid) const {
  if (values.layers.size() != 2 || !values.step || values.step->operation.kind != Operation::Kind::add)
    return std::nullopt;
  const ValueTable::SoleOperation& step = *values.step;
  const std::array ratios{double{step.first.scale()} / grid.scale(), double{step.second.scale()} / grid.scale()};
  if (std::max(ratios[0], ratios[1]) > 1 << 16) return std::nullopt;
  const FixedPoint fixed = to_fixed_point(ratios, 21);
  Layer sum = draft_.start(node_of(ops::add, values.layers));
  const size_t channels = sum.shape.channels;
  std::vector<int32_t>& multipliers = sum.edit<InputMultipliers>().values;
  for (const int32_t multiplier : fixed.multipliers) multipliers.insert(multipliers.end(), channels, multiplier);
  const Sums sums{.layer = sum,
                  .form = Sums::Form::altered,
                  .input = step.first,
                  .gains = std::vector(channels, std::ldexp(double{grid.scale()}, -fixed.shift)),
                  .biases = std::vector(channels, 0.0),
                  .low = step.low,
                  .high = step.high};
  sum = complete_layer(sums, complete_stage(sums, Runtime().stage(sums, grid), grid), grid);
  const NumberFormat& first = step.first.format;
  const NumberFormat& second = step.second.format;
  std::vector<int64_t> row(second.highest() - second.lowest() + 1);
  for (int64_t a = first.lowest(); a <= first.highest(); ++a) {
    const int64_t first_part = fixed.multipliers[0] * (a - first.zero_point);
    for (int64_t i = 0; i < std::ssize(row); ++i)
      row[i] = first_part + fixed.multipliers[1] * (second.lowest() + i - second.zero_point);
    apply_stage(sum.stage, 1, row);
    for (int64_t i = 0; i < std::ssize(row); ++i) {
      if (row[i] != table[static_cast<uint8_t>(second.lowest() + i) << 8 | static_cast<uint8_t>(a)])
        return std::nullopt;
    }
  }
  return sum;
}

ValueTable IntegerBackend::settle_input(int input, const Grid& grid) {
  Layer& layer = draft_.layers[input];
  const Quantization wanted = grid.quantization(layer.shape.channels);
  require(!input_grids_[input] || wanted == layer.quantization, "the input is quantized in two different ways");
  input_grids_[input] = grid;
  layer.quantization = wanted;
  Intake& intake = draft_.intakes[input];
  intake.rounding = grid.rounding;
  intake.zero_point_first = grid.zero_point_first;
  if (grid.format.fits_a_byte()) {
    intake.lowest = static_cast<int>(grid.lowest());
    intake.highest = static_cast<int>(grid.highest());
  }
  return ValueTable::of(input, grid, false);
}

ValueTable IntegerBackend::integers_of(Signal signal) {
  if (as<RealInput>(signal) != nullptr) {
    if (input_grids_[signal]) return ValueTable::of(signal, *input_grids_[signal], false);
    const Grid grid = input_grid(draft_, signal, samples(true));
    notes.push_back(fmt::format("The file leaves its input in float. It is rounded to steps of {:g}, up to {:g}{}.",
                                grid.scale(), 127 * grid.scale(),
                                samples(true).size() > 0 ? "" : "; --calibrate fits that to your inputs"));
    return settle_input(signal, grid);
  }
  const auto* values = as<ValueTable>(signal);
  require(values != nullptr && values->grid, "its input is not quantized");
  if (values->are_integers_of(draft_.layers[values->layers[0]])) return *values;
  const ValueTable made = append_lookup(*values, values->own_table(), *values->grid);
  signals_[signal].value = ValueTable::of(made.layers[0], *values->grid, values->are_levels);
  name(signal, std::string(signals_[signal].tensor));
  return *as<ValueTable>(signal);
}

ValueTable IntegerBackend::quantize_sums(Sums sums, const Grid& grid) {
  const bool is_runtimes_average =
      sums.form == Sums::Form::average && sums.slope == 1 && (!arithmetic_ || sums.average == Average::over_cells);
  if (std::optional<Layer> mean = is_runtimes_average ? runtime_.average(sums, grid) : std::nullopt) {
    Grid whole = grid;
    whole.format.bits = std::max(8, whole.format.bits);
    whole.format.is_narrow = false;
    ValueTable own = append(*std::move(mean), whole);
    if (!own.is_listed()) {
      require(whole.format == grid.format && std::isinf(sums.low) && std::isinf(sums.high),
              "an average of over {} bits cannot be clipped", LookupTable::kMostBits);
      return own;
    }
    ValueTable bounded =
        own.apply(Operation::between(grid.real(grid.level(sums.low), 0), grid.real(grid.level(sums.high), 0)),
                  Constant::scalar(0));
    bounded.grid = grid;
    return append_lookup(bounded, bounded.own_table(), grid);
  }
  Grid target = grid;
  if (arithmetic_) {
    for (double& bias : sums.biases) bias = std::nearbyint(bias);
    target.zero_point_first = false;
  }
  StandardStage stage = arithmetic_ ? stage_for(sums.ratios(grid), *arithmetic_) : runtime_.stage(sums, grid);
  stage = complete_stage(sums, std::move(stage), target);
  const bool sums_in_32_bits = sums.has_bytes_alone(grid);
  const std::vector<double> ratios = sums.ratios(grid);
  const bool in_doubles = !arithmetic_ && runtime_.scales_in_doubles(sums, grid);
  Layer layer = complete_layer(std::move(sums), stage, target);
  if (in_doubles) scale_in_doubles(ratios, layer.stage);
  if (sums_in_32_bits && allow_for_huge_biases(stage, accumulator_bounds(draft_, layer), !arithmetic_)) {
    layer.stage = stage.steps();
    if (arithmetic_ && !std::exchange(moved_biases_, true))
      notes.emplace_back("Some biases could overflow 32 bits, and were moved in just far enough.");
  }
  return append(std::move(layer), grid);
}

ValueTable IntegerBackend::quantize_pair(const WidePair& pair, const Grid& grid) {
  require(grid.scales.size() == 1, "the result of two tensors of over 8 bits must have one scale");
  Layer layer = draft_.start(node_of(ops::pair_float32, {pair.first.layers[0], pair.second.layers[0]}));
  layer.name = name_list("add", "sub", "mul").at(static_cast<size_t>(pair.function));
  runtime_.pair(pair.function, *pair.first.grid, *pair.second.grid, grid, layer);
  layer.edit<PairRule>().limits = {grid.level(pair.low), grid.level(pair.high)};
  return append(std::move(layer), grid);
}

ValueTable IntegerBackend::quantize_values(Signal signal, const Grid& grid) {
  const ValueTable& values = *as<ValueTable>(signal);
  if (values.is_listed() && values.has_room_for(grid.scales.size()))
    return append_lookup(values, values.table(grid, runtime_), grid);
  const Layer& source = draft_.layers[values.layers[0]];
  const bool changes_nothing = values.are_integers_of(source) &&
                               grid.format.range().holds(source.quantization.range()) &&
                               read_alike(source.quantization, grid.quantization(source.shape.channels));
  return changes_nothing ? values : quantize_sums(as_sums(signal), grid);
}

ValueTable IntegerBackend::quantized(Signal signal, const Grid& grid) {
  if (as<RealInput>(signal) != nullptr) return settle_input(signal, grid);
  if (const auto* sums = as<Sums>(signal)) return quantize_sums(*sums, grid);
  if (as<ValueTable>(signal) != nullptr) return quantize_values(signal, grid);
  if (const auto* pair = as<WidePair>(signal)) return quantize_pair(*pair, grid);
  if (const auto* moved = as<Moved>(signal)) {
    require(grid.scales.size() == 1 || moved->node.op->channel_source == same_channel,
            "joined tensors cannot take a scale per channel");
    Node node = moved->node;
    node.inputs.clear();
    for (const Signal part : moved->inputs) node.inputs.push_back(quantized(part, grid).layers[0]);
    return append(draft_.start(std::move(node)), grid);
  }
  const auto* softmax = as<Probabilities>(signal);
  require(softmax != nullptr, "it follows a curved activation whose own input is not quantized to at most 16 bits");
  const ValueTable logits = integers_of(softmax->logits);
  require(logits.grid->scales.size() + grid.scales.size() == 2 && logits.is_listed(),
          "a softmax takes up to 16 bits, and has one scale on each side");
  Layer layer = draft_.start(node_of(ops::softmax, logits.layers));
  runtime_.softmax(*logits.grid, softmax->sharpness, grid, layer);
  if (softmax->sharpness == 1) draft_.add_class_head(logits.layers[0]);
  return append(std::move(layer), grid);
}

Grid IntegerBackend::open_grid(Signal signal) {
  if (const auto* sums = as<Sums>(signal)) return output_grid(draft_, *sums, samples(false));
  require(as<WidePair>(signal) == nullptr, "the result of two tensors of over 8 bits must be quantized");
  double reach = 0;
  if (const auto* moved = as<Moved>(signal)) {
    int bits = 8;
    for (const Signal part : moved->inputs) {
      const Grid own = open_grid(part);
      reach = std::max(reach, static_cast<double>(own.highest()) * own.scale());
      bits = std::max(bits, own.format.bits);
    }
    return grid_reaching(reach, bits);
  }
  const ValueTable values = as<ValueTable>(signal) != nullptr ? *as<ValueTable>(signal) : integers_of(signal);
  if (!values.is_listed()) return *values.grid;
  for (const float value : values.values) reach = std::max<double>(reach, std::abs(value));
  return grid_reaching(reach, values.row_length == 256 ? 8 : kWideOpenBits);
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
    const int bits = as<Sums>(curved->sums)->has_bytes_alone({}) ? 8 : LookupTable::kMostBits;
    Grid grid = is_flat_outside ? grid_reaching(reach * 127 / 128, bits) : open_grid(curved->sums);
    if (grid.format.bits > bits) grid = grid_reaching(static_cast<double>(grid.highest()) * grid.scale(), bits);
    return output(apply(curved->curve, quantize(curved->sums, grid, false), Constant::scalar(0)));
  }
  if (const auto* values = as<ValueTable>(signal);
      as<RealInput>(signal) == nullptr && (values == nullptr || !values->grid)) {
    const Grid grid = open_grid(signal);
    notes.push_back(
        fmt::format("The file leaves an output unquantized. It is rounded to steps of {:g}{}.", grid.scale(),
                    as<Sums>(signal) != nullptr ? "; `generate --accumulators` stores its exact sums" : ""));
    const std::string tensor = signals_[signal].tensor;
    name(signal = quantize(signal, grid, false), tensor);
  }
  draft_.outputs.push_back(integers_of(signal).layers[0]);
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
  const auto is_wide_sum = [&](const Layer& layer) {
    return layer.is(ops::conv) && (weights_of(layer).bits > 8 || !model.input_formats(layer)[0].fits_a_byte());
  };
  if (runtime_.sums_wide_values_in_floats() && std::any_of(model.layers.begin(), model.layers.end(), is_wide_sum))
    notes.emplace_back(
        "The file's own runtime sums values of over 8 bits in float32. This model sums them exactly, so a result that "
        "lies very near a tie may differ from the runtime's by a step.");
  for (const Layer& layer : model.layers) {
    const auto* narrow = layer.stage.find<steps::Narrow>();
    if (narrow != nullptr && narrow->overflow == Overflow::wrap &&
        layer.stage.place_of<steps::Narrow>() < layer.stage.place_of<steps::Scale>())
      notes.push_back(
          fmt::format("Layer {} has a bias that can overflow 32 bits. It wraps, as in the file's own runtime; "
                      "--arithmetic scaled prevents that.",
                      layer.name));
  }
  return model;
}

}  // namespace goldvec::importing
