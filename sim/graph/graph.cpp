#include "goldvec/sim/graph/graph.hpp"
#include "goldvec/sim/graph/operator.hpp"

namespace goldvec {

const Operator ops::input{
    .name = "input",
    .kind = Operator::Kind::input,
    .input_count = 0,
    .output_shape = [](const Node& node, Shapes) { return node.shape; },
};

bool is_same_name(std::string_view text, std::string_view name) {
  return text.size() == name.size() && lower(text) == lower(name);
}

bool is_number_of(std::string_view text, std::string_view name) {
  const auto without_zeros = [](std::string_view digits) {
    return digits.substr(std::min(digits.find_first_not_of('0'), digits.size() - 1));
  };
  const bool is_number = !text.empty() && text.find_first_not_of("0123456789") == std::string_view::npos;
  return is_number && without_zeros(name.substr(0, name.find('_', 1))) == without_zeros(text);
}

void validate(Shape shape) {
  require(std::min({shape.height, shape.width, shape.channels}) > 0, "the shape {} is empty", shape.text());
  require(std::max({shape.height, shape.width, shape.channels}) <= kMaxSide &&
              int64_t{shape.height} * shape.width * shape.channels <= kMaxElements,
          "the shape {} is over the limit of {} a side and {} elements", shape.text(), kMaxSide, kMaxElements);
}

Fields Intake::fields() {
  const Choice rule{[this] { return name_of(rounding.value()); },
                    [this](std::string_view text) { rounding = parse_name<Rounding>(text); }};
  return {{"bgr", &bgr},
          {"order", Choice::of(order)},
          {"picture_scaling", &picture_scaling},
          {"scaling", &scaling},
          {"rounding", rule, "", left_out_if(!rounding)},
          {"zero_point_first", &zero_point_first},
          {"range", Tuple{&lowest, &highest}},
          {"source_sides", ShortList{&source_sides}, "", left_out_if(source_sides.empty())}};
}

void validate(const Intake& intake, int channels) {
  for (const Scaling* steps : {&intake.picture_scaling, &intake.scaling}) {
    require(steps->size() % (size_t{3} * channels) == 0, "the input's scaling does not fit its {} channels", channels);
    for (size_t i = 0; i < steps->size(); ++i) {
      const auto value = static_cast<float>((*steps)[i]);
      require(std::isfinite(value) && (i / channels % 3 != 2 || value != 0), "the input cannot be scaled by {}", value);
    }
  }
  require(intake.lowest <= 127 && intake.highest >= std::max(0, intake.lowest), "the input's range is empty");
}

Shape infer_shape(const Node& node, std::span<const Shape> inputs) {
  const int wanted = node.op->input_count;
  require(wanted == Operator::kAnyCount ? !inputs.empty() : std::ssize(inputs) == wanted, "{} cannot take {} inputs",
          node.op->name, inputs.size());
  for (const WindowAxis& axis : {node.window.y, node.window.x}) {
    constexpr int kLongest = 4096;
    require(std::min(axis.size, axis.stride) > 0 && std::min(axis.pad_before, axis.pad_after) >= 0 &&
                std::max({axis.size, axis.stride, axis.pad_before, axis.pad_after}) <= kLongest,
            "size and stride must lie in 1..{0}, and padding in 0..{0}", kLongest);
  }
  require(node.groups > 0, "groups must be positive");
  const Shape shape = node.op->output_shape(node, inputs);
  validate(shape);
  return shape;
}

int64_t count_macs(const Node& node, std::span<const Shape> inputs) {
  if (node.op->macs_per_element == nullptr) return 0;
  return static_cast<int64_t>(node.shape.size()) * node.op->macs_per_element(node, inputs);
}

}  // namespace goldvec
