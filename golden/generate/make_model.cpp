#include "goldvec/golden/generate/make_model.hpp"

#include "goldvec/sim/quantize/quantize.hpp"
#include "goldvec/sim/quantize/widths.hpp"
#include "goldvec/vectors/inputs/inputs.hpp"
#include "goldvec/vectors/manifest/read_model.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

Loaded make_model(const Recipe& recipe, const fs::path& output) {
  const NetworkSource& source = recipe.source;
  if (is_manifest(source.network)) {
    require(!recipe.has_arithmetic && !recipe.sets_widths() && recipe.calibration.empty(),
            "{}: a manifest gives every integer and rule itself; edit it in place of these options", source.network);
    Loaded loaded{{}, read_manifest(source.network)};
    save_model(output, *loaded.model);
    return loaded;
  }
  const auto calibration = [&](InputSpecs specs) {
    for (InputSpec& spec : specs) spec.stated = recipe.input_as;
    Samples samples = read_inputs(recipe.calibration, specs);
    require_distinct({&output, 1}, samples.sources());
    return samples;
  };
  require_distinct({&output, 1}, std::vector<fs::path>{source.network, source.weights_path(), source.names_path()});
  require_distinct({&output, 1}, recipe.calibration);
  Loaded loaded =
      load_network(source, recipe.has_arithmetic ? std::optional(recipe.arithmetic) : std::nullopt, calibration);
  if (const std::optional<Network>& network = loaded.network) {
    const Samples samples = calibration(calibration_specs(*network, recipe));
    require_output_for(output, FileContents::model);
    loaded.model = quantize(*network, samples, recipe, &loaded.notes);
    if (recipe.calibration.empty() && !network->has_random_weights())
      loaded.notes.emplace_back(
          "The ranges come from generated pictures. For accuracy, give real inputs with --calibrate.");
  } else {
    require(!recipe.sets_widths() && (recipe.arithmetic.fix_points || !recipe.arithmetic.leaky_slope),
            "{}: this is already quantized, so it keeps its weights, widths and slopes", source.network);
  }
  save_model(output, *loaded.model);
  return loaded;
}

}  // namespace goldvec
