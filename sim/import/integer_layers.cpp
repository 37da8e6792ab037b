// The part of IntegerBackend that turns what was held back into layers.

#include "goldvec/sim/import/integer_backend.hpp"
#include "goldvec/sim/import/open_ends.hpp"

#include "goldvec/sim/import/staircase.hpp"
#include "goldvec/sim/quantize/layer_quantizer.hpp"
#include "goldvec/sim/quantize/outliers.hpp"
#include "goldvec/sim/support/overloaded.hpp"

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
  layer.parameters = LookupTable{std::move(table), values.row_of ? *values.row_of : Indices{}};
  return append(std::move(layer), grid);
}

/// Our own add, which has accumulators and faults to name, if it gives this table for every pair of bytes.
std::optional<Layer> IntegerBackend::as_add_layer(const ValueTable& values, const IntegerArray& table,
                                                  const Grid& grid) const {
  if (values.layers.size() != 2 || !values.step || values.step->operation.kind != Operation::Kind::add ||
      draft_.layers[values.layers[0]].shape != draft_.layers[values.layers[1]].shape)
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
  // An input that the file leaves in float gets a grid, and what was held back until then follows.
  if (const std::optional<Signal> input = signals_[signal].real_input) {
    const Grid grid = *integers_of(*input).grid;
    return quantized(signal, grid);
  }
  const auto* values = as<ValueTable>(signal);
  require(values != nullptr && values->grid, "its input is not quantized");
  if (values->are_integers_of(draft_.layers[values->layers[0]])) return *values;
  const ValueTable made = append_lookup(*values, values->own_table(), *values->grid);
  signals_[signal].value = ValueTable::of(made.layers[0], *values->grid, values->are_levels);
  name(signal, std::string(signals_[signal].tensor));
  return *as<ValueTable>(signal);
}

ValueTable IntegerBackend::append_float_sum(Layer layer, const Grid& grid) {
  float_sums_.push_back(draft_.size());
  return append(std::move(layer), grid);
}

ValueTable IntegerBackend::quantize_average(const Sums& sums, Layer mean, const Grid& grid) {
  Grid whole = grid;
  whole.format.bits = std::max(8, whole.format.bits);
  whole.format.is_narrow = false;
  const bool may_round = sums.is_in_floats && !is_power_of_two(sums.input.scale());
  ValueTable own = may_round ? append_float_sum(std::move(mean), whole) : append(std::move(mean), whole);
  if (!own.is_listed()) {
    require(whole.format == grid.format && std::isinf(sums.low) && std::isinf(sums.high),
            "an average of over {} bits cannot be clipped", LookupTable::kMostBits);
    return own;
  }
  ValueTable bounded = own.apply(
      Operation::between(grid.real(grid.level(sums.low), 0), grid.real(grid.level(sums.high), 0)), Constant::scalar(0));
  bounded.grid = grid;
  return append_lookup(bounded, bounded.own_table(), grid);
}

ValueTable IntegerBackend::quantize_sums(Sums sums, const Grid& grid) {
  sums.is_in_floats = !runtime_.has_kernel_for(sums, grid);
  const bool is_runtimes_average =
      sums.form == Sums::Form::average && sums.slope == 1 && (!arithmetic_ || sums.average == Average::over_cells);
  if (std::optional<Layer> mean = is_runtimes_average ? runtime_.average(sums, grid) : std::nullopt)
    return quantize_average(sums, *std::move(mean), grid);
  bool may_round = false;
  if (sums.is_in_floats) {
    const std::vector<Bound> bounds = accumulator_bounds(draft_, sums.layer);
    may_round = !sums.are_exact_in_floats(bounds, grid);
    empty_dead_filters(sums, bounds, grid);
  } else if (sums.has_real_bias) {
    for (double& bias : sums.biases) bias = std::nearbyint(static_cast<float>(bias));
  }
  Grid target = grid;
  if (arithmetic_) {
    for (double& bias : sums.biases) bias = std::nearbyint(bias);
    target.zero_point_first = false;
  }
  // What a runtime sums in float32 is computed exactly.
  StandardStage stage = arithmetic_         ? stage_for(sums.ratios(grid), *arithmetic_)
                        : sums.is_in_floats ? Runtime().stage(sums, grid)
                                            : runtime_.stage(sums, grid);
  stage = complete_stage(sums, std::move(stage), target);
  const bool sums_in_32_bits = sums.has_bytes_alone(grid) && (arithmetic_ || !sums.is_in_floats);
  const std::vector<double> ratios = sums.ratios(grid);
  const bool in_doubles = !arithmetic_ && !sums.is_in_floats && runtime_.scales_in_doubles(sums, grid);
  Layer layer = complete_layer(std::move(sums), stage, target);
  if (in_doubles) scale_in_doubles(ratios, layer.stage);
  if (sums_in_32_bits && allow_for_huge_biases(stage, accumulator_bounds(draft_, layer), !arithmetic_)) {
    layer.stage = stage.steps();
    if (arithmetic_ && !std::exchange(moved_biases_, true))
      notes.emplace_back("Some biases could overflow 32 bits, and were moved in just far enough.");
  }
  return may_round ? append_float_sum(std::move(layer), grid) : append(std::move(layer), grid);
}

/// The sums become the count of thresholds that they reach, and a table then gives that count's level.
ValueTable IntegerBackend::quantize_curved(const Curved& curved, const Grid& grid) {
  require(grid.format.fits_a_byte(), "a curve of sums that are not quantized can give at most 8 bits");
  const Sums& sums = *as<Sums>(curved.sums);
  require(sums.average != Average::over_cells, "this average must count its padding as cells");
  const std::vector<Bound> bounds = accumulator_bounds(draft_, sums.layer);
  const int channels = sums.layer.shape.channels;
  std::vector<Staircase> stairs;
  size_t most = 1;
  for (int c = 0; c < channels; ++c)
    most = std::max(most, stairs.emplace_back(sums, c, bounds[c], curved.curve, grid).thresholds.size());
  const Grid counts{{std::max(8, static_cast<int>(std::bit_width(most))), false}};
  const size_t row_length = LookupTable::row_length(counts.format);
  require_modest(static_cast<int64_t>(row_length) * channels, "a table for each channel");
  std::vector<int64_t> thresholds;
  std::vector<int64_t> levels;
  for (int c = 0; c < channels; ++c) {
    Staircase& own = stairs[c];
    own.thresholds.resize(most, bounds[c].high + 1);
    own.levels.resize(row_length, own.levels.back());
    thresholds.insert(thresholds.end(), own.thresholds.begin(), own.thresholds.end());
    levels.insert(levels.end(), own.levels.begin(), own.levels.end());
  }
  Layer counter = complete_layer(sums, StandardStage::identity(channels, counts.format), counts);
  counter.stage.steps = {steps::Thresholds{IntegerArray::of_constants(thresholds), {channels, static_cast<int>(most)}}};
  Layer table = draft_.start(node_of(ops::lookup, append(std::move(counter), counts).layers));
  table.name = curved.name;
  table.parameters = LookupTable{{levels, grid.format.storage()}};
  return append_float_sum(std::move(table), grid);
}

ValueTable IntegerBackend::quantize_limited(const Limited& limited, const Grid& grid) {
  const Signal rounded = quantize(limited.input, grid, false);
  const Operation& limit = limited.limit;
  if (!limit.has_operand() && grid.scales.size() == 1 && grid.lies_within(limit.low, limit.high))
    return integers_of(rounded);
  require(!limit.has_operand() || as<ValueTable>(rounded)->has_room_for(limited.operand.values.size()),
          "a tensor this wide cannot have limits for each channel");
  const Signal held = apply(limit, rounded, limited.operand);
  mark_as_float(held);
  return quantized(held, grid);
}

ValueTable IntegerBackend::quantize_moved(const Moved& moved, const Grid& grid) {
  require(grid.scales.size() == 1 || keeps_channels(moved.node), "joined tensors cannot take a scale per channel");
  Node node = moved.node;
  node.inputs.clear();
  for (const Signal part : moved.inputs) node.inputs.push_back(quantized(part, grid).layers[0]);
  return append(draft_.start(std::move(node)), grid);
}

ValueTable IntegerBackend::quantize_probabilities(const Probabilities& softmax, const Grid& grid) {
  const ValueTable logits = integers_of(softmax.logits);
  require(logits.grid->scales.size() + grid.scales.size() == 2 && logits.is_listed(),
          "a softmax takes up to 16 bits, and has one scale on each side");
  Layer layer = draft_.start(node_of(softmax.form.takes_logarithm ? ops::log_softmax : ops::softmax, logits.layers));
  const Runtime in_floats;
  (softmax.is_in_floats ? in_floats : runtime_).softmax(*logits.grid, softmax.form, grid, layer);
  if (softmax.form.sharpness == 1) plain_softmaxes_.insert(draft_.size());
  const bool may_round = softmax.is_in_floats || runtime_.name() == in_floats.name();
  return may_round ? append_float_sum(std::move(layer), grid) : append(std::move(layer), grid);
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
  for (const auto& [made_for, made] : signals_[signal].quantized) {
    if (made_for == grid) return made;
  }
  ValueTable made =
      std::visit(Overloaded{[&](const RealInput&) { return settle_input(signal, grid); },
                            [&](const ValueTable&) { return quantize_values(signal, grid); },
                            [&](const Sums& sums) { return quantize_sums(sums, grid); },
                            [&](const Moved& moved) { return quantize_moved(moved, grid); },
                            [&](const Probabilities& softmax) { return quantize_probabilities(softmax, grid); },
                            [&](const Curved& curved) { return quantize_curved(curved, grid); },
                            [&](const WidePair& pair) { return quantize_pair(pair, grid); },
                            [&](const Limited& limited) { return quantize_limited(limited, grid); },
                            [&](const Blended& blended) { return quantize_blended(blended, grid); }},
                 signals_[signal].value);
  signals_[signal].quantized.emplace_back(grid, made);
  return made;
}

}  // namespace goldvec::importing
