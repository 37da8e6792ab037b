// Resizes by blending the four cells around each output.

#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {
namespace {

/// One of an output's four cells, and the places of its row and its column in the layer's lists.
struct Corner {
  Position cell;
  size_t row;
  size_t column;
};

/// Above left, above right, below left, below right.
std::array<Corner, 4> corners_of(const Node& node, const std::vector<int32_t>& cells, Position at) {
  std::array<Corner, 4> corners{};
  for (size_t i = 0; i < corners.size(); ++i) {
    const size_t row = size_t{2} * at.y + i / 2;
    const size_t column = size_t{2} * (node.shape.height + at.x) + i % 2;
    corners[i] = {{cells[row], cells[column], at.channel}, row, column};
  }
  return corners;
}

Shape blended_shape(const Node& node, Shapes inputs) {
  const Shape shape{node.shape.height, node.shape.width, inputs[0].channels};
  validate(shape);
  const auto* real = node.find<RealBlends>();
  const std::vector<int32_t>& cells = real != nullptr ? real->cells : node.get<Blends>().cells;
  const size_t weights = real != nullptr ? real->shares.size() : node.get<Blends>().weights.size();
  require(std::ssize(cells) == 2 * (shape.height + shape.width) && weights == cells.size(),
          "it needs two cells and two weights for each row and each column");
  for (int i = 0; i < std::ssize(cells); ++i) {
    require(cells[i] >= 0 && cells[i] < (i < 2 * shape.height ? inputs[0].height : inputs[0].width),
            "it blends a cell outside its input");
  }
  return shape;
}

void bilinear_in_float(const FloatLayer& layer, FloatInputs inputs, FloatTensor& output) {
  const auto& blends = layer.get<RealBlends>();
  const int channels = layer.shape.channels;
  std::fill_n(output.data(), output.size(), 0.0F);
  for_each_position({layer.shape.height, layer.shape.width, 1}, [&](Position at) {
    float* sums = &output(at.y, at.x, 0);
    for (const auto& [cell, row, column] : corners_of(layer, blends.cells, at)) {
      const auto share = static_cast<float>(blends.shares[row] * blends.shares[column]);
      const float* values = &(*inputs[0])(cell.y, cell.x, 0);
      for (int c = 0; c < channels; ++c) sums[c] += share * values[c];
    }
  });
}

int64_t bilinear_element(const Layer& layer, Operands operands, Position at) {
  const auto& blends = layer.get<Blends>();
  int64_t sum = 0;
  for (const auto& [cell, row, column] : corners_of(layer, blends.cells, at))
    sum += int64_t{blends.weights[row]} * blends.weights[column] * operands[0].centred(cell);
  return sum;
}

/// A cell that two corners share is one term.
std::vector<Term> bilinear_terms(const Layer& layer, Shapes, Position at) {
  const auto& blends = layer.get<Blends>();
  std::vector<Term> terms;
  for (const Corner& corner : corners_of(layer, blends.cells, at)) {
    const int64_t weight = int64_t{blends.weights[corner.row]} * blends.weights[corner.column];
    const auto same = std::ranges::find(terms, corner.cell, &Term::at);
    (same != terms.end() ? *same : terms.emplace_back(Term{0, corner.cell, 0})).weight += weight;
  }
  return terms;
}

void check_bilinear(const Layer& layer, Shapes, Formats) {
  const auto is_share = [](int32_t weight) { return weight >= 0 && weight <= 1 << 16; };
  require(std::ranges::all_of(layer.get<Blends>().weights, is_share), "its weights must lie in 0..65536");
  require(layer.accumulator.is_exact(), "its sums must be exact");
}

std::vector<Bound> bilinear_bounds(const Layer& layer, Shapes, Formats formats) {
  const std::vector<int32_t>& weights = layer.get<Blends>().weights;
  std::array<int64_t, 2> heaviest{};
  for (int i = 0; i < std::ssize(weights); i += 2) {
    int64_t& most = heaviest[i < 2 * layer.shape.height ? 0 : 1];
    most = std::max<int64_t>(most, weights[i] + weights[i + 1]);
  }
  std::vector<Bound> bounds(layer.shape.channels, product_bound(heaviest[0] * heaviest[1], formats[0]));
  return bounds;
}

/// How the float sum rounds decides the ties, which are common when a picture is doubled.
int64_t float_bilinear_element(const Layer& layer, Operands operands, Position at) {
  const auto& blends = layer.get<RealBlends>();
  const std::array<Corner, 4> corners = corners_of(layer, blends.cells, at);
  const auto share = [&](size_t place) { return static_cast<float>(blends.shares[place]); };
  const Quantization& own = layer.quantization;
  float sum = 0;
  if (blends.rule == BlendRule::tflite) {
    for (const auto& [cell, row, column] : {corners[0], corners[2], corners[1], corners[3]})
      sum += static_cast<float>(operands[0].value(cell)) * share(row) * share(column);
    return apply_overflow(round_real(sum + 0.5F, Rounding::toward_zero), Overflow::saturate, own);
  }
  const auto step = static_cast<float>(blends.input_scale[0]);
  for (const auto& [cell, row, column] : corners)
    sum += share(column) * share(row) * (static_cast<float>(operands[0].centred(cell)) * step);
  const int64_t steps = round_real(sum / static_cast<float>(own.scales[0]), Rounding::half_even);
  return apply_overflow(steps + own.zero_point, Overflow::saturate, own);
}

void check_float_bilinear(const Layer& layer, Shapes, Formats formats) {
  const auto& blends = layer.get<RealBlends>();
  require(std::ranges::all_of(blends.shares, [](double share) { return std::abs(share) <= 2; }),
          "its shares must lie in -2..2");
  require(blends.input_scale.size() == 1 && fits_a_float(blends.input_scale[0]) &&
              fits_a_float(layer.quantization.scales[0]) && std::max(formats[0].bits, layer.quantization.bits) <= 16,
          "bilinear_float32 takes up to 16 bits, and needs one constant and scales that fit a float");
}

}  // namespace

const Operator ops::bilinear{
    .name = "bilinear",
    .kind = Operator::Kind::sums,
    .parameters = list_parameters<Blends>,
    .output_shape = blended_shape,
    .run_float = bilinear_in_float,
    .element = bilinear_element,
    .check = check_bilinear,
    .bounds = bilinear_bounds,
    .terms = bilinear_terms,
};

const Operator ops::bilinear_float32{
    .name = "bilinear_float32",
    .kind = Operator::Kind::own_rule,
    .parameters = list_parameters<RealBlends>,
    .output_shape = blended_shape,
    .element = float_bilinear_element,
    .check = check_float_bilinear,
};

}  // namespace goldvec
