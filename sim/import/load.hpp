#pragma once

#include "goldvec/sim/image/samples.hpp"
#include "goldvec/sim/import/darknet/load.hpp"
#include "goldvec/sim/quantize/options.hpp"

namespace goldvec {

/// How the outputs of an imported detector are decoded: as YOLOv2's region layer, by a BoxRule, or not at all.
enum class BoxStyle { region, yolo, yolov5, yolov8, yolox, none };
constexpr auto names(BoxStyle) { return name_list("region", "yolo", "yolov5", "yolov8", "yolox", "none"); }

/// A network file of any kind, and what it does not say itself.
struct NetworkSource : darknet::Source {
  /// ONNX and TFLite: the tensors at which to stop, in place of the file's outputs.
  std::vector<std::string> outputs{};
  /// Width and height pairs: in cells for `region`, and in pixels otherwise, smallest first.
  std::vector<double> anchors{};
  std::optional<BoxStyle> box_style{};  ///< what the file's own tail shows, unless given

  /// The network takes (shade * range - mean) / deviation for a shade in 0..1. Lists have one value, or one a channel.
  std::optional<double> pixel_range{};
  std::vector<double> mean{};
  std::vector<double> deviation{};
  bool bgr = false;
};

/// Gives calibration inputs, once what they must fit is known.
using Calibration = std::function<Samples(InputSpecs)>;

struct Loaded {
  std::optional<Network> network;  ///< of a float file
  std::optional<Model> model;      ///< of one that is already quantized
  std::vector<std::string> notes{};

  NetworkInfo& info() { return model ? static_cast<NetworkInfo&>(*model) : *network; }
  Shape input_shape(int input) const { return model ? model->layers[input].shape : network->layers[input].shape; }
};

/// A quantized file keeps its integers and its runtime's rules, unless `arithmetic` replaces its output stages.
/// `calibration` then serves only for an input or output that it leaves in float.
Loaded load_network(const NetworkSource& source, const std::optional<Arithmetic>& arithmetic = {},
                    const Calibration& calibration = {});

/// By its extension: a cfg, ONNX or TFLite file, or one that has to be exported as such first. HDF5 does not count.
bool is_network_file(const fs::path& path);

/// Rejects a quantized file.
Network load_float_network(const NetworkSource& source);

/// The float network that a model was made from, with its size, heads and preparation of pictures.
Network load_like(const Model& model, NetworkSource source);

}  // namespace goldvec
