#include "goldvec/golden/generate/make_model.hpp"

#include "goldvec/sim/quantize/quantize.hpp"
#include "goldvec/vectors/inputs/inputs.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

Loaded make_model(const Recipe& recipe, const fs::path& output) {
  const NetworkSource& source = recipe.source;
  const auto calibration = [&](Shape shape, AxisOrder order) {
    Samples samples = read_inputs(recipe.calibration, {shape, order});
    require_distinct({&output, 1}, samples.sources);
    return samples;
  };
  require_distinct({&output, 1}, std::vector<fs::path>{source.network, source.weights_path(), source.names_path()});
  require_distinct({&output, 1}, recipe.calibration);
  Loaded loaded =
      load_network(source, recipe.has_arithmetic ? std::optional(recipe.arithmetic) : std::nullopt, calibration);
  if (const std::optional<Network>& network = loaded.network) {
    loaded.model = quantize(*network, calibration(network->input().shape, network->intake.order), recipe);
    if (recipe.calibration.empty() && !network->has_random_weights())
      loaded.notes.emplace_back(
          "The ranges come from generated pictures. For accuracy, give real inputs with --calibrate.");
  } else {
    require(recipe.weight_bits.empty() && (recipe.arithmetic.fix_points || !recipe.arithmetic.leaky_slope),
            "{}: this is already quantized, so it keeps its weights and slopes", source.network);
  }
  save_model(output, *loaded.model);
  return loaded;
}

}  // namespace goldvec
