#include "goldvec/sim/import/darknet/layers.hpp"

#include "goldvec/sim/import/darknet/cfg.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::darknet {
namespace {

/// Turns sections into layers. Heads take a number in Darknet but are no layers here, so it keeps both numberings.
class Builder {
 public:
  Builder(Shape input, size_t section_count) : digits_(std::max<size_t>(3, std::to_string(section_count).size())) {
    result_ = {start_network(input), {false}};
  }

  void add(Section& section) {
    static const std::map<std::string_view, void (Builder::*)(Section&)> readers{
        {"convolutional", &Builder::convolution},
        {"conv", &Builder::convolution},
        {"connected", &Builder::connected},
        {"conn", &Builder::connected},
        {"scale_channels", &Builder::multiply},
        {"sam", &Builder::multiply},
        {"maxpool", &Builder::maxpool},
        {"max", &Builder::maxpool},
        {"avgpool", &Builder::avgpool},
        {"avg", &Builder::avgpool},
        {"route", &Builder::route},
        {"dropout", &Builder::dropout},
        {"reorg", &Builder::reorg},
        {"upsample", &Builder::upsample},
        {"shortcut", &Builder::shortcut},
        {"softmax", &Builder::softmax},
        {"soft", &Builder::softmax},
        {"region", &Builder::region},
        {"yolo", &Builder::yolo}};
    if (section.type() == "cost") return layer_of_number_.push_back(kNoLayer);
    const auto reader = readers.find(section.type());
    require(reader != readers.end(), "this section is not implemented");
    (this->*reader->second)(section);
    section.require_all_read();
  }

  Blueprint finish() { return std::move(result_); }

 private:
  static constexpr int kNoLayer = -1;

  /// The layer that a cfg means by `reference`, which is relative if negative.
  int resolve(int reference) const {
    const int64_t number = reference < 0 ? std::ssize(layer_of_number_) + reference : reference;
    require(number >= 0 && number < std::ssize(layer_of_number_), "layer {} does not exist before this one", reference);
    require(layer_of_number_[number] != kNoLayer, "reading the output of a head (layer {}) is not implemented", number);
    return layer_of_number_[number];
  }

  int previous() const { return layer_of_number_.empty() ? 0 : resolve(-1); }
  Shape previous_shape() const { return result_.network.layers[previous()].shape; }

  /// Adds a layer with the number of the current section, and returns its index.
  int append(const Operator& op, FloatLayer layer, std::string_view label = {}, bool batch_normalized = false) {
    layer.op = &op;
    layer.name = fmt::format("{:0{}}_{}", layer_of_number_.size(), digits_, label.empty() ? op.name : label);
    if (layer.inputs.empty()) layer.inputs = {previous()};
    result_.batch_normalized.push_back(batch_normalized);
    return append_layer(result_.network, std::move(layer));
  }

  /// Adds the layer that gives the current section's output.
  void push(const Operator& op, FloatLayer layer, std::string_view label = {}, bool batch_normalized = false) {
    layer_of_number_.push_back(append(op, std::move(layer), label, batch_normalized));
  }

  void push(Head head) {
    head.layer = previous();
    append_head(result_.network, std::move(head));
    layer_of_number_.push_back(kNoLayer);
  }

  static Window window(Section& section, WindowAxis axis) {
    Window result{axis, axis};
    result.y.stride = section.number("stride_y", axis.stride);
    result.x.stride = section.number("stride_x", axis.stride);
    return result;
  }

  void convolution(Section& section) {
    FloatLayer layer;
    layer.shape.channels = section.number("filters", 1);
    layer.groups = section.number("groups", 1);
    layer.activation = section.read("activation", Activation::logistic, parse_name<Activation>);
    const int size = section.number("size", 1);
    const int stated_padding = section.number("padding", 0);
    const int padding = section.number("pad", 0) != 0 ? size / 2 : stated_padding;
    layer.window = window(section, {size, section.number("stride", 1), padding, padding});
    push(ops::conv, layer, {}, section.number("batch_normalize", 0) != 0);
  }

  void connected(Section& section) {
    FloatLayer layer;
    layer.shape.channels = section.number("output", 1);
    layer.activation = section.read("activation", Activation::logistic, parse_name<Activation>);
    layer.window = {{.size = previous_shape().height}, {.size = previous_shape().width}};
    push(ops::conv, layer, kConnected, section.number("batch_normalize", 0) != 0);
  }

  void maxpool(Section& section) {
    FloatLayer layer;
    const int stride = section.number("stride", 1);
    const int size = section.number("size", stride);
    const int padding = section.number("padding", std::max(size, 1) - 1);
    layer.window = window(section, {size, stride, padding / 2, padding - padding / 2});
    push(ops::maxpool, layer);
  }

  void avgpool(Section&) {
    FloatLayer layer;
    layer.window = {{.size = previous_shape().height}, {.size = previous_shape().width}};
    push(ops::avgpool, layer);
  }

  void route(Section& section) {
    FloatLayer layer;
    for (const int reference : section.list<int>("layers")) layer.inputs.push_back(resolve(reference));
    require(!layer.inputs.empty(), "layers= is missing");
    layer.groups = section.number("groups", 1);
    layer.group = section.number("group_id", 0);
    push(ops::route, layer);
  }

  void dropout(Section&) { push(ops::route, {}, "dropout"); }

  void strided(const Operator& op, int stride) {
    FloatLayer layer;
    layer.window = {{.stride = stride}, {.stride = stride}};
    push(op, layer);
  }

  void reorg(Section& section) { strided(ops::reorg, section.number("stride", 1)); }
  void upsample(Section& section) { strided(ops::upsample, section.number("stride", 2)); }

  int named_source(Section& section) const {
    const std::vector<int> from = section.list<int>("from");
    require(from.size() == 1, "from= must name exactly one layer");
    return resolve(from[0]);
  }

  /// As the original Darknet adds a tensor of another shape: every so many cells of it, and the channels that both
  /// have.
  int fitted_to_previous(int source) {
    const Shape from = result_.network.layers[source].shape;
    const Shape to = previous_shape();
    const int stride = from.width / to.width;
    require(stride > 0 && stride == from.height / to.height, "a shortcut from {} cannot be added to {}", from.text(),
            to.text());
    const Shape kept{to.height, to.width, std::min(from.channels, to.channels)};
    FloatLayer layer;
    if (kept != from) {
      layer.inputs = {source};
      layer.shape = kept;
      layer.parameters = Strides{0,
                                 {kept.height, kept.width, kept.channels},
                                 {stride * from.width * from.channels, stride * from.channels, 1}};
      source = append(ops::strided, layer, "slice");
    }
    if (kept == to) return source;
    layer.inputs = {source};
    layer.parameters = ChannelPadding{0, to.channels - kept.channels};
    return append(ops::pad, layer);
  }

  void shortcut(Section& section) {
    FloatLayer layer;
    layer.inputs = {previous(), fitted_to_previous(named_source(section))};
    layer.activation = section.read("activation", Activation::linear, parse_name<Activation>);
    push(ops::add, layer);
  }

  /// The layer before holds a factor for each channel, each pixel or each element.
  void multiply(Section& section) {
    FloatLayer layer;
    layer.inputs = {named_source(section), previous()};
    const Shape factors = previous_shape();
    const bool goes_by_pixel = section.number("scale_wh", 0) != 0;
    require(section.type() == "sam" || (goes_by_pixel ? factors.channels == 1 : factors.pixels() == 1),
            "the layer before must have one {}, but is {}", goes_by_pixel ? "channel" : "pixel", factors.text());
    layer.activation = section.read("activation", Activation::linear, parse_name<Activation>);
    push(ops::mul, layer);
  }

  void softmax(Section&) {
    Head head;
    head.kind = HeadKind::classes;
    head.classes = static_cast<int>(previous_shape().size());
    push(head);
  }

  /// A box head with the anchors that `mask` picks (all, if it is empty), converted to network pixels.
  static Head box_head(Section& section, std::vector<int> mask, double pixels_x, double pixels_y) {
    Head head;
    head.classes = section.number("classes", 20);
    const int count = section.number("num", 1);
    const std::vector<double> anchors = section.list<double>("anchors");
    require(count > 0 && std::ssize(anchors) == 2 * int64_t{count},
            "num={} needs as many pairs of anchors, not {} values", count, anchors.size());
    for (int i = mask.empty() ? 0 : count; i < count; ++i) mask.push_back(i);
    for (const int anchor : mask) {
      require(anchor >= 0 && anchor < count, "mask {} is not among {} anchors", anchor, count);
      head.anchors.push_back(to_head_units(anchors[size_t{2} * anchor] * pixels_x));
      head.anchors.push_back(to_head_units(anchors[size_t{2} * anchor + 1] * pixels_y));
    }
    return head;
  }

  void region(Section& section) {
    const Shape input = result_.network.only_input().shape;
    const Shape grid = previous_shape();
    Head head = box_head(section, {}, 1.0 * input.width / grid.width, 1.0 * input.height / grid.height);
    head.class_score = section.number("softmax", 0) != 0 ? ClassScore::softmax : ClassScore::identity;
    push(head);
  }

  void yolo(Section& section) {
    Head head = box_head(section, section.list<int>("mask"), 1, 1);
    head.class_score = ClassScore::sigmoid;
    head.follows_sigmoid = section.number("new_coords", 0) != 0;
    if (head.follows_sigmoid) head.box_rule = BoxRule::yolov5;
    head.centre_scale = to_head_units(section.number("scale_x_y", 1.0));
    const std::array exponents{0.0, 0.6, section.number("beta_nms", 0.6)};
    const size_t kind = section.read("nms_kind", size_t{0}, [](std::string_view text) {
      return choose(name_list("default", "greedynms", "diounms"), text);
    });
    head.distance_exponent = to_head_units(exponents.at(kind));
    push(head);
  }

  Blueprint result_;
  std::vector<int> layer_of_number_;
  size_t digits_;
};

}  // namespace

Blueprint read_layers(std::string_view cfg, std::optional<int> size) {
  std::vector<Section> sections = parse_cfg(cfg);
  require(!sections.empty() && (sections[0].type() == "net" || sections[0].type() == "network"),
          "a cfg must start with [net]");
  // All of [net] but the input's shape is about training.
  Section& net = sections[0];
  Builder builder = located(net.place(), [&] {
    return Builder(
        {size.value_or(net.number("height", 0)), size.value_or(net.number("width", 0)), net.number("channels", 0)},
        sections.size());
  });
  for (Section& section : std::span(sections).subspan(1)) located(section.place(), [&] { builder.add(section); });
  Blueprint blueprint = builder.finish();
  require(blueprint.network.size() > 1, "the cfg has no layers");
  return blueprint;
}

}  // namespace goldvec::darknet
