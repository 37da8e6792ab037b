#include "goldvec/vectors/manifest/read_model.hpp"

#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/graph/builder.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/vectors/exchange/export_folder.hpp"
#include "goldvec/vectors/exchange/layout.hpp"

namespace goldvec {
namespace {

Fields without(Fields fields, std::initializer_list<std::string_view> names) {
  std::erase_if(fields, [&](const Field& field) { return std::count(names.begin(), names.end(), field.name) > 0; });
  return fields;
}

Fields only(Fields fields, std::initializer_list<std::string_view> names) {
  std::erase_if(fields, [&](const Field& field) { return std::count(names.begin(), names.end(), field.name) == 0; });
  return fields;
}

/// "format": "uint4" is short for "bits", "signed" and "narrow", and replaces them.
void read_format_name(FieldReader& reader, const char* key, NumberFormat& format) {
  const auto name = reader.take_or<std::string>(key, "");
  if (name.empty()) return;
  const int64_t zero_point = format.zero_point;
  format = NumberFormat::parse(name);
  format.zero_point = zero_point;
}

/// The name for what a stage does to negative values. The numbers decide, so a name that contradicts them is an error.
Activation activation_for(const StandardStage& stage, bool is_stated) {
  const std::vector<int32_t>& negative = stage.negative_multiplier;
  const std::vector<int32_t> unchanged =
      stage.activation_place == Place::before ? stage.multiplier : std::vector(negative.size(), 1);
  const bool is_linear = negative == unchanged && stage.negative_shift == 0;
  const bool is_relu = negative == std::vector(negative.size(), 0);
  if (!is_stated) return is_linear ? Activation::linear : is_relu ? Activation::relu : Activation::leaky;
  require(stage.activation != Activation::relu || is_relu,
          "the activation is relu, so 'negative_multiplier' must be 0");
  require(stage.activation != Activation::linear || is_linear,
          "the activation is linear, so 'negative_multiplier' must {}, with no 'negative_shift'",
          stage.activation_place == Place::before ? "equal 'multiplier'" : "be 1");
  return stage.activation;
}

/// Reads one layer, once those before it are in the model.
class LayerReader {
 public:
  LayerReader(const Manifest& entry, const ListSources& sources, const Layout& layout, bool is_export, Model& model)
      : sources_(sources),
        layout_(layout),
        is_export_(is_export),
        model_(model),
        name_(entry.is_object() ? entry.value("name", "") : ""),
        reader_(entry, sources, name_) {}

  void append() {
    layer_.name = reader_.take_or<std::string>("name", "");
    const auto op = reader_.take_or<std::string>("op", "");
    is_dense_ = lower(op) == "dense";
    layer_.op = is_dense_ ? &ops::conv : &located("op", [&]() -> const Operator& { return find_operator(op); });
    require(!is_export_ || reader_.has("scales"), "this export does not hold the whole model; export it again");
    read_geometry();
    if (layer_.is(ops::conv)) read_weights();
    if (layer_.is(ops::input)) return append_as_input();
    if (has_shaping_parameters()) reader_.read(layer_.op->parameters(layer_));
    place_node(model_, layer_);
    read_output_format();
    read_parameters();
    if (layer_.op->accumulates()) read_sums();
    reader_.require_all_read();
    validate_arithmetic(model_, layer_);
    append_placed(model_, std::move(layer_));
  }

 private:
  const Layer& first_input() const { return model_.layers[layer_.inputs[0]]; }
  size_t channels() const { return layer_.shape.channels; }
  /// Such parameters are needed to find the output's shape.
  bool has_shaping_parameters() const {
    return layer_.op->parameters != nullptr &&
           (layer_.op->moves_values() || layer_.is(ops::bilinear) || layer_.is(ops::bilinear_float32));
  }

  void read_geometry() {
    if (const Manifest* inputs = reader_.take("inputs")) {
      for (const Manifest& name : *inputs) layer_.inputs.push_back(model_.find_layer_or_input(name.get<std::string>()));
    }
    require(layer_.is(ops::input) || model_.size() > 0, "the first layer must be an input");
    if (layer_.inputs.empty() && !layer_.is(ops::input)) layer_.inputs = {model_.size() - 1};
    layer_.shape = {reader_.take_or("rows", 1), reader_.take_or("columns", 1), reader_.take_or("channels", 0)};
    if (is_dense_) layer_.window = {{first_input().shape.height}, {first_input().shape.width}};
    reader_.read(only(layer_.fields(), {"window", "stride", "padding", "groups", "group"}));
  }

  void append_as_input() {
    if (layer_.name.empty()) layer_.name = "input";
    validate(layer_.shape);
    read_output_format();
    Intake intake;
    if (const Manifest* given = reader_.take("intake")) {
      FieldReader own(*given, sources_);
      own.read(intake.fields());
      own.require_all_read();
    }
    reader_.require_all_read();
    validate_arithmetic(model_, layer_);
    model_.intakes.at(append_input(model_, std::move(layer_))) = intake;
  }

  /// A layer that moves values has those of its inputs, and any other has int8 at a scale of 1, unless it says more.
  void read_output_format() {
    Quantization& own = layer_.quantization;
    own.scales.assign(channels(), 1);
    if (layer_.op->moves_values()) {
      static_cast<NumberFormat&>(own) = first_input().quantization;
      const std::vector<Shape> shapes = model_.input_shapes(layer_);
      for (int c = 0; c < layer_.shape.channels; ++c) {
        const ChannelSource source = layer_.op->channel_source(layer_, shapes, c);
        own.scales[c] =
            model_.layers[layer_.inputs[std::max(source.input, 0)]].quantization.scales[std::max(source.channel, 0)];
      }
    }
    reader_.read(only(layer_.fields(), {"signed", "zero_point", "scales", "bits", "narrow", "source_tensor"}),
                 channels());
    read_format_name(reader_, "format", own);
    validate(own.format());
  }

  /// The layer's filters and window, where the weights' own sides show them.
  void take_sides_from(std::span<const size_t> sides) {
    const bool is_plain = layout_.sizes == Layout{}.sizes;
    if (!is_plain || (sides.size() != 2 && sides.size() != 4)) return;
    const auto side = [&](size_t axis) { return static_cast<int>(std::min<size_t>(sides[axis], kMaxSide + 1)); };
    if (layer_.shape.channels == 0) layer_.shape.channels = side(0);
    if (sides.size() == 2 || reader_.has("window")) return;
    const size_t row_axis = layout_.kind == Layout::Kind::chw ? 2 : 1;
    layer_.window.y.size = side(row_axis);
    layer_.window.x.size = side(row_axis + 1);
  }

  std::array<int, 4> weight_sides() {
    require(layer_.shape.channels > 0, "'channels' is missing, and the weights do not show how many filters they have");
    infer_shape(layer_, model_.input_shapes(layer_));
    return {layer_.shape.channels, layer_.window.y.size, layer_.window.x.size,
            first_input().shape.channels / layer_.groups};
  }

  void read_weights() {
    NumberFormat format;
    reader_.read({{"weights_signed", &format.is_signed}, {"weights_bits", &format.bits}});
    read_format_name(reader_, "weights_format", format);
    validate(format);
    const bool knows_sides = layer_.shape.channels > 0 && (reader_.has("window") || is_dense_);
    const size_t count = knows_sides ? WeightSlots(layout_, weight_sides()).count() : 0;
    const GivenIntegers given = reader_.integers("weights", {count, format.bits, format.is_signed});
    take_sides_from(given.sides);
    Weights& weights = layer_.edit<Weights>();
    weights.sides = weight_sides();
    weights.bits = format.bits;
    weights.is_signed = format.is_signed;
    const WeightSlots slots(layout_, weights.sides);
    const std::vector<size_t> wanted = slots.dimensions();
    const bool is_matrix = given.sides.size() == 2 && given.sides[0] == wanted[0];
    require(given.values.size() == slots.count() && (given.sides.size() <= 1 || is_matrix || given.sides == wanted),
            "the weights are {}, but in layout {} this layer's are {}",
            fmt::join(given.sides.empty() ? std::vector{given.values.size()} : given.sides, "x"), layout_.name(),
            fmt::join(wanted, "x"));
    std::vector<int64_t> values(weights.index(weights.sides[0]));
    slots.for_each([&](size_t index, size_t slot) { values[index] = given.values[slot]; });
    weights.values = located("weights", [&] { return stored_as(values, format); });
    weights.zero_points.assign(weights.sides[0], 0);
    weights.scales.assign(weights.sides[0], 1);
  }

  void read_parameters() {
    if (layer_.op->parameters == nullptr || has_shaping_parameters()) return;
    const size_t usual_length = layer_.is(ops::add) ? 2 * channels() : layer_.is(ops::conv) ? channels() : 0;
    if (layer_.is(ops::add)) layer_.edit<InputMultipliers>().values.assign(usual_length, 1);
    const Fields fields = without(layer_.op->parameters(layer_), {"weights", "weights_signed", "weights_bits"});
    if (layer_.is(ops::conv) || layer_.is(ops::add)) require_exported(reader_, fields);
    read_with_table(reader_, fields, usual_length);
  }

  /// An export has every list that cannot be empty, so none may take a default.
  void require_exported(const FieldReader& reader, const Fields& fields) const {
    for (const Field& field : without(fields, {"table", "bias_fraction"})) {
      require(!is_export_ || !field.holds_integer_list() || reader.has(field.name),
              "'{}' is missing; an export of one layer is no whole model", field.name);
    }
  }

  /// A table of outputs has their format. `is_of_outputs` is false for one that further steps follow.
  void read_with_table(FieldReader& reader, const Fields& fields, size_t usual_length,
                       bool is_of_outputs = true) const {
    reader.read(without(fields, {"table"}), usual_length);
    const Field* table = find_field(fields, "table");
    if (table == nullptr || (reader.take("table") == nullptr && !reader.has("table"))) return;
    const NumberFormat& output = layer_.quantization;
    const GivenIntegers given = reader.integers(
        "table", is_of_outputs ? ExpectedIntegers{0, output.bits, output.is_signed} : ExpectedIntegers{});
    const NumberFormat stored = NumberFormat::of(output.storage());
    const bool fits =
        std::all_of(given.values.begin(), given.values.end(), [&](int64_t value) { return stored.holds(value); });
    *std::get<ArrayField>(table->target).values =
        fits ? IntegerArray(given.values, output.storage()) : IntegerArray::of_constants(given.values);
  }

  void read_sums() {
    if (const Manifest* given = reader_.take("accumulator")) {
      FieldReader own(*given, sources_);
      located("accumulator", [&] {
        own.read(layer_.accumulator.fields());
        own.require_all_read();
      });
    }
    const Manifest* given = reader_.take("stage");
    const Manifest nothing = Manifest::object();
    FieldReader stage(given != nullptr ? *given : nothing, sources_, name_);
    located("stage", [&] {
      stage.take("accumulator_bits");
      const Manifest* list = stage.take("steps");
      layer_.stage = list != nullptr ? read_steps(stage, *list) : read_standard_stage(stage);
      stage.require_all_read();
    });
  }

  OutputStage read_standard_stage(FieldReader& reader) const {
    StandardStage stage = StandardStage::identity(layer_.shape.channels, layer_.quantization);
    require_exported(reader, stage.fields());
    read_with_table(reader, stage.fields(), channels());
    read_format_name(reader, "format", stage.format);
    if (!reader.has("activation_place")) stage.activation_place = stage.bias_place;
    require(!needs_table(stage.activation) || !stage.table.empty(), "{} needs a table", name_of(stage.activation));
    if (!reader.has("negative_multiplier")) {
      require(stage.activation != Activation::leaky, "a leaky ReLU needs a negative_multiplier");
      if (stage.activation_place == Place::before) stage.negative_multiplier = stage.multiplier;
      if (stage.activation == Activation::relu) stage.negative_multiplier.assign(channels(), 0);
    }
    stage.activation = activation_for(stage, reader.has("activation"));
    return stage.steps();
  }

  OutputStage read_steps(FieldReader& reader, const Manifest& list) const {
    OutputStage stage;
    reader.read({{"activation", Choice::of(stage.activation)}});
    require(list.is_array(), "'steps' must be a list");
    for (const Manifest& entry : list) {
      const size_t place = stage.steps.size();
      FieldReader own(entry, sources_, name_, step_role(place, ""));
      located(fmt::format("step {}", place), [&] { stage.steps.push_back(read_step(own, place + 1 == list.size())); });
    }
    const std::optional<StandardStage> standard = StandardStage::match(stage);
    if (standard) stage.activation = activation_for(*standard, reader.has("activation"));
    return stage;
  }

  steps::Step read_step(FieldReader& reader, bool is_last) const {
    steps::Step step = make_step(reader.take_or<std::string>("step", ""));
    if (auto* narrow = std::get_if<steps::Narrow>(&step)) {
      narrow->format = {layer_.quantization.bits, layer_.quantization.is_signed, layer_.quantization.is_narrow};
    }
    if (auto* thresholds = std::get_if<steps::Thresholds>(&step)) thresholds->sides[0] = layer_.shape.channels;
    auto* scale = std::get_if<steps::Scale>(&step);
    if (scale != nullptr) scale->positive = {std::vector(channels(), 1), std::vector(channels(), 0)};
    if (auto* leak = std::get_if<steps::Leak>(&step)) leak->slope.shifts.assign(channels(), 0);
    require_exported(reader, step_fields(step));
    read_with_table(reader, step_fields(step), channels(), is_last);
    if (auto* narrow = std::get_if<steps::Narrow>(&step)) read_format_name(reader, "format", narrow->format);
    if (scale != nullptr && !reader.has("negative_multiplier"))
      scale->negative.multipliers = scale->positive.multipliers;
    if (scale != nullptr && !reader.has("negative_shift")) scale->negative.shifts = scale->positive.shifts;
    reader.require_all_read();
    return step;
  }

  const ListSources& sources_;
  const Layout& layout_;
  bool is_export_;
  Model& model_;
  std::string name_;  ///< as the manifest gives it
  FieldReader reader_;
  Layer layer_;
  bool is_dense_ = false;
};

void read_ends(FieldReader& reader, const ListSources& sources, Model& model) {
  const Manifest none = Manifest::array();
  const Manifest* heads = reader.take("heads");
  for (const Manifest& entry : heads != nullptr ? *heads : none) {
    FieldReader own(entry, sources);
    Head head;
    head.layer = model.find_layer(own.take_or("layer", model.layers.back().name));
    const Manifest* further = own.take("further_layers");
    for (const Manifest& name : further != nullptr ? *further : none)
      head.further_layers.push_back(model.find_layer(name.get<std::string>()));
    own.read(without(head.fields(), {"layer", "further_layers"}));
    own.require_all_read();
    append_head(model, head);
  }
  const Manifest* outputs = reader.take("outputs");
  if (outputs == nullptr) return;
  std::set<int> named;
  for (const Manifest& name : *outputs) named.insert(model.find_layer(name.get<std::string>()));
  model.outputs.assign(named.begin(), named.end());
}

Model read_whole(const Manifest& manifest, ListSources sources, const std::string& usual_name) {
  FieldReader reader(manifest, sources);
  const bool is_export = reader.take("goldvec_export") != nullptr;
  for (const char* key : {"model_digest", "random_weights", "format", "lanes", "bus_bits"}) reader.take(key);
  const Layout layout = Layout::parse(reader.take_or<std::string>("layout", "chw"));
  Model model;
  model.name = reader.take_or("model", usual_name);
  model.weights_source = reader.take_or<std::string>("weights_source", "the user's own integers");
  model.arithmetic = reader.take_or("arithmetic", std::string(Model::kOwnArithmetic));
  model.calibration = reader.take_or<std::string>("calibration", "nothing");
  reader.read({{"resize", Choice::of(model.resize)}, {"byte_order", Choice::of(sources.order)}});
  if (const Manifest* class_names = reader.take("class_names"))
    model.class_names = class_names->get<std::vector<std::string>>();
  const Manifest none = Manifest::array();
  const Manifest* files = reader.take("files");
  for (const Manifest& file : files != nullptr ? *files : none)
    sources.files[{file.at("layer").get<std::string>(), file.at("role").get<std::string>()}] = file;
  const Manifest* layers = reader.take("layers");
  require(layers != nullptr && layers->is_array() && layers->size() > 1,
          "'layers' must list an input and at least one layer");
  for (const Manifest& entry : *layers) {
    const std::string name = entry.is_object() ? entry.value("name", "") : "";
    located("layer " + (name.empty() ? std::to_string(model.size()) + " of the list" : printable(name)),
            [&] { LayerReader(entry, sources, layout, is_export, model).append(); });
  }
  read_ends(reader, sources, model);
  reader.require_all_read();
  validate(model);
  return model;
}

Model parse_manifest(std::string_view text, ListSources sources, const std::string& usual_name) {
  try {
    return read_whole(Manifest::parse(without_byte_order_mark(text), nullptr, true, true), std::move(sources),
                      usual_name);
  } catch (const Manifest::exception& error) {
    reject("{}", error.what());
  }
}

}  // namespace

bool is_manifest(const fs::path& path) {
  return extension_of(path) == "json" || (fs::is_directory(path) && fs::exists(path / kManifestName));
}

Model read_manifest(const fs::path& path) {
  const fs::path file = fs::is_directory(path) ? path / kManifestName : path;
  Model model;
  const std::vector<fs::path> files = files_read_by([&] {
    const std::string text = read_file(file);
    model = located(file.string(), [&] { return parse_manifest(text, {file.parent_path()}, file.stem().string()); });
  });
  model.source_files = files;
  return model;
}

Model model_from_manifest(std::string_view text, std::map<std::string, NumberArray> arrays) {
  return parse_manifest(text, {.arrays = std::move(arrays)}, "model");
}

}  // namespace goldvec
