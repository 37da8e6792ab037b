#include "goldvec/golden/rtl/layer_facts.hpp"

#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/sim/graph/operator.hpp"

namespace goldvec::rtl {
namespace {

/// A register holds one value for all channels.
int64_t common_value(const std::vector<int32_t>& values, std::string_view name) {
  if (values.empty()) return 0;
  if (std::count(values.begin(), values.end(), values[0]) != std::ssize(values))
    throw compiler::Unsupported(fmt::format("its {} differs from channel to channel, but goes in one register", name));
  return values[0];
}

#define GOLDVEC_FACT(name, value)                                                                  \
  LayerFact {                                                                                      \
    name, []([[maybe_unused]] const Model& model, const Layer& layer) -> int64_t { return value; } \
  }

constexpr std::array kLayerFacts{
    GOLDVEC_FACT("input_rows", model.input_shapes(layer)[0].height),
    GOLDVEC_FACT("input_columns", model.input_shapes(layer)[0].width),
    GOLDVEC_FACT("input_channels", model.input_shapes(layer)[0].channels),
    GOLDVEC_FACT("input_elements", static_cast<int64_t>(model.input_shapes(layer)[0].size())),
    GOLDVEC_FACT("input_zero_point", model.input_formats(layer)[0].zero_point),
    GOLDVEC_FACT("input_bits", model.input_formats(layer)[0].bits),
    GOLDVEC_FACT("output_bits", layer.quantization.bits),
    GOLDVEC_FACT("product_shift", layer.accumulator.product_shift),
    GOLDVEC_FACT("output_rows", layer.shape.height),
    GOLDVEC_FACT("output_columns", layer.shape.width),
    GOLDVEC_FACT("output_channels", layer.shape.channels),
    GOLDVEC_FACT("output_elements", static_cast<int64_t>(layer.shape.size())),
    GOLDVEC_FACT("output_zero_point", layer.quantization.zero_point),
    GOLDVEC_FACT("kernel_rows", layer.window.y.size),
    GOLDVEC_FACT("kernel_columns", layer.window.x.size),
    GOLDVEC_FACT("stride_y", layer.window.y.stride),
    GOLDVEC_FACT("stride_x", layer.window.x.stride),
    GOLDVEC_FACT("pad_top", layer.window.y.pad_before),
    GOLDVEC_FACT("pad_left", layer.window.x.pad_before),
    GOLDVEC_FACT("groups", layer.groups),
    GOLDVEC_FACT("multiplier", common_value(standard_stage(layer).multiplier, "multiplier")),
    GOLDVEC_FACT("negative_multiplier", common_value(standard_stage(layer).negative_multiplier, "negative multiplier")),
    GOLDVEC_FACT("shift", common_value(standard_stage(layer).shift, "shift")),
    GOLDVEC_FACT("negative_shift", standard_stage(layer).negative_shift),
};

#undef GOLDVEC_FACT

}  // namespace

StandardStage standard_stage(const Layer& layer) {
  if (!layer.op->accumulates()) return {};
  const std::optional<StandardStage> stage = StandardStage::match(layer.stage);
  if (!stage) throw compiler::Unsupported("its output stage is a list of its own, with none of the standard constants");
  return *stage;
}

std::span<const LayerFact> layer_facts() { return kLayerFacts; }

}  // namespace goldvec::rtl
