#include "goldvec/sim/import/foreign_file.hpp"

#include "goldvec/sim/import/description.hpp"
#include "goldvec/sim/import/float_backend.hpp"
#include "goldvec/sim/import/heads/plan.hpp"
#include "goldvec/sim/import/integer_backend.hpp"
#include "goldvec/sim/import/pictures.hpp"

namespace goldvec::importing {
namespace {

std::vector<int32_t> flattened_sides(const Dims& dims, Shape input) {
  std::vector<int32_t> sides(dims.begin(), dims.end());
  std::erase(sides, 1);
  return input.pixels() == 1 && sides.size() > 1 ? sides : std::vector<int32_t>{};
}

/// An only input is called "input". Several keep their file's names, as far as a layer's name can.
std::vector<Node> input_nodes(const ForeignGraph& graph, std::span<const InputForm> forms) {
  std::vector<Node> nodes;
  std::set<std::string> taken;
  for (size_t i = 0; i < forms.size(); ++i) {
    std::string name = forms.size() == 1 ? "input" : graph.inputs[i].name;
    std::replace_if(
        name.begin(), name.end(), [](unsigned char c) { return c >= 0x80 || std::isalnum(c) == 0; }, '_');
    // The other layers' names start with a digit.
    if (name.empty() || std::isdigit(name[0]) != 0) name.insert(0, "input_");
    while (!taken.insert(lower(name)).second) name += '_';
    nodes.push_back(input_node(name, forms[i].shape));
  }
  return nodes;
}

template <class LayerType>
void add_plain_class_head(Graph<LayerType>& graph) {
  const Shape last = graph.layers[graph.outputs[0]].shape;
  // PyTorch's classifiers end at their logits.
  if (graph.heads.empty() && graph.outputs.size() == 1 && last.pixels() == 1 && last.channels > 1 &&
      graph.layers[0].shape.is_picture())
    graph.heads.push_back({graph.outputs[0], HeadKind::classes, ClassScore::softmax, last.channels, {}});
}

/// A file as far as some tensors, with a size for each input.
class OpenFile {
 public:
  OpenFile(const NetworkSource& source, const std::vector<std::string>& outputs)
      : graph_((extension_of(source.network) == "onnx" ? open_onnx : open_tflite)(source.network, outputs)) {
    constexpr size_t kMostInputs = 64;
    require(!graph_->inputs.empty() && graph_->inputs.size() <= kMostInputs,
            "a network has 1 to {} inputs, but this has {}", kMostInputs, graph_->inputs.size());
    set_size(source.size);
    for (const ForeignInput& input : graph_->inputs) {
      require(count_of(input.dims) > 0, "its input has open sides, {}; give --size", text_of(input.dims));
      forms_.push_back(InputForm::guess(input.dims, graph_->order));
    }
  }

  const ForeignGraph& graph() const { return *graph_; }

  Survey survey(const NetworkSource& source) {
    return until_guessed([&] {
      FloatBackend backend(input_nodes(*graph_, forms_));
      run(backend, source, {});
      return Survey{graph_->outputs, backend.draft(), graph_->is_quantized};
    });
  }

  Loaded import(const NetworkSource& source, const HeadPlan& plan, const std::optional<Arithmetic>& arithmetic,
                const Calibration& calibration) {
    // Calibration needs to know how pictures are prepared, which shows only once the graph is read.
    bool wants_calibration = false;
    Loaded loaded = until_guessed([&] {
      return import_once(source, plan, arithmetic, [&](const InputSpecs&) {
        wants_calibration = true;
        return Samples{};
      });
    });
    const NetworkSource implied = with_implied_preparation(source, graph_->inputs[0], plan.family, loaded);
    if (wants_calibration && calibration) loaded = import_once(implied, plan, arithmetic, calibration);
    NetworkInfo& info = loaded.info();
    info.resize = implied.resize.value_or(Resize::letterbox);
    prepare_pictures(implied, input_shapes(), info);
    if (info.heads.empty()) return loaded;
    info.class_names = class_names_in(graph_->description());
    if (std::ssize(info.class_names) != info.heads[0].classes) info.class_names.clear();
    return loaded;
  }

 private:
  void set_size(std::optional<int> size) {
    Dims& dims = graph_->inputs[0].dims;
    require(!size || dims.size() == 4, "only a picture has a size to replace, and the input is {}", text_of(dims));
    if (dims.size() != 4 || (!size && count_of(dims) > 0)) return;
    const auto sides = size ? std::pair{*size, *size} : picture_size_in(graph_->description());
    const bool channels_last = graph_->order == AxisOrder::hwc || (dims[3] > 0 && dims[3] <= 4);
    if (sides) std::tie(dims[channels_last ? 1 : 2], dims[channels_last ? 2 : 3]) = *sides;
  }

  std::vector<Shape> input_shapes() const {
    std::vector<Shape> shapes;
    for (const InputForm& form : forms_) shapes.push_back(form.shape);
    return shapes;
  }

  template <class Work>
  std::invoke_result_t<Work> until_guessed(Work work) {
    while (true) {
      try {
        return work();
      } catch (const WrongGuess& wrong) {
        forms_[wrong.input] = wrong.form;
      }
    }
  }

  void run(Backend& backend, const NetworkSource& source, const HeadPlan& plan) const {
    NetworkInfo& info = backend.info();
    info.name = fs::path(source.network).stem().string();
    info.weights_source = fs::path(source.network).filename().string();
    info.resize = source.resize.value_or(Resize::letterbox);
    for (size_t i = 0; i < forms_.size(); ++i)
      info.intakes[i].source_sides = flattened_sides(graph_->inputs[i].dims, forms_[i].shape);
    Importer importer(backend, graph_->order, forms_);
    prepare_pictures(source, input_shapes(), info);
    graph_->run(importer);
    for (size_t i = 0; i < forms_.size(); ++i) validate(info.intakes[i], forms_[i].shape.channels);
    plan.attach(backend);
  }

  Loaded import_once(const NetworkSource& source, const HeadPlan& plan, std::optional<Arithmetic> arithmetic,
                     const Calibration& calibration) const {
    const std::vector<Node> inputs = input_nodes(*graph_, forms_);
    if (!graph_->is_quantized) {
      FloatBackend backend(inputs);
      run(backend, source, plan);
      Network network = backend.finish();
      add_plain_class_head(network);
      return {std::move(network), {}, backend.notes};
    }
    const std::unique_ptr<Runtime> runtime = graph_->runtime(arithmetic);
    require(!arithmetic || (arithmetic->bias_place == Place::before && arithmetic->activation_place != Place::after),
            "it is already quantized, so its bias and activation stay before the shift");
    std::vector<FileFormat> formats;
    for (const ForeignInput& input : graph_->inputs) formats.push_back(input.format);
    IntegerBackend backend(inputs, formats, *runtime, arithmetic, calibration);
    run(backend, source, plan);
    Model model = backend.finish();
    add_plain_class_head(model);
    validate(model);
    return {{}, std::move(model), backend.notes};
  }

  std::unique_ptr<ForeignGraph> graph_;
  std::vector<InputForm> forms_;
};

/// Quantizing pixels and probabilities under one scale is a common mistake, which leaves no score.
void note_coarse_scores(const std::vector<HeadPlan>& plans, Loaded& loaded) {
  const std::vector<Head>& heads = loaded.info().heads;
  if (!loaded.model || heads.empty() || !heads[0].is_decoded()) return;
  const double step = loaded.model->layers[heads[0].layer].quantization.scales[0];
  if (step < 0.1) return;
  const std::string remedy = plans.size() == 1 ? ""
                                               : fmt::format(" To decode its last convolutions, give --stop-at {}",
                                                             fmt::join(plans.back().outputs, " "));
  loaded.notes.push_back(
      fmt::format("The file stores its scores in steps of {:.3g}, so it finds little or nothing.{}", step, remedy));
}

}  // namespace

Loaded import_file(const NetworkSource& source, const std::optional<Arithmetic>& arithmetic,
                   const Calibration& calibration) {
  require(source.weights.empty() && !source.random_seed, "this file holds its own weights");
  OpenFile asked(source, source.outputs);
  const bool is_stated = source.box_style || !source.anchors.empty();
  require(source.box_style != BoxStyle::none || source.anchors.empty(), "--head none takes no --anchors");
  std::vector<HeadPlan> plans;
  if (source.box_style != BoxStyle::none && (is_stated || !source.outputs.empty() || may_have_tail(asked.graph()))) {
    plans = plan_heads(source, [&](const std::vector<std::string>& outputs) {
      return outputs == source.outputs ? asked.survey(source) : OpenFile(source, outputs).survey(source);
    });
  }
  if (plans.empty()) return asked.import(source, {}, arithmetic, calibration);
  std::string failure;
  for (const HeadPlan& plan : plans) {
    try {
      Loaded loaded = OpenFile(source, plan.outputs).import(source, plan, arithmetic, calibration);
      if (!failure.empty()) loaded.notes.push_back("Its quantized tail is left off, since " + failure);
      note_coarse_scores(plans, loaded);
      return loaded;
    } catch (const InputError& error) {
      if (&plan == &plans.back()) throw;
      failure = error.what();
    }
  }
  return {};
}

}  // namespace goldvec::importing
