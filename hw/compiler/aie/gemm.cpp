#include "goldvec/hw/compiler/aie/gemm.hpp"

#include "goldvec/sim/support/integers.hpp"

namespace goldvec::aie_ml {
namespace {

using compiler::Unsupported;

StageSettings stage_settings(const StandardStage& stage) {
  using enum aie::rounding_mode;
  constexpr std::array kRoundingModes{floor,        ceil,          symmetric_floor, symmetric_ceil, positive_inf,
                                      negative_inf, symmetric_inf, symmetric_zero,  conv_even,      conv_odd};
  const auto saturation = stage.overflow == Overflow::wrap ? aie::saturation_mode::none
                          : stage.overflow == Overflow::symmetric && stage.format.is_signed
                              ? aie::saturation_mode::symmetric
                              : aie::saturation_mode::saturate;
  const int shift = *std::max_element(stage.shift.begin(), stage.shift.end());
  if (shift + stage.negative_shift > 59) throw Unsupported("it shifts by more than 59 bits");
  return {shift,
          stage.negative_shift,
          stage.activation_place == Place::after,
          static_cast<int32>(stage.format.zero_point),
          kRoundingModes.at(static_cast<size_t>(stage.rounding)),
          saturation,
          !stage.table.empty()};
}

Memory<int32> pack_constants(const Layer& layer, const StandardStage& stage, const NumberFormat& input,
                             const Gemm& gemm, int first_filter) {
  const int columns = gemm.tiling.mmul.n;
  Memory<int32> constants(constant_words(gemm.slice, gemm.tiling.mmul));
  std::copy_n(stage.table.data(), stage.table.size(), reinterpret_cast<int8*>(constants.data()));
  for (int i = 0; i < std::min(gemm.slice.outputs, layer.shape.channels - first_filter); ++i) {
    const int c = first_filter + i;
    // All lanes share one shift, so a channel with a shorter one gets a larger multiplier.
    const auto rescaled = [&](int64_t multiplier) {
      const int extra = gemm.stage.shift - stage.shift[c];
      if (multiplier > (int64_t{INT32_MAX} >> extra))
        throw Unsupported("its channels' shifts are too far apart for one shift and 32-bit multipliers");
      return static_cast<int32>(multiplier << extra);
    };
    const auto bias = static_cast<int32>(stage.bias[c]);
    const int32 early_bias = stage.bias_place == Place::before ? bias : 0;
    const std::array<int32, kStageVectors> values{
        compiler::first_sum(layer, c, input.zero_point) + early_bias, rescaled(stage.multiplier[c]),
        stage.activation_place == Place::before ? rescaled(stage.negative_multiplier[c]) : stage.negative_multiplier[c],
        bias - early_bias};
    for (int which = 0; which < kStageVectors; ++which) {
      for (int lane = i % columns; lane < kStageLanes; lane += columns)
        constants[kTableWords + (i / columns * kStageVectors + which) * kStageLanes + lane] = values[which];
    }
  }
  return constants;
}

void pack_weights(const Layer& layer, const Gemm& gemm, int first_filter, CascadeRow& row) {
  const size_t inputs = gemm.slice.inputs;
  const size_t outputs = gemm.slice.outputs;
  const size_t channels = weights_of(layer).group_channels();
  row.plain_weights.resize(outputs * gemm.terms());
  row.weights.assign(gemm.tiling.columns, Memory<int8>(inputs * outputs));
  std::vector<size_t> places;
  for (size_t k = 0; k < inputs; ++k)
    places.push_back(tiled_index(k, 0, outputs, gemm.tiling.mmul.k, gemm.tiling.mmul.n));
  for (size_t i = 0; i < std::min<size_t>(outputs, layer.shape.channels - first_filter); ++i) {
    const int filter = first_filter + static_cast<int>(i);
    const std::vector<int8> own = compiler::centred_bytes(weights_of(layer), filter);
    int8* plain = &row.plain_weights[i * gemm.terms()];
    for (size_t tap = 0; tap * channels < own.size(); ++tap)
      std::copy_n(
          &own[tap * channels], channels,
          plain + tap * gemm.channels + compiler::first_channel(layer, weights_of(layer), filter) - row.first_channel);
    const size_t column = tiled_index(0, i, outputs, gemm.tiling.mmul.k, gemm.tiling.mmul.n);
    for (Memory<int8>& tile : row.weights) {
      for (const size_t place : places) tile[place + column] = *plain++;
    }
  }
}

Gemm pack(const Model& model, const Layer& layer, const Tiling& tiling, Slice slice) {
  compiler::require_bytes(model, layer);
  const StandardStage stage = compiler::kernel_stage(layer);
  const compiler::BlockRuns runs(layer, model.input_shapes(layer)[0].channels, slice.outputs, 1);
  Gemm gemm{tiling, slice, runs.blocks(), stage_settings(stage), stage.format.is_signed, {}};
  for (int i = 0; i < runs.groups(); ++i) {
    CascadeRow& row = gemm.rows.emplace_back(
        CascadeRow{runs.first_block(i),
                   {},
                   {},
                   pack_constants(layer, stage, model.input_formats(layer)[0], gemm, i * slice.outputs)});
    pack_weights(layer, gemm, i * slice.outputs, row);
  }
  return gemm;
}

}  // namespace

Gemm compile_gemm(const Model& model, const Layer& layer) {
  // Narrow rows waste less on the zeros of a grouped layer, and leave room for more terms in each tile.
  for (int outputs = layer.groups > 1 ? 16 : std::min(64, round_up(layer.shape.channels, 16)); outputs > 0;
       outputs -= 16) {
    const int terms =
        layer.window.taps() * compiler::BlockRuns(layer, model.input_shapes(layer)[0].channels, outputs, 1).blocks();
    const Tiling tiling{ceil_div(terms, kBankBytes / outputs / 16 * 16), ceil_div(layer.shape.channels, outputs)};
    if (tiling.columns > kUsualColumns) continue;
    Slice slice = slice_of({static_cast<int>(layer.shape.pixels()), terms, 1}, tiling);
    slice.outputs = outputs;
    slice.rows = std::min(slice.rows, kBankBytes / (slice.inputs + outputs) / 8 * 8);
    return pack(model, layer, tiling, slice);
  }
  throw Unsupported("one filter's weights are more than a row of the array holds");
}

Gemm compile_gemm(const Model& model, const Layer& layer, const Tiling& tiling, int batch) {
  const bool is_signed = layer.quantization.is_signed && model.input_formats(layer)[0].is_signed;
  if (!is_signed && tiling.mmul != kMmuls[0]) throw Unsupported("unsigned tensors need the mmul shape 4x8x8");
  return pack(model, layer, tiling,
              slice_of({batch, static_cast<int>(weights_of(layer).filter_size()), layer.shape.channels}, tiling));
}

}  // namespace goldvec::aie_ml
