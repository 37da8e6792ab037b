#include "goldvec/sim/engine/bytes/byte_layers.hpp"

#include "goldvec/sim/arithmetic/standard_stage.hpp"

namespace goldvec::engine {

bool is_byte_layer(const LayerSource& source) {
  const Layer& layer = source.layer;
  const bool moves_bytes = layer.quantization.fits_a_byte() && std::all_of(source.formats.begin(), source.formats.end(),
                                                                           std::mem_fn(&NumberFormat::fits_a_byte));
  if (!moves_bytes || !layer.op->accumulates()) return moves_bytes;
  if (layer.is(ops::conv) && weights_of(layer).bits > 8) return false;
  if (!layer.accumulator.is_exact() || layer.proven.sum_bits > 32 || layer.proven.stage_bits > 32) return false;
  const std::optional<StandardStage> stage = StandardStage::match(layer.stage);
  return stage && stage->format.fits_a_byte() && (stage->table.empty() || stage->table.storage().bytes == 1);
}

}  // namespace goldvec::engine
