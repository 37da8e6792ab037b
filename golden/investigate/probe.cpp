#include "goldvec/golden/investigate/probe.hpp"

#include <set>

#include "goldvec/golden/check/compare.hpp"
#include "goldvec/golden/check/part_reader.hpp"
#include "goldvec/golden/faults/replay.hpp"
#include "goldvec/golden/faults/stage_edits.hpp"
#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/graph/builder.hpp"
#include "goldvec/sim/support/random.hpp"

namespace goldvec {
namespace {

constexpr std::string_view kProbeName = "goldvec probe";
constexpr Shape kProbeShape{16, 16, 8};

/// From 8 bits up, sum = 64 * channel 0 + channel 1, shifted by 4. That has every remainder and both signs, and goes up
/// to four times past each limit. Fewer bits cannot hold such a weight, so four channels share it, and the shift is 2.
Layer probe_layer(const char* name, Activation activation, int bits) {
  const int filters = kProbeShape.channels;
  const bool is_narrow = bits < 8;
  const int shift = is_narrow ? 2 : 4;
  Layer layer;
  layer.name = name;
  layer.op = &ops::conv;
  layer.inputs = {0};
  layer.shape = kProbeShape;
  layer.quantization = {{bits}, std::vector<double>(filters, 1)};
  Weights weights{
      {}, {}, std::min(bits, 8), true, std::vector<int32_t>(filters), std::vector(filters, std::ldexp(1, -shift))};
  weights.resize({filters, 1, 1, filters});
  const std::vector<int64_t> filter =
      is_narrow ? std::vector<int64_t>{4, 1, 4, 4, 4, 0, 0, 0} : std::vector<int64_t>{64, 1, 0, 0, 0, 0, 0, 0};
  for (int i = 0; i < filters; ++i) weights.values.write(weights.index(i), filter);
  layer.parameters = weights;
  StandardStage stage = StandardStage::identity(filters, {bits});
  stage.bias = {0, 1, -3, 6, -12, 21, -39, 74};
  stage.shift.assign(filters, shift);
  stage.activation = activation;
  if (activation == Activation::leaky) {
    // With a slope of 1/8, rounding down twice would be the same as once, and hide the order.
    stage.negative_multiplier.assign(filters, 13);
    stage.negative_shift = 7;
  }
  layer.stage = stage.steps();
  return layer;
}

Tensor probe_input(const NumberFormat& format) {
  Tensor input(kProbeShape, format.storage());
  Random random(0);
  for (size_t i = 0; i < input.size(); ++i) {
    const auto pixel = static_cast<int64_t>(i) / kProbeShape.channels;
    const int64_t low_bits = random.between(format.lowest(), format.highest());
    if (format.bits < 8) {
      input.set(i, low_bits);
    } else if (i % kProbeShape.channels == 0) {
      input.set(i, format.wrapped(pixel << (format.bits - 8) |
                                  static_cast<int64_t>(low_bits & low_bits_mask(format.bits - 8))));
    } else {
      input.set(i, pixel * 37 % 64);
    }
  }
  return input;
}

struct Answer {
  std::string value;
  std::string option;  ///< of `quantize`; empty if it has none for this
  std::function<void(OutputStage&)> apply;
};

struct Question {
  const char* name;
  int layer;  ///< the first probe layer that it affects
  std::vector<Answer> answers{};
};

std::vector<Question> probe_questions() {
  Question rounding{"rounding", 1};
  for (const Rounding rule : all_values<Rounding>()) {
    rounding.answers.push_back({std::string(name_of(rule)), fmt::format("--rounding {}", name_of(rule)),
                                [=](OutputStage& stage) { set_rounding(stage, rule); }});
  }
  rounding.answers.push_back({"double (half_up to one fraction bit, then again)", "",
                              [](OutputStage& stage) { edits::round_twice(stage, 1); }});
  Question overflow{"overflow", 1};
  for (const Overflow rule : all_values<Overflow>()) {
    overflow.answers.push_back({std::string(name_of(rule)), fmt::format("--overflow {}", name_of(rule)),
                                [=](OutputStage& stage) { edits::set_overflow(stage, rule); }});
  }
  using Bias = edits::BiasPlace;
  using Order = edits::SlopePlace;
  const auto bias = [](Bias value) { return [=](OutputStage& stage) { edits::move_bias(stage, value); }; };
  const auto order = [](Order value) { return [=](OutputStage& stage) { edits::move_slope(stage, value); }; };
  Question slope{"leaky_slope", 2};
  for (const Factor value : kCommonSlopes) {
    slope.answers.push_back({slope_name(value),
                             fmt::format("--leaky-slope {}", std::ldexp(value.multiplier, -value.shift)),
                             [=](OutputStage& stage) { edits::set_slope(stage, value, std::nullopt); }});
  }
  return {rounding,
          overflow,
          {"bias",
           1,
           {{"before_shift", "--bias before", bias(Bias::before_shift)},
            {"after_shift", "--bias after", bias(Bias::after_shift)},
            {"shifted_apart", "", bias(Bias::shifted_apart)},
            {"missing", "", bias(Bias::nowhere)}}},
          {"activation",
           2,
           {{"before_shift", "--activation before", order(Order::before_shift)},
            {"after_shift", "--activation after", order(Order::after_shift)},
            {"after_overflow", "", order(Order::after_overflow)},
            {"before_bias", "", order(Order::before_bias)}}},
          slope};
}

/// An answer to each question so far.
using Guess = std::vector<const Answer*>;

std::vector<Guess> extend(std::span<const Guess> guesses, const Question& question) {
  std::vector<Guess> extended;
  for (const Guess& guess : guesses) {
    for (const Answer& answer : question.answers) extended.emplace_back(guess).push_back(&answer);
  }
  return extended;
}

Behaviour behaviour_of(const Guess& guess, const Layer& layer) {
  Behaviour behaviour(layer);
  OutputStage& stage = behaviour.edit_stage();
  for (const Answer* answer : guess) answer->apply(stage);
  return behaviour;
}

}  // namespace

void write_probe(const fs::path& output, int bits) {
  require(bits >= 4 && bits <= 32, "a probe has 4 to 32 bits, not {}", bits);
  Model model;
  model.name = kProbeName;
  model.weights_source = model.calibration = "none";
  model.arithmetic = "shift";
  append_input(model, Layer{input_node("input", kProbeShape), {{bits}, std::vector<double>(kProbeShape.channels, 1)}});
  append_placed(model, probe_layer("000_linear", Activation::linear, bits));
  append_placed(model, probe_layer("001_leaky", Activation::leaky, bits));
  validate(model);
  Case item;
  item.name = item.source = "probe";
  item.tensors = Engine(model).run(list_of(probe_input({bits})), Keep::all_layers);
  VectorWriter writer(output, model);
  writer.add(item);
  writer.commit();
}

ProbeResult read_probe(const VectorFile& vectors, const fs::path& path, const DumpOptions& options) {
  const Model& model = vectors.model();
  require(model.name == kProbeName && model.size() == 3, "{}: these are not the vectors of `goldvec probe -o`",
          vectors.path().string());
  DumpOptions of_outputs = options;
  of_outputs.read_as.push_back(ReadAs::outputs);
  const Dump dump(vectors, path, of_outputs);
  const Case item = vectors.read_case(0);
  const std::vector<Question> questions = probe_questions();
  std::vector<Guess> guesses(1);
  size_t asked = 0;
  Verdict verdict{.is_partial = options.partial};
  std::vector<std::string> notes = dump.notes();
  if (!dump.unused().empty()) notes.push_back(fmt::format("Not used: {}.", some_of(dump.unused())));
  for (const int index : {1, 2}) {
    if (!dump.is_due(0, index)) continue;
    const Layer& layer = model.layers[index];
    const auto is_answer = [&](const Dump::Part& part) { return part.layer == index && !part.is_of_sums; };
    const auto part = std::find_if(dump.parts().begin(), dump.parts().end(), is_answer);
    if (part == dump.parts().end()) {
      ++verdict.not_compared;
      notes.push_back(
          fmt::format("The dump lacks {}{}.", layer.name, options.partial ? "" : " (--partial allows that)"));
      continue;
    }
    PartReader reader(vectors, dump, *part);
    reader.turn_to({0}, item);
    const Observed observed = reader.read().observe(0, item.tensors[index]);
    if (observed.defect) reject("{}: {}: {}", path.string(), layer.name, observed.defect->message);
    ++verdict.matched;
    for (; asked < questions.size() && questions[asked].layer <= index; ++asked)
      guesses = extend(guesses, questions[asked]);
    Replay replay(model, layer, inputs_of(layer, item.tensors), item.pixels);
    std::erase_if(guesses, [&](const Guess& guess) {
      return !replay.differences(behaviour_of(guess, layer), observed.tensor, 1).empty();
    });
  }
  require(asked > 0, "{}: the dump holds neither probe layer", path.string());
  if (guesses.empty())
    return {{"No known arithmetic gives these answers. `goldvec compare` shows where they differ from the default.\n",
             {{"passed", false}, {"identified", false}, {"notes", notes}}}};

  Table table({"property", "the device's"});
  Json json{{"passed", verdict.passed()}, {"identified", true}, {"notes", notes}};
  std::vector<std::string> flags;
  for (size_t i = 0; i < questions.size(); ++i) {
    std::set<std::string> values;
    for (size_t k = 0; i < asked && k < guesses.size(); ++k) values.insert(guesses[k][i]->value);
    table.add({questions[i].name, values.empty() ? "not probed" : fmt::format("{}", fmt::join(values, " or "))});
    json[questions[i].name] = values.empty() ? Json() : Json(fmt::format("{}", fmt::join(values, "|")));
    if (!values.empty()) flags.push_back(guesses[0][i]->option);
  }
  const auto has_flag = [&](std::string_view flag) { return std::count(flags.begin(), flags.end(), flag) > 0; };
  const bool describable = !has_flag("") && !(has_flag("--bias after") && has_flag("--activation before"));
  json["options"] = describable ? Json(fmt::format("{}", fmt::join(flags, " "))) : Json();
  return {{table.text() + (describable ? fmt::format("\nTo match it: goldvec quantize ... {}\n", fmt::join(flags, " "))
                                       : "\n`goldvec quantize` has no options for this arithmetic.\n"),
           json},
          verdict.passed()};
}

}  // namespace goldvec
