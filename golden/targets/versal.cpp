// The VEK280's targets. A chain of dense layers runs as it is planned, each layer on its side.

#include "goldvec/golden/targets/versal.hpp"

#include "goldvec/golden/targets/aie.hpp"
#include "goldvec/hw/compiler/pl/pass.hpp"
#include "goldvec/hw/hls/dense/dense.hpp"

namespace goldvec {
namespace {

DeviceLayer run_in_fabric(const Model& model, const Layer& layer, int reuse) {
  struct Sizes {
    int inputs, outputs, reuse;
  };
  compiler::require_bytes(model, layer);
  const StandardStage stage = compiler::kernel_stage(layer);
  const NumberFormat type = model.input_formats(layer)[0];
  std::vector<int8_t> weights;
  std::vector<pl::FilterConstants> constants;
  for (int filter = 0; filter < layer.shape.channels; ++filter) {
    const std::vector<int8_t> own = compiler::centred_bytes(weights_of(layer), filter);
    weights.insert(weights.end(), own.begin(), own.end());
    constants.push_back(pl::filter_constants(layer, stage, type, filter));
  }
  return [&layer, reuse, weights, constants, table = stage.table, registers = pl::stage_registers(stage, type)](
             const Inputs& inputs, Tensor& output) {
    std::vector<uint32_t> sums(output.size());
    pl::dense(Sizes{weights_of(layer).group_channels(), layer.shape.channels, reuse}, weights.data(), constants.data(),
              table.data<uint8_t>(), registers, inputs[0]->data(), sums.data(),
              reinterpret_cast<uint8_t*>(output.data()));
    return DeviceTrace{};
  };
}

DeviceLayer prepare_planned(const versal::Design& design, const Model& model, const Layer& layer) {
  const versal::PlacedLayer& placed = design.layers.at(layer.inputs[0]);
  if (placed.fabric)
    return run_in_fabric(model, layer,
                         std::min(placed.fabric->reuse, static_cast<int>(weights_of(layer).values.size())));
  return run_on_tiles(model, layer, aie_ml::compile_gemm(model, layer, placed.tiling, design.batch()),
                      {placed.column, placed.row});
}

/// Empty if the model is not dense, or its weights cannot all be resident.
std::optional<versal::Design> usual_design(const Model& model) {
  try {
    const versal::Design design = plan_model(model, {});
    return design.misfit.empty() ? std::optional(design) : std::nullopt;
  } catch (const InputError&) {
    return std::nullopt;
  }
}

}  // namespace

std::vector<int> dense_widths(const Model& model) {
  std::vector<int> widths = versal::widths_of(model);
  require(!widths.empty(), "{} is not a chain of dense layers, which is all that the VEK280's planner and graphs cover",
          model.name);
  for (const Layer& layer : model.layers)
    located("the VEK280's planner cannot place " + layer.name, [&] { compiler::require_bytes(model, layer); });
  return widths;
}

DeviceLayer prepare_aie(const Model& model, const Layer& layer) {
  if (layer.is(ops::maxpool)) return pool_on_tiles(model, layer);
  if (!layer.is(ops::conv)) return {};
  const std::optional<versal::Design> design = usual_design(model);
  return design ? prepare_planned(*design, model, layer)
                : run_on_tiles(model, layer, aie_ml::compile_gemm(model, layer));
}

DeviceLayer prepare_hybrid(const Model& model, const Layer& layer) {
  return prepare_planned(plan_model(model, {.place = "auto"}), model, layer);
}

Target with_design(const Target& target, const Model& model, versal::DesignOptions options) {
  if (options == versal::DesignOptions{} && target.name != "hybrid") return target;
  require(target.name == "aie" || target.name == "hybrid", "a design is for the targets aie and hybrid, not {}",
          target.name);
  if (options.place.empty() && target.name == "hybrid") options.place = "auto";
  const versal::Design design = plan_model(model, options);
  require(design.misfit.empty(), "the design does not fit: {}", design.misfit);
  require(target.name == "hybrid" || design.dsps() == 0, "a design with layers in the PL needs the target hybrid");
  std::vector<std::string> parts;
  for (const versal::PlacedLayer& layer : design.layers)
    parts.push_back(layer.fabric ? fmt::format("PL reuse {}", layer.fabric->reuse) : "AIE " + layer.tiling.text());
  return {.name = target.name,
          .prepare = [design](const Model& same, const Layer& layer) { return prepare_planned(design, same, layer); },
          .note = fmt::format("The design: {}; {}.", fmt::join(parts, ", "), counted(design.crossings(), "crossing"))};
}

}  // namespace goldvec
