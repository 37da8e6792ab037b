#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/graph/builder.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/import/darknet/load.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "inputs.hpp"

namespace goldvec::python {
namespace {

/// One number for both axes, or rows and columns.
using Sides = std::variant<int, std::array<int, 2>>;
/// One number for all four, or top, bottom, left and right.
using Borders = std::variant<int, std::array<int, 4>>;
/// A number of features, or rows, columns and channels.
using GivenShape = std::variant<int, std::array<int, 3>>;
using Source = std::optional<std::string>;

template <size_t kCount>
int part(const std::variant<int, std::array<int, kCount>>& value, int index) {
  return value.index() == 0 ? std::get<0>(value) : std::get<1>(value).at(index);
}

Shape to_shape(const GivenShape& shape) {
  return shape.index() == 0 ? Shape{1, 1, part(shape, 0)} : Shape{part(shape, 0), part(shape, 1), part(shape, 2)};
}

std::string add_input(NetworkHandle& self, const GivenShape& shape, const std::string& name) {
  Network& network = self.edit();
  require(safe_case_name(name) == name && !network.input_index(name),
          "an input needs a new name, of letters, digits and '_'");
  FloatLayer input;
  static_cast<Node&>(input) = input_node(name, to_shape(shape));
  append_input(network, std::move(input));
  return name;
}

Window window_of(const Sides& size, const Sides& stride, const Borders& padding) {
  const auto axis = [&](int i) {
    return WindowAxis{part(size, i), part(stride, i), part(padding, 2 * i), part(padding, 2 * i + 1)};
  };
  return {axis(0), axis(1)};
}

int index_of(const Network& network, const Source& name) {
  if (!name) return network.size() - 1;
  const auto found = std::find_if(network.layers.begin(), network.layers.end(),
                                  [&](const FloatLayer& layer) { return layer.name == *name; });
  require(found != network.layers.end(), "there is no layer '{}'", printable(*name));
  return static_cast<int>(found - network.layers.begin());
}

std::string append(NetworkHandle& self, const Operator& op, const std::vector<Source>& inputs,
                   const Window& window = {}, FloatLayer layer = {}) {
  require(!inputs.empty(), "a layer needs an input");
  Network& network = self.edit();
  layer.op = &op;
  layer.window = window;
  for (const Source& input : inputs) layer.inputs.push_back(index_of(network, input));
  return network.layers[append_layer(network, std::move(layer))].name;
}

FloatLayer activated(std::string_view activation, double leaky_slope) {
  FloatLayer layer;
  layer.activation = parse_name<Activation>(activation);
  layer.leaky_slope = leaky_slope;
  return layer;
}

std::string append_conv(NetworkHandle& self, const Dense<float>& weights, const std::optional<Dense<float>>& bias,
                        std::string_view activation, const Sides& stride, const Borders& padding, int groups,
                        double leaky_slope, const Source& input) {
  require(weights.ndim() == 4 && weights.size() > 0 && weights.size() <= kMaxElements,
          "weights are indexed filter, row, column and channel, and number 1 to {}", kMaxElements);
  FloatLayer layer = activated(activation, leaky_slope);
  const auto side = [&](int axis) { return static_cast<size_t>(weights.shape(axis)); };
  layer.weights.resize({side(0), side(1), side(2), side(3)});
  std::copy_n(weights.data(), weights.size(), layer.weights.data());
  layer.bias = bias ? std::vector(bias->data(), bias->data() + bias->size()) : std::vector<float>(side(0));
  layer.shape.channels = static_cast<int>(side(0));
  layer.groups = groups;
  return append(self, ops::conv, {input},
                window_of(std::array{static_cast<int>(side(1)), static_cast<int>(side(2))}, stride, padding),
                std::move(layer));
}

Shape source_shape(const NetworkHandle& self, const Source& input) {
  return self.shared->layers[index_of(*self.shared, input)].shape;
}

void define_building(py::class_<NetworkHandle>& type) {
  const auto input = "input"_a = py::none();
  type.def(py::init([](const GivenShape& shape, const std::string& name, std::string_view resize,
                       const std::vector<std::string>& class_names) {
             Network network = start_network(to_shape(shape));
             for (const std::string& each : class_names)
               require(!each.empty() && each.find_first_of(std::string_view("\n\0", 2)) == std::string::npos,
                       "a class name is one line of text");
             network.name = printable(name);
             network.weights_source = "arrays";
             network.resize = parse_name<Resize>(resize);
             network.class_names = class_names;
             return NetworkHandle{std::make_shared<Network>(std::move(network))};
           }),
           "shape"_a, py::kw_only(), "name"_a = "network", "resize"_a = "letterbox",
           "class_names"_a = std::vector<std::string>{},
           "Starts a network whose input has `shape`: rows, columns and channels, or a number of features.\n\n"
           "Each method that adds a layer returns its name, and reads the last layer unless `input` names another.")
      .def("add_input", add_input, "shape"_a, "name"_a,
           "Adds a further input, before any layer. The first is named `input`.")
      .def("conv", append_conv, "weights"_a, "bias"_a = py::none(), "activation"_a = "linear", py::kw_only(),
           "stride"_a = 1, "padding"_a = 0, "groups"_a = 1, "leaky_slope"_a = 0.1, input,
           "Weights are indexed filter, row, column, channel: `w.transpose(0, 2, 3, 1)` of PyTorch's.")
      .def(
          "dense",
          [](NetworkHandle& self, Dense<float> weights, const std::optional<Dense<float>>& bias,
             std::string_view activation, double leaky_slope, const Source& source) {
            const Shape shape = source_shape(self, source);
            require(weights.ndim() == 2 && static_cast<size_t>(weights.shape(1)) == shape.size(),
                    "dense weights are indexed output, input, and this layer has {} inputs", shape.size());
            return append_conv(self,
                               weights.reshape(Dimensions{weights.shape(0), shape.height, shape.width, shape.channels}),
                               bias, activation, 1, 0, 1, leaky_slope, source);
          },
          "weights"_a, "bias"_a = py::none(), "activation"_a = "linear", py::kw_only(), "leaky_slope"_a = 0.1, input,
          "Weights are indexed output, input. The input is flattened by row, column and channel.")
      .def(
          "maxpool",
          [](NetworkHandle& self, const Sides& size, const std::optional<Sides>& stride, const Borders& padding,
             const Source& source) {
            return append(self, ops::maxpool, {source}, window_of(size, stride.value_or(size), padding));
          },
          "size"_a, py::kw_only(), "stride"_a = py::none(), "padding"_a = 0, input,
          "The stride is the size, unless given.")
      .def(
          "avgpool",
          [](NetworkHandle& self, const Source& source) {
            const Shape shape = source_shape(self, source);
            return append(self, ops::avgpool, {source}, window_of(std::array{shape.height, shape.width}, 1, 0));
          },
          py::kw_only(), input, "Each channel's mean over all pixels.")
      .def(
          "add",
          [](NetworkHandle& self, const std::string& first, const std::string& second, std::string_view activation,
             double leaky_slope) {
            return append(self, ops::add, {first, second}, {}, activated(activation, leaky_slope));
          },
          "first"_a, "second"_a, "activation"_a = "linear", py::kw_only(), "leaky_slope"_a = 0.1,
          "The sum of two layers.")
      .def(
          "concat",
          [](NetworkHandle& self, const std::vector<std::string>& inputs) {
            return append(self, ops::route, {inputs.begin(), inputs.end()});
          },
          "inputs"_a, "Joins layers by channel.")
      .def(
          "upsample",
          [](NetworkHandle& self, int stride, const Source& source) {
            return append(self, ops::upsample, {source}, window_of(1, stride, 0));
          },
          "stride"_a = 2, py::kw_only(), input, "Repeats each pixel.")
      .def(
          "reorg",
          [](NetworkHandle& self, int stride, const Source& source) {
            return append(self, ops::reorg, {source}, window_of(1, stride, 0));
          },
          "stride"_a = 2, py::kw_only(), input, "Darknet's reorg.")
      .def(
          "box_head",
          [](NetworkHandle& self, const std::vector<std::array<double, 2>>& anchors, int classes,
             std::string_view class_score, double scale_x_y, const Source& source) {
            Head head{index_of(*self.shared, source), HeadKind::boxes, parse_name<ClassScore>(class_score), classes, {},
                      to_head_units(scale_x_y)};
            for (const auto& [width, height] : anchors)
              head.anchors.insert(head.anchors.end(), {to_head_units(width), to_head_units(height)});
            append_head(self.edit(), head);
          },
          "anchors"_a, "classes"_a, py::kw_only(), "class_score"_a = "sigmoid", "scale_x_y"_a = 1.0, input,
          "Decodes a layer as YOLO boxes. Anchors are widths and heights in network pixels.")
      .def(
          "class_head",
          [](NetworkHandle& self, const Source& source) {
            append_head(self.edit(), {index_of(*self.shared, source),
                                      HeadKind::classes,
                                      ClassScore::softmax,
                                      static_cast<int>(source_shape(self, source).size()),
                                      {}});
          },
          py::kw_only(), input, "Decodes a layer as the logits of classes.");
}

}  // namespace

void define_network(py::module_& module) {
  py::class_<NetworkHandle> type(module, "Network",
                                 "A trained float network: loaded with `Network.darknet`, or built layer by layer.");
  define_building(type);
  type.def_static(
          "darknet",
          [](const fs::path& network, const std::optional<fs::path>& weights, std::optional<uint64_t> random_weights,
             const std::optional<fs::path>& names, std::optional<int> size, std::string_view resize,
             std::string_view batch_norm) {
            const darknet::Source source{network.string(),
                                         weights.value_or(""),
                                         random_weights,
                                         names.value_or(""),
                                         size,
                                         parse_name<Resize>(resize),
                                         parse_name<darknet::BatchNorm>(batch_norm)};
            const auto loaded = std::make_shared<Network>();
            run_released([&] { loaded->source_files = files_read_by([&] { *loaded = darknet::load(source); }); });
            return NetworkHandle{loaded};
          },
          "network"_a, "weights"_a = py::none(), py::kw_only(), "random_weights"_a = py::none(), "names"_a = py::none(),
          "size"_a = py::none(), "resize"_a = "letterbox", "batch_norm"_a = "training",
          "Loads a .cfg file, `yolov2` or `yolov2-tiny`. Weights and names default to the files beside the cfg.")
      .def(
          "run",
          [](const NetworkHandle& self, const py::object& input, const Meaning& input_as) {
            const auto network = self.snapshot();
            const HeldSamples held(input, input_specs(*network, parse_meaning(input_as)));
            require(held.samples.size() == 1, "expected one input, not {}", held.samples.size());
            std::vector<FloatTensor> tensors;
            run_released([&] { run_float(*network, held.samples.fitted(0, *network), tensors); });
            Arrays arrays;
            for (int i = 0; i < network->size(); ++i)
              arrays[to_text(network->layers[i].name)] = to_array(std::move(tensors[i]));
            return arrays;
          },
          "input"_a, py::kw_only(), "input_as"_a = py::none(),
          "Every layer's float output, for a picture, its file or real values.")
      .def(
          "detect",
          [](const NetworkHandle& self, const py::object& source, double threshold, double nms, int top) {
            const auto network = self.snapshot();
            require(!network->heads.empty(), "{} has no head to decode", network->name);
            Picture picture(source);
            return released([&] {
              std::vector<FloatTensor> tensors;
              run_float(*network, list_of(fit_image(picture.pixels(), *network)), tensors);
              return with_names(*network,
                                decode_float(*network, tensors, picture.pixels().shape, {threshold, nms, top}));
            });
          },
          "picture"_a, py::kw_only(), "threshold"_a = DecodeOptions{}.threshold, "nms"_a = DecodeOptions{}.overlap,
          "top"_a = DecodeOptions{}.top, "As `Model.detect`, in float.")
      .def("__repr__", [](const NetworkHandle& self) {
        return to_text(fmt::format("<Network {}: {}>", self.shared->name,
                                   counted(self.shared->size() - self.shared->input_count(), "layer")));
      });
}

}  // namespace goldvec::python
