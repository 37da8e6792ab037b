#include "goldvec/golden/generate/make_model.hpp"

#include "goldvec/sim/quantize/quantize.hpp"
#include "goldvec/vectors/inputs/inputs.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

Loaded make_model(const Recipe& recipe, const fs::path& output) {
  const NetworkSource& source = recipe.source;
  const auto calibration = [&](InputSpec spec) {
    spec.stated = recipe.input_as;
    Samples samples = read_inputs(recipe.calibration, spec);
    require_distinct({&output, 1}, samples.sources);
    return samples;
  };
  require_distinct({&output, 1}, std::vector<fs::path>{source.network, source.weights_path(), source.names_path()});
  require_distinct({&output, 1}, recipe.calibration);
  Loaded loaded =
      load_network(source, recipe.has_arithmetic ? std::optional(recipe.arithmetic) : std::nullopt, calibration);
  if (const std::optional<Network>& network = loaded.network) {
    const Samples samples = calibration(InputSpec::of(*network));
    require_output_for(output, FileContents::model);
    loaded.model = quantize(*network, samples, recipe, &loaded.notes);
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
