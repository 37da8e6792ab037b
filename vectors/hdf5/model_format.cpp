#include "goldvec/vectors/hdf5/model_format.hpp"

#include "goldvec/sim/ops/operator.hpp"

namespace goldvec::hdf5 {
namespace {

// Each `transfer` writes its const argument to a Writer, or fills a mutable one from a Reader.

void transfer_integers(const Writer& group, const char* name, std::initializer_list<const int*> fields) {
  std::vector<int32_t> values;
  for (const int* field : fields) values.push_back(*field);
  group.attribute(name, values);
}

void transfer_integers(const Reader& group, const char* name, std::initializer_list<int*> fields) {
  const auto values = group.get<std::vector<int32_t>>(name);
  require(values.size() == fields.size(), "'{}' needs {} values", name, fields.size());
  auto value = values.begin();
  for (int* field : fields) *field = *value++;
}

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

void transfer_rounding(const Writer& group, const std::optional<Rounding>& rule) { group.attribute("rounding", *rule); }
void transfer_rounding(const Reader& group, std::optional<Rounding>& rule) {
  group.attribute("rounding", rule.emplace());
}

void transfer_intake(const auto& group, auto& intake) {
  group.attribute("bgr", intake.bgr);
  group.attribute("order", intake.order);
  group.dataset("picture_scaling", intake.picture_scaling);
  group.dataset("scaling", intake.scaling);
  if (holds(group, "rounding", intake.rounding.has_value())) transfer_rounding(group, intake.rounding);
  group.attribute("zero_point_first", intake.zero_point_first);
  transfer_integers(group, "range", {&intake.lowest, &intake.highest});
  if (holds(group, "source_sides", !intake.source_sides.empty())) group.attribute("source_sides", intake.source_sides);
}

void transfer_stage(const auto& group, auto& stage) {
  group.attribute("activation", stage.activation);
  group.attribute("bias_place", stage.bias_place);
  group.attribute("activation_place", stage.activation_place);
  group.attribute("rounding", stage.rounding);
  group.attribute("overflow", stage.overflow);
  group.attribute("negative_shift", stage.negative_shift);
  group.attribute("signed", stage.type.is_signed);
  group.attribute("zero_point", stage.type.zero_point);
  group.dataset("bias", stage.bias);
  group.dataset("multiplier", stage.multiplier);
  group.dataset("negative_multiplier", stage.negative_multiplier);
  group.dataset("shift", stage.shift);
  group.dataset("table", stage.table, stage.type.is_signed);
  if (holds(group, "product", stage.product != Product::exact)) group.attribute("product", stage.product);
  if (holds(group, "bias_wraps", stage.bias_wraps)) group.attribute("bias_wraps", stage.bias_wraps);
  if (holds(group, "bias_fraction", !stage.bias_fraction.empty())) group.dataset("bias_fraction", stage.bias_fraction);
}

void transfer_layer(const auto& group, auto& layer) {
  auto& [y, x] = layer.window;
  transfer_operator(group, layer.op);
  group.attribute("inputs", layer.inputs);
  transfer_integers(group, "shape", {&layer.shape.height, &layer.shape.width, &layer.shape.channels});
  transfer_integers(group, "window", {&y.size, &x.size});
  transfer_integers(group, "stride", {&y.stride, &x.stride});
  transfer_integers(group, "padding", {&y.pad_before, &y.pad_after, &x.pad_before, &x.pad_after});
  group.attribute("groups", layer.groups);
  group.attribute("group", layer.group);
  group.attribute("signed", layer.quantization.is_signed);
  group.attribute("zero_point", layer.quantization.zero_point);
  group.dataset("scales", layer.quantization.scales);
  if (layer.is(ops::conv)) {
    group.attribute("weights_signed", layer.weights.is_signed);
    group.dataset("weights", layer.weights.values, layer.weights.is_signed);
    group.dataset("weight_zero_points", layer.weights.zero_points);
    group.dataset("accumulator_scales", layer.weights.scales);
  }
  if (layer.is(ops::add)) group.dataset("input_multipliers", layer.input_multipliers);
  if (layer.is(ops::shuffle)) group.dataset("origins", layer.origins);
  if (layer.is(ops::lookup)) group.dataset("table", layer.table, layer.quantization.is_signed);
  if (holds(group, "constants", !layer.constants.empty())) group.dataset("constants", layer.constants);
  if (holds(group, "source_tensor", !layer.source_tensor.empty()))
    group.attribute("source_tensor", layer.source_tensor);
  if (layer.op->accumulates()) transfer_stage(group.group("stage"), layer.stage);
}

void transfer_head(const auto& group, auto& head) {
  group.attribute("layer", head.layer);
  group.attribute("kind", head.kind);
  group.attribute("class_score", head.class_score);
  group.attribute("classes", head.classes);
  group.attribute("anchors", head.anchors);
  group.attribute("centre_scale", head.centre_scale);
  group.attribute("distance_exponent", head.distance_exponent);
}

void transfer_counts(const Writer& group, const Model& model) {
  std::vector<std::string> order;
  for (const Layer& layer : model.layers) order.push_back(layer.name);
  transfer_names(group, "layer_order", order);
  group.attribute("head_count", static_cast<int32_t>(model.heads.size()));
}

void transfer_counts(const Reader& group, Model& model) {
  const std::vector<std::string> order = split_lines(group.get<std::string>("layer_order"));
  const auto heads = static_cast<size_t>(group.get<int32_t>("head_count"));
  require(std::max(order.size(), heads) <= kMaxLayers, "over the limit of {} layers", kMaxLayers);
  for (const std::string& name : order) model.layers.emplace_back().name = name;
  model.heads.resize(heads);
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
  if (holds(group, "intake", model.intake != Intake{})) transfer_intake(group.group("intake"), model.intake);
  const auto layers = group.group("layers");
  for (auto& layer : model.layers) transfer_layer(layers.group(layer.name), layer);
  const auto heads = group.group("heads");
  for (size_t i = 0; i < model.heads.size(); ++i) transfer_head(heads.group(std::to_string(i)), model.heads[i]);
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
  require(group.get<std::string>("digest") == sum,
          "/model: the contents do not match their digest; the file is damaged or was edited");
  validate(model);
  return sum;
}

}  // namespace goldvec::hdf5
