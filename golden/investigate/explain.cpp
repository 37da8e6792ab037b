#include "goldvec/golden/investigate/explain.hpp"

#include "goldvec/sim/reference/reference.hpp"

namespace goldvec {
namespace {

/// Returns their sum.
int64_t explain_products(const Model& model, const Layer& layer, Operands operands, const ExplainOptions& options,
                         Rendering& result) {
  constexpr size_t kMostShown = 27;
  const std::vector<Term> terms = layer.op->terms(layer, model.input_shapes(layer), options.at);
  Table table({"input", ">channel", ">row", ">column", ">value", ">less zero point", ">weight", ">product", ">sum"});
  Json& products = result.json["products"] = Json::array();
  int64_t sum = 0;
  for (const Term& term : terms) {
    const Operand& operand = operands[term.input];
    const int64_t product = int64_t{term.weight} * operand.centred(term.at);
    sum += product;
    const Json& entry = products.emplace_back(Json{{"input", model.layers[layer.inputs[term.input]].name},
                                                   {"channel", term.at.channel},
                                                   {"row", term.at.y},
                                                   {"column", term.at.x},
                                                   {"value", operand.value(term.at)},
                                                   {"centred", operand.centred(term.at)},
                                                   {"weight", term.weight},
                                                   {"product", product},
                                                   {"sum", sum}});
    std::vector<std::string> row;
    for (const Json& cell : entry) row.push_back(cell.is_string() ? cell.get<std::string>() : cell.dump());
    if (options.all_products || products.size() <= kMostShown) table.add(row);
  }
  result.text += table.text();
  if (!options.all_products && terms.size() > kMostShown)
    result.text += fmt::format("... and {} more (--all shows them)\n", terms.size() - kMostShown);
  return sum;
}

void explain_stage(const OutputStage& stage, int c, int64_t accumulator, Rendering& result) {
  const StageTrace t = trace_stage(stage, c, accumulator);
  Table table({"step", ">value", ""});
  const auto step = [&](const char* key, const std::string& label, int64_t value, const std::string& remark = "") {
    table.add({label, std::to_string(value), remark});
    result.json["steps"][key] = value;
  };
  const std::string bias = fmt::format("+ bias {}", stage.bias[c]);
  const bool leaks_early = stage.activation_place == Place::before && t.sum < 0;
  const int64_t shifted = rounding_shift(t.product, t.shift, stage.rounding);
  const bool tie =
      rounding_shift(t.product, t.shift, Rounding::half_up) != rounding_shift(t.product, t.shift, Rounding::half_down);
  step("accumulator", "accumulator", accumulator);
  if (stage.bias_place == Place::before) step("biased", bias, t.sum);
  step("product", fmt::format("x {}", leaks_early ? stage.negative_multiplier[c] : stage.multiplier[c]), t.product,
       stage.product != Product::exact ? fmt::format("rounded as in {}", name_of(stage.product))
       : !stage.bias_fraction.empty()  ? fmt::format("with the bias's fraction, {}",
                                                     std::ldexp(stage.bias_fraction[c], -OutputStage::kFractionBits))
       : leaks_early                   ? "the multiplier for negative sums"
                                       : "");
  step("rounded", fmt::format(">> {}, {}", t.shift, name_of(stage.rounding)), shifted,
       fmt::format("from {:.6f}{}", std::ldexp(t.product, -t.shift), tie ? ", a tie" : ""));
  if (stage.bias_place == Place::after) step("biased", bias, t.rounded);
  if (stage.activation_place == Place::after && t.rounded < 0)
    step("activated", fmt::format("x {} >> {}", stage.negative_multiplier[c], stage.negative_shift), t.activated);
  step("with_zero_point", fmt::format("+ zero point {}", stage.type.zero_point), t.unbounded);
  step("bounded", std::string(name_of(stage.overflow)), t.bounded, t.bounded != t.unbounded ? "it overflowed" : "");
  if (!stage.table.empty()) step("table", table_name(stage), stage.type.value(t.byte));
  result.text += fmt::format("\n{}", table.text());
}

void show_cell(const Operand& input, Position cell, Rendering& result) {
  result.text += fmt::format("  {}: {}\n", cell.text(), input.value(cell));
  result.json["cells"].push_back(
      {{"channel", cell.channel}, {"row", cell.y}, {"column", cell.x}, {"value", input.value(cell)}});
}

/// For the layers that are a function of a window's cells, or of a pixel's.
void explain_cells(const Model& model, const Layer& layer, Operands operands, Position at, Rendering& result) {
  const bool across_channels = layer.is(ops::softmax) || layer.is(ops::softmax_float32);
  for (size_t i = 0; i < operands.size(); ++i) {
    result.text += fmt::format("The {} of these cells of {}:\n", layer.is(ops::maxpool) ? "largest" : layer.op->name,
                               model.layers[layer.inputs[i]].name);
    for_each_tap(layer.window, operands[i].shape, at, [&](int, int, int y, int x) {
      for (int c = 0; c < layer.shape.channels; ++c) {
        if (across_channels || c == at.channel) show_cell(operands[i], {y, x, c}, result);
      }
    });
  }
}

void explain_move(const Model& model, const Layer& layer, Operands operands, Position at, Rendering& result) {
  const ChannelSource source = layer.op->channel_source(layer, model.input_shapes(layer), at.channel);
  const Operand& input = operands[source.input];
  result.text += fmt::format("A copy of this cell of {}:\n", model.layers[layer.inputs[source.input]].name);
  // The operator shows where it copies from when it is run on the bytes of the cells' own indices.
  Tensor indices = make_tensor(input.shape);
  std::vector<Operand> probes(operands.begin(), operands.end());
  probes[source.input] = {&indices, input.shape, {false, 0}};
  size_t origin = 0;
  for (int shift = 0; shift < 32; shift += 8) {
    for (size_t i = 0; i < indices.size(); ++i) indices.flat(i) = static_cast<int8_t>(i >> shift);
    origin |= static_cast<size_t>(layer.op->element(layer, probes, at)) << shift;
  }
  show_cell(input, input.shape.position(origin), result);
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
  const std::vector<CaseInfo>& cases = vectors.cases();
  const size_t case_index =
      options.case_name.empty()
          ? std::find_if(cases.begin(), cases.end(), [&](const CaseInfo& info) { return info.checks(index); }) -
                cases.begin()
          : vectors.find_case(options.case_name);
  require(case_index < cases.size() && cases[case_index].checks(index), "no such case checks {}", layer.name);
  const Case item = vectors.read_case(case_index, index);
  const std::vector<Operand> operands = reference::operands(model, layer, inputs_of(layer, item.tensors));

  Rendering result{fmt::format("{}, case {}, {}\n\n", layer.name, item.name, at.text()),
                   {{"layer", layer.name}, {"case", item.name}}};
  if (layer.op->accumulates()) {
    explain_stage(layer.stage, at.channel, explain_products(model, layer, operands, options, result), result);
  } else if (layer.is(ops::maxpool) || layer.is(ops::mean) || layer.op->check != nullptr) {
    explain_cells(model, layer, operands, at, result);
  } else {
    explain_move(model, layer, operands, at, result);
  }
  const int8_t byte = item.tensors[index](at.y, at.x, at.channel);
  const Quantization& type = layer.quantization;
  require(byte == reference::output_at(layer, operands, at),
          "the file stores {} here, which its own model does not give", type.value(byte));
  result.json["value"] = type.value(byte);
  result.text += fmt::format("\nStored: {} (0x{:02x}), which stands for {:.6g}\n", type.value(byte),
                             static_cast<uint8_t>(byte), type.centred(byte) * type.scales[at.channel]);
  return result;
}

}  // namespace goldvec
