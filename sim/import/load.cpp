#include "goldvec/sim/import/load.hpp"

#include "goldvec/sim/import/foreign_file.hpp"
#include "goldvec/sim/import/pictures.hpp"
#include "goldvec/sim/support/input_guard.hpp"

namespace goldvec {
namespace {

/// A framework's own file, and the line that exports it.
struct Unexported {
  std::string_view extensions;
  std::string_view kind;
  std::string_view remedy;
};

constexpr std::array kUnexported{
    Unexported{"pt pth ckpt", "a PyTorch file",
               "`yolo export model=FILE.pt format=onnx` for an Ultralytics model, and else `torch.onnx.export(model, "
               "example, \"model.onnx\")`"},
    Unexported{"safetensors", "a file of weights alone", "`torch.onnx.export(model, example, \"model.onnx\")`"},
    Unexported{"keras h5 hdf5", "a Keras file, unless goldvec has already made it",
               "`keras.models.load_model(FILE).export(\"model.onnx\", format=\"onnx\")`"},
    Unexported{"pb", "a TensorFlow file", "`python -m tf2onnx.convert --saved-model FOLDER --output model.onnx`"},
};

const Unexported* unexported_kind(const fs::path& path) {
  const auto* found = std::ranges::find_if(kUnexported, [&](const Unexported& row) {
    return std::ranges::count(split(row.extensions, " "), extension_of(path)) > 0;
  });
  return found == kUnexported.end() ? nullptr : found;
}

bool is_foreign(const NetworkSource& source) {
  return extension_of(source.network) == "onnx" || extension_of(source.network) == "tflite";
}

Loaded load_any(const NetworkSource& source, const std::optional<Arithmetic>& arithmetic,
                const Calibration& calibration) {
  if (const Unexported* row = unexported_kind(source.network)) {
    size_of_file(source.network);
    reject("{}: this is {}; export it with {}", source.network, row->kind, row->remedy);
  }
  if (!is_foreign(source)) {
    require(source.outputs.empty() && source.anchors.empty() && !source.box_style,
            "{}: a cfg names its own outputs and anchors", source.network);
    Network network = darknet::load(source);
    importing::prepare_pictures(source, std::array{network.only_input().shape}, network);
    return {std::move(network), {}};
  }
  size_of_file(source.network);
  Loaded loaded = located(source.network, [&] { return importing::import_file(source, arithmetic, calibration); });
  NetworkInfo& info = loaded.info();
  if (std::vector<std::string> names = darknet::read_names(source, info); !names.empty())
    info.class_names = std::move(names);
  if (info.resize == Resize::yolox && info.intakes[0].bgr && !source.bgr)
    loaded.notes.emplace_back(
        "Pictures will enter as BGR in 0..255, as YOLOX takes them. For an older YOLOX, give --mean and --std.");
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

bool is_network_file(const fs::path& path) {
  const std::string extension = extension_of(path);
  if (extension == "h5" || extension == "hdf5") return false;
  return extension == "cfg" || extension == "onnx" || extension == "tflite" || unexported_kind(path) != nullptr;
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
  // The model's own heads are taken over.
  if (is_foreign(source)) source.box_style = BoxStyle::none;
  Network network = load_float_network(source);
  network.resize = model.resize;
  network.class_names = model.class_names;
  for (int i = 0; i < std::min(network.input_count(), model.input_count()); ++i) {
    network.intakes[i].bgr = model.intakes[i].bgr;
    if (network.layers[i].shape == model.layers[i].shape)
      network.intakes[i].picture_scaling = model.intakes[i].picture_scaling;
  }
  if (!is_foreign(source)) return network;
  // The model may have lookups of its own, but its other layers keep their names.
  NetworkInfo ends = model;
  std::vector<int> numbers(model.size());
  for (const int layer : model.outputs) {
    const std::optional<int> own = network.layer_index(model.layers[layer].name);
    if (!own || network.layers[*own].shape != model.layers[layer].shape) return network;
    numbers[layer] = *own;
  }
  ends.renumber_ends(numbers);
  network.heads = ends.heads;
  return network;
}

}  // namespace goldvec
