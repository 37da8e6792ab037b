#include "goldvec/sim/import/table_fusion.hpp"

namespace goldvec::importing {
namespace {

bool is_plain_lookup(const Layer& layer) { return layer.is(ops::lookup) && layer.table.size() == 256; }

/// A function of x and of a function of x, such as swish, is a function of x.
void take_diagonal(const Model& model, Layer& layer) {
  if (!layer.is(ops::lookup) || layer.inputs.size() != 2) return;
  const int x = std::min(layer.inputs[0], layer.inputs[1]);
  const auto follows = [&](int source) {
    return source == x || (is_plain_lookup(model.layers[source]) && model.layers[source].inputs[0] == x);
  };
  if (!follows(layer.inputs[0]) || !follows(layer.inputs[1])) return;
  std::vector<int8_t> diagonal;
  for (size_t entry = 0; entry < 256; ++entry) {
    const auto byte = [&](int source) {
      return source == x ? entry : static_cast<uint8_t>(model.layers[source].table[entry]);
    };
    diagonal.push_back(layer.table[byte(layer.inputs[1]) * 256 + byte(layer.inputs[0])]);
  }
  layer.table = diagonal;
  layer.inputs = {x};
}

/// A stage has its output's signedness, so it may have to count from 128 further on.
void extend_stage(OutputStage& stage, const Layer& lookup) {
  const bool flips = stage.type.is_signed != lookup.quantization.is_signed;
  std::vector<int8_t> table(256);
  bool changes = false;
  for (int entry = 0; entry < 256; ++entry) {
    const auto bounded =
        static_cast<uint8_t>(apply_overflow(stage.type.value(static_cast<int8_t>(entry)), stage.overflow, stage.type));
    const int place = entry ^ (flips ? 0x80 : 0);
    table[place] = lookup.table[stage.table.empty() ? bounded : static_cast<uint8_t>(stage.table[bounded])];
    changes = changes || table[place] != static_cast<int8_t>(place);
  }
  if (flips) stage.type = {!stage.type.is_signed, stage.type.zero_point + (stage.type.is_signed ? 128 : -128)};
  if (stage.overflow == Overflow::symmetric) stage.overflow = Overflow::saturate;
  stage.table = changes ? table : std::vector<int8_t>{};
}

bool absorb_lookup(Layer& layer, const Layer& next) {
  if (!is_plain_lookup(next) || !(layer.op->accumulates() || layer.is(ops::lookup))) return false;
  if (layer.op->accumulates()) extend_stage(layer.stage, next);
  for (int8_t& byte : layer.table) byte = next.table[static_cast<uint8_t>(byte)];
  layer.quantization = next.quantization;
  return true;
}

}  // namespace

void fuse_tables(Draft<Model>& draft) {
  draft.fuse(absorb_lookup);
  for (Layer& layer : draft.layers) take_diagonal(draft, layer);
  draft.fuse(absorb_lookup);
}

}  // namespace goldvec::importing
