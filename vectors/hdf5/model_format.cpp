#include "goldvec/vectors/hdf5/model_format.hpp"

#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/vectors/hdf5/field_format.hpp"

namespace goldvec::hdf5 {
namespace {

// Each `transfer` writes its const argument to a Writer, or fills a mutable one from a Reader.

void transfer_operator(const Writer& group, const Operator* op) { group.attribute("op", op->name); }
void transfer_operator(const Reader& group, const Operator*& op) { op = &find_operator(group.get<std::string>("op")); }

void transfer_names(const Writer& group, const char* name, const std::vector<std::string>& list) {
  group.attribute(name, join_lines(list));
}
void transfer_names(const Reader& group, const char* name, std::vector<std::string>& list) {
  list = split_lines(group.get<std::string>(name));
}

/// Whether a member that is left out at its default is there.
bool holds(const Writer&, const char*, bool is_needed) { return is_needed; }
bool holds(const Reader& group, const char* name, bool) { return group.has_attribute(name) || group.has(name); }

/// The standard list of steps has members of its own. Any other has a subgroup for each step.
void transfer_stage(const Writer& group, const OutputStage& stage) {
  if (const std::optional<StandardStage> standard = StandardStage::match(stage))
    return transfer_fields(group, fields_of(*standard));
  std::vector<std::string> step_names;
  for (const steps::Step& step : stage.steps) step_names.emplace_back(step_name(step));
  transfer_names(group, "steps", step_names);
  group.attribute("activation", stage.activation);
  for (size_t i = 0; i < stage.steps.size(); ++i) {
    steps::Step step = stage.steps[i];
    transfer_fields(group.group(std::to_string(i)), step_fields(step));
  }
}

void transfer_stage(const Reader& group, OutputStage& stage) {
  if (!group.has_attribute("steps")) {
    StandardStage standard;
    transfer_fields(group, standard.fields());
    stage = standard.steps();
    return;
  }
  std::vector<std::string> step_names;
  transfer_names(group, "steps", step_names);
  group.attribute("activation", stage.activation);
  for (const std::string& name : step_names) {
    const Reader own = group.group(std::to_string(stage.steps.size()));
    transfer_fields(own, step_fields(stage.steps.emplace_back(make_step(name))));
  }
}

void transfer_layer(const auto& group, auto& layer) {
  transfer_operator(group, layer.op);
  group.attribute("inputs", layer.inputs);
  transfer_fields(group, fields_of(layer));
  if (!layer.op->accumulates()) return;
  transfer_stage(group.group("stage"), layer.stage);
  if (holds(group, "accumulator", !layer.accumulator.is_exact()))
    transfer_fields(group.group("accumulator"), fields_of(layer.accumulator));
}

/// The first input's intake lies beside the layers, and any other's in its layer.
void transfer_intake(const auto& group, auto& intake) {
  if (holds(group, "intake", intake != Intake{})) transfer_fields(group.group("intake"), fields_of(intake));
}

void transfer_outputs(const Writer& group, const Model& model) {
  if (model.outputs != model.usual_outputs()) group.attribute("outputs", model.outputs);
}

void transfer_outputs(const Reader& group, Model& model) {
  model.outputs = group.has_attribute("outputs") ? group.get<std::vector<int32_t>>("outputs") : model.usual_outputs();
}

void transfer_counts(const Writer& group, const Model& model) {
  std::vector<std::string> order;
  for (const Layer& layer : model.layers) order.push_back(layer.name);
  transfer_names(group, "layer_order", order);
  group.attribute("head_count", std::ssize(model.heads));
  if (model.input_count() > 1) group.attribute("input_count", model.input_count());
}

void transfer_counts(const Reader& group, Model& model) {
  const std::vector<std::string> order = split_lines(group.get<std::string>("layer_order"));
  const auto heads = static_cast<size_t>(group.get<int32_t>("head_count"));
  const size_t inputs = group.has_attribute("input_count") ? group.get<int32_t>("input_count") : 1;
  require(inputs > 0 && inputs < order.size(), "a model needs an input and a layer");
  require(std::max(order.size(), heads) <= kMaxLayers, "over the limit of {} layers", kMaxLayers);
  for (const std::string& name : order) model.layers.emplace_back().name = name;
  model.heads.resize(heads);
  model.intakes.resize(inputs);
}

/// Returns the digest of all that it transferred.
std::string transfer_model(const auto& group, auto& model) {
  group.record->clear();
  group.attribute("name", model.name);
  group.attribute("weights_source", model.weights_source);
  group.attribute("arithmetic", model.arithmetic);
  group.attribute("calibration", model.calibration);
  group.attribute("resize", model.resize);
  transfer_names(group, "class_names", model.class_names);
  transfer_counts(group, model);
  transfer_intake(group, model.intakes[0]);
  const auto layers = group.group("layers");
  for (int i = 0; i < model.size(); ++i) {
    const auto own = layers.group(model.layers[i].name);
    transfer_layer(own, model.layers[i]);
    if (i > 0 && model.is_input(i)) transfer_intake(own, model.intakes[i]);
  }
  const auto heads = group.group("heads");
  for (size_t i = 0; i < model.heads.size(); ++i)
    transfer_fields(heads.group(std::to_string(i)), fields_of(model.heads[i]));
  transfer_outputs(group, model);
  return digest(group.record->data(), group.record->size());
}

}  // namespace

std::string join_lines(std::span<const std::string> lines) { return fmt::format("{}", fmt::join(lines, "\n")); }

std::vector<std::string> split_lines(std::string_view text) {
  const std::vector<std::string_view> lines = split(text, "\n");
  return {lines.begin(), lines.end()};
}

std::string write_model(const Writer& file, const Model& model) {
  const Writer group = file.group("model");
  std::string sum = transfer_model(group, model);
  group.attribute("digest", sum);
  return sum;
}

std::string model_digest(const Model& model) {
  const std::scoped_lock lock(library_lock());
  return transfer_model(Writer(), model);
}

std::string read_model(const Reader& file, Model& model) {
  const Reader group = file.group("model");
  std::string sum = transfer_model(group, model);
  require(group.get<std::string>("digest") == sum, "/model: {}", kWrongDigest);
  validate(model);
  return sum;
}

}  // namespace goldvec::hdf5
