#include "goldvec/sim/import/load.hpp"

#include <set>
#include "goldvec/sim/import/float_backend.hpp"
#include "goldvec/sim/import/foreign_graph.hpp"
#include "goldvec/sim/import/integer_backend.hpp"
#include "goldvec/sim/support/input_guard.hpp"

namespace goldvec {
namespace {

constexpr size_t kMostInputs = 64;

bool states_picture_scaling(const NetworkSource& source) {
  return source.pixel_range || !source.mean.empty() || !source.deviation.empty();
}

void set_picture_scaling(const NetworkSource& source, int channels, Intake& intake) {
  intake.bgr = source.bgr;
  if (!states_picture_scaling(source)) return;
  Scaling& step = intake.picture_scaling = Scaling(channels, source.pixel_range.value_or(1));
  for (const auto& [given, usual, sign] : {std::tuple{&source.mean, 0.0, -1.0}, {&source.deviation, 1.0, 1.0}}) {
    require(given->size() <= 1 || std::ssize(*given) == channels, "{} means or deviations do not fit {} channels",
            given->size(), channels);
    for (int c = 0; c < channels; ++c) step.push_back(given->empty() ? usual : sign * (*given)[c % given->size()]);
  }
  validate(intake, channels);
}

template <class LayerType>
void add_box_heads(const NetworkSource& source, Graph<LayerType>& graph) {
  std::vector<int> layers = graph.outputs;
  std::stable_sort(layers.begin(), layers.end(),
                   [&](int a, int b) { return graph.layers[a].shape.pixels() > graph.layers[b].shape.pixels(); });
  const size_t share = source.anchors.size() / layers.size();
  require(share > 0 && source.anchors.size() % (2 * layers.size()) == 0,
          "{} numbers are no width and height pairs for {}", source.anchors.size(),
          counted(std::ssize(layers), "output"));
  const bool region =
      source.box_style.value_or(layers.size() == 1 ? BoxStyle::region : BoxStyle::yolo) == BoxStyle::region;
  const Shape input = graph.layers[0].shape;
  graph.heads.clear();
  for (const int layer : layers) {
    const Shape grid = graph.layers[layer].shape;
    const auto count = static_cast<int>(share / 2);
    require(grid.channels % count == 0 && grid.channels / count > Head::kBoxFields,
            "{} anchors do not fit an output of {}", count, grid.text());
    Head head{layer,
              HeadKind::boxes,
              region ? ClassScore::softmax : ClassScore::sigmoid,
              grid.channels / count - Head::kBoxFields,
              {}};
    for (size_t i = 0; i < share; ++i) {
      const double cell =
          i % 2 == 0 ? static_cast<double>(input.width) / grid.width : static_cast<double>(input.height) / grid.height;
      head.anchors.push_back(to_head_units(source.anchors[graph.heads.size() * share + i] * (region ? cell : 1)));
    }
    validate(head, grid);
    require(graph.heads.empty() || head.classes == graph.heads[0].classes, "the outputs differ in classes");
    graph.heads.push_back(std::move(head));
  }
}

template <class LayerType>
void add_heads(const NetworkSource& source, Graph<LayerType>& graph) {
  const std::vector<int> outputs = graph.outputs;
  const Shape last = graph.layers[outputs[0]].shape;
  if (!source.anchors.empty()) {
    add_box_heads(source, graph);
  } else if (graph.heads.empty() && outputs.size() == 1 && last.pixels() == 1 && last.channels > 1 &&
             graph.layers[0].shape.is_picture()) {
    // PyTorch's classifiers end at their logits.
    graph.heads.push_back({outputs[0], HeadKind::classes, ClassScore::softmax, last.channels, {}});
  }
}

/// A file does not say how it wants pictures, but its input's type and its outputs often show it.
NetworkSource with_implied_preparation(NetworkSource source, const importing::ForeignGraph& graph, Loaded& loaded) {
  const NetworkInfo& info = loaded.info();
  if (!loaded.input_shape(0).is_picture()) return source;
  // Classifiers are trained on pictures that fill the input, and lose much to a letterbox's bars.
  if (!source.resize && !info.heads.empty() && info.heads[0].kind == HeadKind::classes) source.resize = Resize::stretch;
  if (graph.inputs[0].takes_pixels && !graph.inputs[0].format && !source.pixel_range) source.pixel_range = 255;
  if (!loaded.model || states_picture_scaling(source)) return source;
  const Quantization& input = loaded.model->layers[0].quantization;
  const bool counts_shades = std::abs(input.scales[0] - 1) < 0.05 && input.zero_point == input.lowest();
  if (graph.inputs[0].takes_pixels) {
    // Each pixel becomes the input's integer of the same value.
    source.pixel_range = 255;
    source.mean = {static_cast<double>(input.zero_point)};
    for (const double scale : input.scales) source.deviation.push_back(1 / scale);
  } else if (counts_shades && info.intakes[0].scaling.empty()) {
    source.pixel_range = 255;
  }
  return source;
}

std::vector<int32_t> flattened_sides(const importing::Dims& dims, Shape input) {
  std::vector<int32_t> sides(dims.begin(), dims.end());
  std::erase(sides, 1);
  return input.pixels() == 1 && sides.size() > 1 ? sides : std::vector<int32_t>{};
}

/// An only input is called "input". Several keep their file's names, as far as a layer's name can.
std::vector<Node> input_nodes(const importing::ForeignGraph& graph, std::span<const importing::InputForm> forms) {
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

/// The options on pictures apply to an only input, or else to each input that is a picture.
void prepare_pictures(const NetworkSource& source, std::span<const Shape> inputs, NetworkInfo& info) {
  for (size_t i = 0; i < inputs.size(); ++i) {
    if (inputs.size() == 1 || inputs[i].is_picture()) set_picture_scaling(source, inputs[i].channels, info.intakes[i]);
  }
}

Loaded import_graph(const importing::ForeignGraph& graph, const NetworkSource& source,
                    std::optional<Arithmetic> arithmetic, const Calibration& calibration,
                    const std::vector<importing::InputForm>& forms) {
  using namespace importing;
  const std::vector<Node> inputs = input_nodes(graph, forms);
  const auto run = [&](Backend& backend) {
    NetworkInfo& info = backend.info();
    info.name = fs::path(source.network).stem().string();
    info.weights_source = fs::path(source.network).filename().string();
    info.resize = source.resize.value_or(Resize::letterbox);
    std::vector<Shape> shapes;
    for (size_t i = 0; i < forms.size(); ++i) {
      shapes.push_back(forms[i].shape);
      info.intakes[i].source_sides = flattened_sides(graph.inputs[i].dims, forms[i].shape);
    }
    Importer importer(backend, graph.order, forms);
    prepare_pictures(source, shapes, info);
    graph.run(importer);
    for (size_t i = 0; i < forms.size(); ++i) validate(info.intakes[i], shapes[i].channels);
  };
  if (!graph.is_quantized) {
    FloatBackend backend(inputs);
    run(backend);
    Network network = backend.finish();
    add_heads(source, network);
    return {std::move(network), {}, backend.notes};
  }
  const std::unique_ptr<Runtime> runtime = graph.runtime(arithmetic);
  require(!arithmetic || (arithmetic->bias_place == Place::before && arithmetic->activation_place != Place::after),
          "it is already quantized, so its bias and activation stay before the shift");
  std::vector<FileFormat> formats;
  for (const ForeignInput& input : graph.inputs) formats.push_back(input.format);
  IntegerBackend backend(inputs, formats, *runtime, arithmetic, calibration);
  run(backend);
  Model model = backend.finish();
  add_heads(source, model);
  validate(model);
  return {{}, std::move(model), backend.notes};
}

Loaded import_file(const NetworkSource& source, const std::optional<Arithmetic>& arithmetic,
                   const Calibration& calibration) {
  using namespace importing;
  require(source.weights.empty() && !source.random_seed, "this file holds its own weights");
  const auto graph = (extension_of(source.network) == "onnx" ? open_onnx : open_tflite)(source.network, source.outputs);
  require(!graph->inputs.empty() && graph->inputs.size() <= kMostInputs,
          "a network has 1 to {} inputs, but this has {}", kMostInputs, graph->inputs.size());
  Dims& dims = graph->inputs[0].dims;
  if (source.size) {
    require(dims.size() == 4, "only a picture has a size to replace, and the input is {}", text_of(dims));
    const bool channels_last = graph->order == AxisOrder::hwc || (dims[3] > 0 && dims[3] <= 4);
    dims[2] = dims[channels_last ? 1 : 3] = *source.size;
  }
  std::vector<InputForm> forms;
  for (const ForeignInput& input : graph->inputs) {
    require(count_of(input.dims) > 0, "its input has open sides, {}; give --size", text_of(input.dims));
    forms.push_back(InputForm::guess(input.dims, graph->order));
  }
  const auto import = [&](const NetworkSource& described, const Calibration& inputs) {
    while (true) {
      try {
        return import_graph(*graph, described, arithmetic, inputs, forms);
      } catch (const WrongGuess& wrong) {
        forms[wrong.input] = wrong.form;
      }
    }
  };
  // Calibration needs to know how pictures are prepared, which shows only once the graph is read.
  bool wants_calibration = false;
  Loaded loaded = import(source, [&](const InputSpecs&) {
    wants_calibration = true;
    return Samples{};
  });
  const NetworkSource implied = with_implied_preparation(source, *graph, loaded);
  if (wants_calibration && calibration) return import(implied, calibration);
  loaded.info().resize = implied.resize.value_or(Resize::letterbox);
  std::vector<Shape> shapes;
  for (const InputForm& form : forms) shapes.push_back(form.shape);
  prepare_pictures(implied, shapes, loaded.info());
  return loaded;
}

bool is_foreign(const NetworkSource& source) {
  return extension_of(source.network) == "onnx" || extension_of(source.network) == "tflite";
}

Loaded load_any(const NetworkSource& source, const std::optional<Arithmetic>& arithmetic,
                const Calibration& calibration) {
  if (!is_foreign(source)) {
    require(source.outputs.empty() && source.anchors.empty(), "{}: a cfg names its own outputs and anchors",
            source.network);
    Network network = darknet::load(source);
    set_picture_scaling(source, network.only_input().shape.channels, network.intakes[0]);
    return {std::move(network), {}};
  }
  size_of_file(source.network);
  Loaded loaded = located(source.network, [&] { return import_file(source, arithmetic, calibration); });
  NetworkInfo& info = loaded.info();
  info.class_names = darknet::read_names(source, info);
  if (loaded.input_shape(0).is_picture() && info.intakes[0].picture_scaling.empty())
    loaded.notes.emplace_back(
        "Pictures will enter as RGB in 0..1. If the network was trained otherwise, give --pixel-range, --mean, --std "
        "or --bgr.");
  return loaded;
}

}  // namespace

Loaded load_network(const NetworkSource& source, const std::optional<Arithmetic>& arithmetic,
                    const Calibration& calibration) {
  Loaded loaded;
  const std::vector<fs::path> files = files_read_by([&] { loaded = load_any(source, arithmetic, calibration); });
  loaded.info().source_files = files;
  return loaded;
}

Network load_float_network(const NetworkSource& source) {
  Loaded loaded = load_network(source);
  require(loaded.network.has_value(), "{}: this is already quantized, and a float network is needed", source.network);
  return *std::move(loaded.network);
}

Network load_like(const Model& model, NetworkSource source) {
  const Shape input = model.layers[0].shape;
  if (input.height == input.width && (!is_foreign(source) || input.is_picture())) source.size = input.width;
  for (const int layer : model.outputs) {
    if (const std::string& tensor = model.layers[layer].source_tensor; is_foreign(source) && !tensor.empty())
      source.outputs.push_back(tensor);
  }
  Network network = load_float_network(source);
  network.resize = model.resize;
  network.class_names = model.class_names;
  for (int i = 0; i < std::min(network.input_count(), model.input_count()); ++i) {
    network.intakes[i].bgr = model.intakes[i].bgr;
    if (network.layers[i].shape == model.layers[i].shape)
      network.intakes[i].picture_scaling = model.intakes[i].picture_scaling;
  }
  if (is_foreign(source) && network.size() == model.size()) network.heads = model.heads;
  return network;
}

}  // namespace goldvec
