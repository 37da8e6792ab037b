#include "goldvec/vectors/manifest/describe.hpp"

#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/graph/operator.hpp"
#include "goldvec/sim/support/overloaded.hpp"

namespace goldvec {
namespace {

void add_lists(const Fields& fields, std::optional<size_t> step, std::vector<ParameterList>& lists) {
  for (const Field& field : fields) {
    if (!field.holds_integer_list()) continue;
    ParameterList list{step ? step_role(*step, field.name) : field.name, field.integer_list(), {}, {}};
    list.format = NumberFormat::of(list.values.storage());
    if (const auto* array = std::get_if<ArrayField>(&field.target)) {
      list.sides.assign(array->sides.begin(), array->sides.end());
      if (array->bits != 0) list.format.bits = array->bits;
    }
    if (!list.values.empty()) lists.push_back(std::move(list));
  }
}

}  // namespace

Manifest describe_stage(const Layer& layer) {
  if (const std::optional<StandardStage> standard = StandardStage::match(layer.stage))
    return describe_fields(fields_of(*standard));
  Manifest stage{{"activation", name_of(layer.stage.activation)}, {"steps", Manifest::array()}};
  for (steps::Step step : layer.stage.steps) {
    Manifest entry{{"step", step_name(step)}};
    entry.update(describe_fields(step_fields(step)));
    stage["steps"].push_back(entry);
  }
  return stage;
}

std::string step_role(size_t step, std::string_view field) { return fmt::format("step_{}_{}", step, field); }

std::vector<ParameterList> parameter_lists(const Layer& layer) {
  std::vector<ParameterList> lists;
  add_lists(fields_of(layer), std::nullopt, lists);
  std::ranges::move(stage_lists(layer), std::back_inserter(lists));
  return lists;
}

std::vector<ParameterList> stage_lists(const Layer& layer) {
  std::vector<ParameterList> lists;
  if (const std::optional<StandardStage> standard = StandardStage::match(layer.stage)) {
    add_lists(fields_of(*standard), std::nullopt, lists);
    return lists;
  }
  for (size_t i = 0; i < layer.stage.steps.size(); ++i) {
    steps::Step step = layer.stage.steps[i];
    add_lists(step_fields(step), i, lists);
  }
  return lists;
}

Manifest to_json(const Field& field) {
  return std::visit(Overloaded{[](const auto* value) { return Manifest(*value); },
                               [](const Choice& choice) { return Manifest(choice.get()); },
                               [](const Tuple& tuple) {
                                 Manifest values;
                                 for (const int* value : tuple) values.push_back(*value);
                                 return values;
                               },
                               [](ShortList list) { return Manifest(*list.values); },
                               [](const ArrayField& array) { return Manifest(array.values->values()); }},
                    field.target);
}

Manifest describe_fields(const Fields& fields) {
  Manifest entry = Manifest::object();
  for (const Field& field : fields) {
    if (!field.holds_integer_list()) entry[field.name] = to_json(field);
  }
  return entry;
}

Manifest describe_layer(const Model& model, int index) {
  const Layer& layer = model.layers[index];
  Manifest entry{{"name", layer.name},          {"op", layer.op->name},
                 {"inputs", Manifest::array()}, {"channels", layer.shape.channels},
                 {"rows", layer.shape.height},  {"columns", layer.shape.width}};
  for (const int source : layer.inputs) entry["inputs"].push_back(model.layers[source].name);
  entry.update(describe_fields(fields_of(layer)));
  entry.erase("shape");
  if (layer.source_tensor.empty()) entry.erase("source_tensor");
  if (all_equal(layer.quantization.scales)) entry["scales"] = layer.quantization.scales[0];
  if (model.is_input(index) && model.intakes[index] != Intake{}) {
    Fields intake = fields_of(model.intakes[index]);
    std::erase_if(intake, [](const Field& field) { return field.presence == Field::Presence::at_default; });
    entry["intake"] = describe_fields(intake);
  }
  if (!layer.op->accumulates()) return entry;
  entry["stage"] = describe_stage(layer);
  entry["stage"]["accumulator_bits"] = layer.proven.sum_bits;
  if (!layer.accumulator.is_exact()) entry["accumulator"] = describe_fields(fields_of(layer.accumulator));
  return entry;
}

Manifest describe_model(const Model& model) {
  Manifest manifest{{"weights_source", model.weights_source},
                    {"arithmetic", model.arithmetic},
                    {"calibration", model.calibration},
                    {"resize", name_of(model.resize)},
                    {"class_names", model.class_names}};
  for (int i = 0; i < model.size(); ++i) manifest["layers"].push_back(describe_layer(model, i));
  for (const int output : model.outputs) manifest["outputs"].push_back(model.layers[output].name);
  manifest["heads"] = Manifest::array();
  for (const Head& head : model.heads) {
    manifest["heads"].push_back(describe_fields(fields_of(head)));
    Manifest& entry = manifest["heads"].back();
    entry["layer"] = model.layers[head.layer].name;
    for (size_t i = 0; i < head.further_layers.size(); ++i)
      entry["further_layers"][i] = model.layers[head.further_layers[i]].name;
  }
  return manifest;
}

}  // namespace goldvec
