#include "goldvec/golden/investigate/probe.hpp"

#include <set>

#include "goldvec/golden/check/compare.hpp"
#include "goldvec/golden/faults/replay.hpp"
#include "goldvec/sim/engine/engine.hpp"

namespace goldvec {
namespace {

constexpr std::string_view kProbeName = "goldvec probe";
constexpr Shape kProbeShape{16, 16, 8};

/// sum = 64 * channel 0 + channel 1, shifted by 4: every remainder, both signs, and up to four times past each rail.
Layer probe_layer(const char* name, Activation activation) {
  const size_t filters = kProbeShape.channels;
  Layer layer;
  layer.name = name;
  layer.op = &ops::conv;
  layer.inputs = {0};
  layer.shape = kProbeShape;
  layer.quantization.scales.assign(filters, 1);
  layer.weights = {xt::xtensor<int8_t, 4>({filters, 1, 1, filters}, 0), true, std::vector<int32_t>(filters),
                   std::vector<double>(filters, 1.0 / 16)};
  for (size_t filter = 0; filter < filters; ++filter) {
    layer.weights.values(filter, 0, 0, 0) = 64;
    layer.weights.values(filter, 0, 0, 1) = 1;
  }
  OutputStage& stage = layer.stage;
  stage.bias = {0, 1, -3, 6, -12, 21, -39, 74};
  stage.multiplier.assign(filters, 1);
  // With a slope of 1/8, rounding down twice would be the same as once, and hide the order.
  stage.negative_multiplier.assign(filters, activation == Activation::leaky ? 13 : 1);
  stage.shift.assign(filters, 4);
  stage.activation = activation;
  stage.negative_shift = activation == Activation::leaky ? 7 : 0;
  return layer;
}

struct Answer {
  std::string value;
  std::string option;  ///< of `quantize`; empty if it has none for this
  std::function<void(StageRule&)> apply;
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
                                [=](StageRule& r) { r.rounding = rule; }});
  }
  rounding.answers.push_back(
      {"double (half_up to one fraction bit, then again)", "", [](StageRule& r) { r.early_rounding_bits = 1; }});
  Question overflow{"overflow", 1};
  for (const Overflow rule : all_values<Overflow>()) {
    overflow.answers.push_back({std::string(name_of(rule)), fmt::format("--overflow {}", name_of(rule)),
                                [=](StageRule& r) { r.overflow = rule; }});
  }
  using Bias = StageRule::Bias;
  using Order = StageRule::Order;
  const auto bias = [](Bias value) { return [=](StageRule& r) { r.bias = value; }; };
  const auto order = [](Order value) { return [=](StageRule& r) { r.order = value; }; };
  Question slope{"leaky_slope", 2};
  for (const auto& [numerator, bits] : kCommonSlopes) {
    const StageRule::Slope value{numerator, bits};
    slope.answers.push_back({slope_name(numerator, bits), fmt::format("--leaky-slope {}", std::ldexp(numerator, -bits)),
                             [=](StageRule& r) { r.slope = value; }});
  }
  return {rounding,
          overflow,
          {"bias",
           1,
           {{"before_shift", "--bias before", bias(Bias::before_shift)},
            {"after_shift", "--bias after", bias(Bias::after_shift)},
            {"shifted_apart", "", bias(Bias::shifted_apart)},
            {"missing", "", bias(Bias::missing)}}},
          {"activation",
           2,
           {{"before_shift", "--activation before", order(Order::activation_before_shift)},
            {"after_shift", "--activation after", order(Order::activation_after_shift)},
            {"after_overflow", "", order(Order::activation_after_overflow)},
            {"before_bias", "", order(Order::activation_before_bias)}}},
          slope};
}

/// A rule, and the answers that built it.
using Guess = std::pair<StageRule, std::vector<const Answer*>>;

std::vector<Guess> extend(std::span<const Guess> guesses, const Question& question) {
  std::vector<Guess> extended;
  for (const Guess& guess : guesses) {
    for (const Answer& answer : question.answers) {
      auto& [rule, answers] = extended.emplace_back(guess);
      answer.apply(rule);
      answers.push_back(&answer);
    }
  }
  return extended;
}

}  // namespace

void write_probe(const fs::path& output) {
  Model model;
  model.name = kProbeName;
  model.weights_source = model.calibration = "none";
  model.arithmetic = "shift";
  Layer input;
  input.name = "input";
  input.op = &ops::input;
  input.shape = kProbeShape;
  input.quantization.scales.assign(kProbeShape.channels, 1);
  model.layers = {input, probe_layer("000_linear", Activation::linear), probe_layer("001_leaky", Activation::leaky)};
  validate(model);
  Tensor ramp = make_tensor(kProbeShape);
  for (size_t i = 0; i < ramp.size(); ++i) {
    const size_t pixel = i / kProbeShape.channels;
    ramp.flat(i) = static_cast<int8_t>(i % kProbeShape.channels == 0 ? pixel : pixel * 37 % 64);
  }
  Case item;
  item.name = item.source = "probe";
  item.tensors = Engine(model).run(ramp, Keep::all_layers);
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
    const ReadPart read = read_part(dump, *part, {[&](size_t) -> const Tensor& { return item.tensors[index]; }});
    const Observed<int8_t>& observed = *read.cases[0].output;
    if (observed.defect) reject("{}: {}: {}", path.string(), layer.name, observed.defect->message);
    ++verdict.matched;
    for (; asked < questions.size() && questions[asked].layer <= index; ++asked)
      guesses = extend(guesses, questions[asked]);
    Replay replay(model, layer, inputs_of(layer, item.tensors), item.pixels);
    std::erase_if(guesses, [&](const Guess& guess) {
      return !replay.differences({{}, guess.first}, observed.tensor, 1).empty();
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
    for (size_t k = 0; i < asked && k < guesses.size(); ++k) values.insert(guesses[k].second[i]->value);
    table.add({questions[i].name, values.empty() ? "not probed" : fmt::format("{}", fmt::join(values, " or "))});
    json[questions[i].name] = values.empty() ? Json() : Json(fmt::format("{}", fmt::join(values, "|")));
    if (!values.empty()) flags.push_back(guesses[0].second[i]->option);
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
