#include "goldvec/golden/check/cosim.hpp"

#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {

Report cosimulate(const VectorFile& vectors, const Target& target, const CosimOptions& options) {
  vectors.require_cases();
  const Model& model = vectors.model();
  Report report{std::string(target.name), model.name, model.has_random_weights(), std::ssize(vectors.cases()), {}};
  std::vector<DeviceLayer> devices;
  for (int i = 1; i < model.size(); ++i) {
    if (!options.layer.empty() && i != model.find_layer(options.layer)) continue;
    LayerResult& result = report.layers.emplace_back();
    result.layer = i;
    result.name = model.layers[i].name;
    result.op = model.layers[i].op->name;
    devices.push_back(target.prepare(model, model.layers[i]));
    result.ran_on = devices.back() ? target.name : kHost;
  }
  for (size_t index = 0; index < vectors.cases().size(); ++index) {
    const Case golden = vectors.read_case(index);
    parallel_for(devices.size(), [&](size_t i) {
      LayerResult& result = report.layers[i];
      const Layer& layer = model.layers[result.layer];
      const Tensor& expected = golden.tensors[result.layer];
      Tensor actual = ~expected;
      if (devices[i]) {
        devices[i](inputs_of(layer, golden.tensors), actual);
      } else {
        actual = reference::run_layer(model, result.layer, inputs_of(layer, golden.tensors));
      }
      result.elements += std::ssize(actual);
      for_each_position(layer.shape, [&](Position at) {
        const size_t k = layer.shape.index(at);
        if (actual.flat(k) != expected.flat(k) && result.mismatches++ == 0) result.first = {golden.name, at, expected.flat(k), actual.flat(k)};
      });
    });
  }
  return report;
}

}  // namespace goldvec
