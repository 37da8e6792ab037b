#include "goldvec/hw/compiler/versal/design.hpp"

#include "goldvec/hw/compiler/versal/search.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::versal {

double Design::latency() const {
  double total = 0;
  for (const PlacedLayer& layer : layers) total += layer.latency;
  return total;
}

double Design::interval() const {
  double slowest = 0;
  for (const PlacedLayer& layer : layers) slowest = std::max(slowest, layer.interval);
  return slowest;
}

int Design::tiles() const {
  int total = 0;
  for (const PlacedLayer& layer : layers) total += layer.fabric ? 0 : layer.tiling.tiles();
  return total;
}

int64_t Design::dsps() const {
  int64_t total = 0;
  for (const PlacedLayer& layer : layers) total += layer.fabric ? layer.fabric->dsps : 0;
  return total;
}

int Design::crossings() const {
  int total = 0;
  for (size_t i = 0; i < layers.size(); ++i) total += !layers[i].fabric && (i == 0 || layers[i - 1].fabric) ? 2 : 0;
  return total;
}

std::vector<int> parse_widths(std::string_view text) {
  const bool numeric = text.find_first_not_of("0123456789,- ") == std::string_view::npos;
  std::vector<int> widths;
  for (const std::string_view width : split(numeric ? text : find_row(kWorkloads, text).widths, ",- "))
    widths.push_back(parse_number<int>(width));
  require(widths.size() > 1, "give the input's width and then each layer's, as in 16,64,8");
  return widths;
}

std::vector<int> widths_of(const Model& model) {
  std::vector<int> widths;
  for (int i = 0; i < model.size(); ++i) {
    const Layer& layer = model.layers[i];
    const bool dense = layer.is(ops::conv) && layer.groups == 1 && layer.window == Window{} && layer.inputs[0] == i - 1;
    if (layer.shape.pixels() != 1 || (i > 0 && !dense)) return {};
    widths.push_back(layer.shape.channels);
  }
  return widths;
}

std::vector<int> broken_rules(const Design& design, const PlacedLayer& layer) {
  const aie_ml::Tiling& chosen = layer.tiling;
  const aie_ml::Slice slice = slice_of(layer.whole, chosen);
  const double latency = design.timing.latency_of(layer, false);
  bool small_gain = false;
  bool fewer_are_faster = false;
  for (const aie_ml::Tiling& other :
       legal_tilings(layer.whole, std::array{chosen.mmul}, aie_ml::kArrayColumns, aie_ml::kArrayRows)) {
    const double others = design.timing.latency_of({layer.whole, other}, false);
    small_gain = small_gain || (2 * other.tiles() <= chosen.tiles() && latency > 0.85 * others);
    fewer_are_faster = fewer_are_faster || (other.tiles() < chosen.tiles() && others < latency);
  }
  const std::array broken{chosen.mmul != aie_ml::kMmuls[0] && chosen.mmul != aie_ml::kMmuls[1],
                          slice.inputs > slice.outputs,
                          chosen.rows > chosen.columns,
                          small_gain,
                          fewer_are_faster,
                          layer.band > 0,
                          design.crossings() > 2};
  std::vector<int> rules;
  for (int i = 0; i < std::ssize(broken); ++i) {
    if (broken.at(i)) rules.push_back(i + 1);
  }
  return rules;
}

}  // namespace goldvec::versal
