#include "goldvec/sim/import/load.hpp"

#include "goldvec/sim/import/float_backend.hpp"
#include "goldvec/sim/import/foreign_graph.hpp"
#include "goldvec/sim/import/integer_backend.hpp"
#include "goldvec/sim/support/input_guard.hpp"

namespace goldvec {
namespace {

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
  std::vector<int> layers = graph.output_layers();
  std::stable_sort(layers.begin(), layers.end(),
                   [&](int a, int b) { return graph.layers[a].shape.pixels() > graph.layers[b].shape.pixels(); });
  const size_t share = source.anchors.size() / layers.size();
  require(share > 0 && source.anchors.size() % (2 * layers.size()) == 0,
          "{} numbers are no width and height pairs for {}", source.anchors.size(),
          counted(std::ssize(layers), "output"));
  const bool region =
      source.box_style.value_or(layers.size() == 1 ? BoxStyle::region : BoxStyle::yolo) == BoxStyle::region;
  const Shape input = graph.input().shape;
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
  const std::vector<int> outputs = graph.output_layers();
  const Shape last = graph.layers[outputs[0]].shape;
  if (!source.anchors.empty()) {
    add_box_heads(source, graph);
  } else if (graph.heads.empty() && outputs.size() == 1 && last.pixels() == 1 && last.channels > 1 &&
             graph.input().shape.is_picture()) {
    // PyTorch's classifiers end at their logits.
    graph.heads.push_back({outputs[0], HeadKind::classes, ClassScore::softmax, last.channels, {}});
  }
}

/// A file does not say how it wants pictures, but its input's type and its outputs often show it.
NetworkSource with_implied_preparation(NetworkSource source, const importing::ForeignGraph& graph, Loaded& loaded) {
  const NetworkInfo& info = loaded.info();
  if (!loaded.input().is_picture()) return source;
  // Classifiers are trained on pictures that fill the input, and lose much to a letterbox's bars.
  if (!source.resize && !info.heads.empty() && info.heads[0].kind == HeadKind::classes) source.resize = Resize::stretch;
  if (graph.takes_pixels && !graph.input_element.is_integer() && !source.pixel_range) source.pixel_range = 255;
  if (!loaded.model || states_picture_scaling(source)) return source;
  const Quantization& input = loaded.model->input().quantization;
  const bool counts_shades = std::abs(input.scales[0] - 1) < 0.05 && input.zero_point == input.lowest();
  if (graph.takes_pixels) {
    // Each pixel becomes the input's integer of the same value.
    source.pixel_range = 255;
    source.mean = {static_cast<double>(input.zero_point)};
    for (const double scale : input.scales) source.deviation.push_back(1 / scale);
  } else if (counts_shades && info.intake.scaling.empty()) {
    source.pixel_range = 255;
  }
  return source;
}

std::vector<int32_t> flattened_sides(const importing::Dims& dims, Shape input) {
  std::vector<int32_t> sides(dims.begin(), dims.end());
  std::erase(sides, 1);
  return input.pixels() == 1 && sides.size() > 1 ? sides : std::vector<int32_t>{};
}

Loaded import_graph(const importing::ForeignGraph& graph, const NetworkSource& source,
                    std::optional<Arithmetic> arithmetic, const Calibration& calibration,
                    const importing::InputForm& form, bool may_reform) {
  using namespace importing;
  const auto run = [&](Backend& backend) {
    NetworkInfo& info = backend.info();
    info.name = fs::path(source.network).stem().string();
    info.weights_source = fs::path(source.network).filename().string();
    info.resize = source.resize.value_or(Resize::letterbox);
    info.intake.source_sides = flattened_sides(graph.input_dims, form.shape);
    Importer importer(backend, graph.order, form, may_reform);
    set_picture_scaling(source, form.shape.channels, info.intake);
    graph.run(importer);
    validate(info.intake, form.shape.channels);
  };
  if (!graph.is_quantized) {
    FloatBackend backend(form.shape);
    run(backend);
    Network network = backend.finish();
    add_heads(source, network);
    return {std::move(network), {}, backend.notes};
  }
  const std::unique_ptr<Runtime> runtime = graph.runtime(arithmetic);
  require(!arithmetic || (arithmetic->bias_place == Place::before && arithmetic->activation_place != Place::after),
          "it is already quantized, so its bias and activation stay before the shift");
  IntegerBackend backend(form.shape, graph.input_element, *runtime, arithmetic, calibration);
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
  Dims& dims = graph->input_dims;
  if (source.size) {
    require(dims.size() == 4, "only a picture has a size to replace, and the input is {}", text_of(dims));
    const bool channels_last = graph->order == AxisOrder::hwc || (dims[3] > 0 && dims[3] <= 4);
    dims[2] = dims[channels_last ? 1 : 3] = *source.size;
  }
  require(count_of(dims) > 0, "its input has open sides, {}; give --size", text_of(dims));
  const auto import = [&](const NetworkSource& described, const Calibration& inputs) {
    try {
      return import_graph(*graph, described, arithmetic, inputs, InputForm::guess(dims, graph->order), true);
    } catch (const InputForm& form) {
      return import_graph(*graph, described, arithmetic, inputs, form, false);
    }
  };
  // Calibration needs to know how pictures are prepared, which shows only once the graph is read.
  bool wants_calibration = false;
  Loaded loaded = import(source, [&](const InputSpec&) {
    wants_calibration = true;
    return Samples{};
  });
  const NetworkSource implied = with_implied_preparation(source, *graph, loaded);
  if (wants_calibration && calibration) return import(implied, calibration);
  loaded.info().resize = implied.resize.value_or(Resize::letterbox);
  set_picture_scaling(implied, loaded.input().channels, loaded.info().intake);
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
    set_picture_scaling(source, network.input().shape.channels, network.intake);
    return {std::move(network), {}};
  }
  size_of_file(source.network);
  Loaded loaded = located(source.network, [&] { return import_file(source, arithmetic, calibration); });
  NetworkInfo& info = loaded.info();
  info.class_names = darknet::read_names(source, info);
  if (loaded.input().is_picture() && info.intake.picture_scaling.empty())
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
  const Shape input = model.input().shape;
  if (input.height == input.width && (!is_foreign(source) || input.is_picture())) source.size = input.width;
  for (const int layer : model.output_layers()) {
    if (const std::string& tensor = model.layers[layer].source_tensor; is_foreign(source) && !tensor.empty())
      source.outputs.push_back(tensor);
  }
  Network network = load_float_network(source);
  network.resize = model.resize;
  network.class_names = model.class_names;
  network.intake.bgr = model.intake.bgr;
  if (network.input().shape == input) network.intake.picture_scaling = model.intake.picture_scaling;
  if (is_foreign(source) && network.size() == model.size()) network.heads = model.heads;
  return network;
}

}  // namespace goldvec
