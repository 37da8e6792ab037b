#include "goldvec/golden/investigate/explain.hpp"

#include <numeric>
#include "goldvec/golden/faults/stage_edits.hpp"
#include "goldvec/sim/reference/reference.hpp"

namespace goldvec {
namespace {

/// Returns their sum.
int64_t explain_products(const Model& model, const Layer& layer, Operands operands, const ExplainOptions& options,
                         Rendering& result) {
  constexpr size_t kMostShown = 27;
  const std::vector<Term> terms = reference::ordered_terms(layer, model.input_shapes(layer), options.at);
  Table table({"input", ">channel", ">row", ">column", ">value", ">less zero point", ">weight", ">product", ">sum"});
  Json& products = result.json["products"] = Json::array();
  const Accumulator& accumulator = layer.accumulator;
  const int64_t start =
      accumulator.bits != 0 && accumulator.starts_at_bias ? layer.stage.first_bias(options.at.channel) : 0;
  if (!accumulator.is_exact())
    result.text += describe(accumulator) + (start != 0 ? fmt::format(" It starts at the bias, {}.\n", start) : "\n");
  if (!terms.empty() && terms[0].partner)
    result.text += fmt::format("Each weight is a cell of {} less its zero point, from {} on.\n",
                               model.layers[layer.inputs[1]].name, terms[0].partner->text());
  int64_t sum = accumulator.held(start);
  for (const Term& term : terms) {
    const Operand& operand = operands[term.input];
    const int64_t product = term.factor(operands) * operand.centred(term.at);
    sum = accumulator.add(sum, product);
    const Json& entry = products.emplace_back(Json{{"input", model.layers[layer.inputs[term.input]].name},
                                                   {"channel", term.at.channel},
                                                   {"row", term.at.y},
                                                   {"column", term.at.x},
                                                   {"value", operand.value(term.at)},
                                                   {"centred", operand.centred(term.at)},
                                                   {"weight", term.factor(operands)},
                                                   {"product", product},
                                                   {"sum", sum}});
    std::vector<std::string> row;
    for (const Json& cell : entry) row.push_back(cell.is_string() ? cell.get<std::string>() : cell.dump());
    if (options.all_products || products.size() <= kMostShown) table.add(row);
  }
  result.text += table.text();
  if (!options.all_products && terms.size() > kMostShown)
    result.text += fmt::format("... and {} more (--all shows them)\n", terms.size() - kMostShown);
  return sum - start;
}

/// Takes one channel's sum through a stage, and writes a line for each step.
class StageExplainer {
 public:
  StageExplainer(const OutputStage& stage, int channel, int64_t sum, Rendering& result)
      : stage_(stage), channel_(channel), value_(sum), json_(result.json["steps"]) {
    add("accumulator", "accumulator", sum);
    for (const steps::Step& step : stage.steps) {
      const int64_t next = apply_steps({&step, 1}, channel, value_);
      std::visit([&](const auto& own) { explain(own, next); }, step);
      value_ = next;
    }
    result.text += fmt::format("\n{}", table_.text());
  }

 private:
  void add(const std::string& key, const std::string& label, int64_t value, const std::string& remark = "") {
    table_.add({label, std::to_string(value), remark});
    json_[key] = value;
  }

  void add_shift(Factor factor, Rounding rule, int64_t next, bool is_tie) {
    const double exact = std::ldexp(static_cast<double>(value_) * factor.multiplier, -factor.shift);
    add("rounded", fmt::format(">> {}, {}", factor.shift, name_of(rule)), next,
        fmt::format("from {:.6f}{}", exact, is_tie ? ", a tie" : ""));
  }

  void explain(const steps::Bias& step, int64_t next) {
    add("biased", fmt::format("+ bias {}", step.values[channel_]), next);
  }
  void explain(const steps::Offset& step, int64_t next) { add("with_zero_point", "+ " + step.text(), next); }

  std::string remark_on(const steps::Scale& step) const {
    if (step.product != Product::exact) return fmt::format("rounded as in {}", name_of(step.product));
    if (!step.bias_fraction.empty())
      return fmt::format("with the bias's fraction, {}",
                         std::ldexp(step.bias_fraction[channel_], -steps::Scale::kFractionBits));
    return value_ < 0 && !edits::has_late_slope(stage_) ? "the multiplier for negative sums" : "";
  }

  void explain(const steps::Scale& step, int64_t next) {
    const Factor factor = step.factor(channel_, value_);
    const int32_t addend = step.addend(channel_, factor.multiplier);
    const std::string label = fmt::format("x {}", factor.multiplier);
    if (LongProduct(value_, factor.multiplier).fits_after(0)) {
      const int early_shift = step.product == Product::gemmlowp ? std::min<int>(factor.shift, kGemmlowpBits) : 0;
      const int64_t product = scaled(value_, {factor.multiplier, early_shift}, Rounding::half_up, step.product, addend);
      add("product", label, product << early_shift, remark_on(step));
    } else {
      table_.add(
          {label, fmt::format("{:.9g}", static_cast<double>(value_) * factor.multiplier), "it has more than 64 bits"});
    }
    const auto by = [&](Rounding rule) { return scaled(value_, factor, rule, step.product, addend); };
    add_shift(factor, step.rounding, next, by(Rounding::half_up) != by(Rounding::half_down));
  }

  void explain(const steps::Round& step, int64_t next) {
    const int shift = step.shifts[channel_];
    add_shift({1, shift}, step.rounding, next,
              rounding_shift(value_, shift, Rounding::half_up) != rounding_shift(value_, shift, Rounding::half_down));
  }

  void explain(const steps::Leak& step, int64_t next) {
    const Factor slope = step.slope[channel_];
    if (value_ < 0) add("activated", fmt::format("x {} >> {}", slope.multiplier, slope.shift), next);
  }

  void explain(const steps::Narrow& step, int64_t next) {
    if (stage_.find<steps::Offset>() == nullptr) json_["with_zero_point"] = value_;
    add("bounded", step.text(), next, next != value_ ? "it overflowed" : "");
  }

  template <class AnyStep>
  void explain(const AnyStep& step, int64_t next) {
    add(std::string(step.kName), describe(step, stage_.activation), next);
  }

  const OutputStage& stage_;
  int channel_;
  int64_t value_;
  Json& json_;
  Table table_{{"step", ">value", ""}};
};

void show_cell(const Operand& input, Position cell, Rendering& result) {
  result.text += fmt::format("  {}: {}\n", cell.text(), input.value(cell));
  result.json["cells"].push_back(
      {{"channel", cell.channel}, {"row", cell.y}, {"column", cell.x}, {"value", input.value(cell)}});
}

std::vector<Position> cells_behind(const Layer& layer, Shape input, Position at) {
  if (layer.is(ops::lookup)) return {broadcast_cell(input, at)};
  std::vector<Position> cells;
  if (const auto* blends = layer.find<RealBlends>()) {
    for (int corner = 0; corner < 4; ++corner)
      cells.push_back({blends->cells[2 * at.y + corner / 2],
                       blends->cells[2 * (layer.shape.height + at.x) + corner % 2], at.channel});
    return cells;
  }
  const int own_channel = at.channel - ChannelPadding::of(layer).before;
  for_each_tap(layer.window, input, at, [&](int, int, int y, int x) {
    for (int c = 0; c < input.channels; ++c) {
      if (c == own_channel || reads_whole_pixels(layer)) cells.push_back({y, x, c});
    }
  });
  return cells;
}

/// For the layers that are a function of a window's cells, or of a pixel's.
void explain_cells(const Model& model, const Layer& layer, Operands operands, Position at, Rendering& result) {
  for (size_t i = 0; i < operands.size(); ++i) {
    result.text += fmt::format("The {} of these cells of {}:\n", layer.is(ops::maxpool) ? "largest" : layer.op->name,
                               model.layers[layer.inputs[i]].name);
    for (const Position cell : cells_behind(layer, operands[i].shape(), at)) show_cell(operands[i], cell, result);
  }
}

void explain_move(const Model& model, const Layer& layer, Operands operands, Position at, Rendering& result) {
  // The operator shows where it copies from when it is run on the cells' own numbers, counted through all inputs.
  std::vector<Tensor> numbers(operands.size());
  std::vector<Operand> probes;
  int64_t count = 0;
  for (size_t i = 0; i < operands.size(); ++i) {
    numbers[i].resize(operands[i].shape(), kInt64);
    std::iota(numbers[i].data<int64_t>(), numbers[i].data<int64_t>() + numbers[i].size(), count);
    count += std::ssize(numbers[i]);
    probes.push_back({&numbers[i], {64}});
  }
  int64_t number = layer.op->element(layer, probes, at);
  size_t input = 0;
  while (number >= std::ssize(numbers[input])) number -= std::ssize(numbers[input++]);
  result.text += fmt::format("A copy of this cell of {}:\n", model.layers[layer.inputs[input]].name);
  show_cell(operands[input], operands[input].shape().position(number), result);
}

size_t case_to_explain(const VectorFile& vectors, int layer, const std::string& name) {
  const auto checks_it = [&](const CaseGroup& group) { return group.checks(layer); };
  const auto first = std::find_if(vectors.groups().begin(), vectors.groups().end(), checks_it);
  const bool is_there =
      name.empty() ? first != vectors.groups().end() : checks_it(vectors.group_of(vectors.find_case(name)));
  require(is_there, "no such case checks {}", vectors.model().layers[layer].name);
  return name.empty() ? first->cases.first : vectors.find_case(name);
}

}  // namespace

Rendering explain(const VectorFile& vectors, const ExplainOptions& options) {
  vectors.require_cases();
  const Model& model = vectors.model();
  const int index = model.find_layer(options.layer);
  const Layer& layer = model.layers[index];
  const Position at = options.at;
  require(layer.shape.contains(at.y, at.x) && at.channel >= 0 && at.channel < layer.shape.channels,
          "{} is outside {}, which is {}", at.text(), layer.name, layer.shape.text());
  const Case item = vectors.read_case(case_to_explain(vectors, index, options.case_name), index);
  const std::vector<Operand> operands = reference::operands(model, layer, inputs_of(layer, item.tensors));

  Rendering result{fmt::format("{}, case {}, {}\n\n", layer.name, item.name, at.text()),
                   {{"layer", layer.name}, {"case", item.name}}};
  if (layer.op->accumulates()) {
    const int64_t sum = explain_products(model, layer, operands, options, result);
    const StageExplainer explainer(layer.stage, at.channel, sum, result);
  } else if (!only_copies(layer)) {
    explain_cells(model, layer, operands, at, result);
  } else {
    explain_move(model, layer, operands, at, result);
  }
  const int64_t value = item.tensors[index].at(at);
  const Quantization& type = layer.quantization;
  require(value == reference::output_at(layer, operands, at),
          "the file stores {} here, which its own model does not give", value);
  result.json["value"] = value;
  result.text +=
      fmt::format("\nStored: {} (0x{:0{}x}), which stands for {:.6g}\n", value, value & low_bits_mask(type.bits),
                  ceil_div(type.bits, 4), static_cast<double>(value - type.zero_point) * type.scales[at.channel]);
  return result;
}

}  // namespace goldvec
