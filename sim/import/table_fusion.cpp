#include "goldvec/sim/import/table_fusion.hpp"
#include "goldvec/sim/arithmetic/standard_stage.hpp"

namespace goldvec::importing {
namespace {

const IntegerArray& entries_of(const Layer& lookup) { return lookup.get<LookupTable>().entries; }

/// Whether it is a function of one byte that gives a byte.
bool is_plain_lookup(const Layer& layer) {
  return layer.is(ops::lookup) && entries_of(layer).size() == 256 && layer.quantization.fits_a_byte();
}

/// A function of x and of a function of x, such as swish, is a function of x.
void take_diagonal(const Model& model, Layer& layer) {
  if (!layer.is(ops::lookup) || layer.inputs.size() != 2) return;
  const int x = std::min(layer.inputs[0], layer.inputs[1]);
  const Layer& other = model.layers[std::max(layer.inputs[0], layer.inputs[1])];
  const bool is_square = layer.inputs[0] == layer.inputs[1];
  if (!is_square && (!other.is(ops::lookup) || other.inputs != std::vector{x} || is_tied_to_its_shape(other))) return;
  // The other function may have a row for each channel, as in a PReLU.
  IntegerArray diagonal(is_square ? 256 : entries_of(other).size(), layer.storage());
  for (size_t entry = 0; entry < diagonal.size(); ++entry) {
    const auto byte = [&](int source) { return static_cast<uint8_t>(source == x ? entry : entries_of(other)[entry]); };
    diagonal.set(entry, entries_of(layer)[byte(layer.inputs[1]) * 256 + byte(layer.inputs[0])]);
  }
  layer.edit<LookupTable>().entries = diagonal;
  layer.inputs = {x};
}

/// A stage has its output's signedness, so it may have to count from 128 further on.
OutputStage extended_stage(const OutputStage& given, const Layer& lookup) {
  StandardStage stage = StandardStage::match(given).value().for_bytes();
  NumberFormat& format = stage.format;
  const bool flips = format.is_signed != lookup.quantization.is_signed;
  IntegerArray table(256, lookup.storage());
  bool changes = false;
  for (int entry = 0; entry < 256; ++entry) {
    const auto bounded = static_cast<uint8_t>(apply_overflow(format.wrapped(entry), stage.overflow, format));
    const int place = entry ^ (flips ? 0x80 : 0);
    table.set(place, entries_of(lookup)[stage.table.empty() ? bounded : static_cast<uint8_t>(stage.table[bounded])]);
    changes = changes || static_cast<uint8_t>(table[place]) != place;
  }
  if (flips) {
    format.zero_point += format.is_signed ? 128 : -128;
    format.is_signed = !format.is_signed;
  }
  if (stage.overflow == Overflow::symmetric) stage.overflow = Overflow::saturate;
  stage.table = changes ? table : IntegerArray();
  // A table that only saturates to fewer bits is better said as that.
  StandardStage narrower = stage;
  narrower.format.bits = lookup.quantization.bits;
  narrower.format.is_narrow = lookup.quantization.is_narrow;
  narrower.table = {};
  const bool only_saturates = narrower.format.holds(format.zero_point) && narrower.for_bytes().table == stage.table;
  return (only_saturates ? narrower : stage).steps();
}

bool absorb_lookup(Layer& layer, const Layer& next) {
  const bool has_standard_stage = layer.op->accumulates() && StandardStage::match(layer.stage);
  if (!is_plain_lookup(next) || !(has_standard_stage || layer.is(ops::lookup))) return false;
  if (layer.op->accumulates()) {
    layer.stage = extended_stage(layer.stage, next);
  } else {
    std::vector<int64_t> entries = entries_of(layer).values();
    for (int64_t& entry : entries) entry = entries_of(next)[static_cast<uint8_t>(entry)];
    layer.edit<LookupTable>().entries = {entries, next.storage()};
  }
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
