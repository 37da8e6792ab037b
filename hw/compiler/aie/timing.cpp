#include "goldvec/hw/compiler/aie/timing.hpp"

#include <numeric>

namespace goldvec::aie_ml {

Terms count_terms(const TiledLayer& layer, bool entry) {
  const Slice slice = slice_of(layer.whole, layer.tiling);
  const Mmul& mmul = layer.tiling.mmul;
  const double input_words = slice.rows * slice.inputs / 4.0;
  const int mmuls = slice.rows / mmul.m * (slice.inputs / mmul.k) * (slice.outputs / mmul.n);
  return {1,
          input_words,
          slice.rows * slice.outputs / 4.0,
          1.0 * mmuls * mmul.operations,
          layer.tiling.columns - 1.0,
          1.0 * layer.tiling.tiles(),
          entry ? input_words : 0};
}

double Timing::latency_of(const TiledLayer& layer, bool entry) const {
  const Terms counts = count_terms(layer, entry);
  // No fit can make a tile faster than its multiplier.
  return std::max(std::inner_product(counts.begin(), counts.end(), latency.begin(), 0.0),
                  counts[static_cast<size_t>(Term::mmul)]);
}

double Timing::interval_of(const TiledLayer& layer) const {
  const auto count = [counts = count_terms(layer, false)](Term term) { return counts.at(static_cast<size_t>(term)); };
  return std::max({count(Term::input_word), count(Term::output_word),
                   kernel_call + count(Term::mmul) + kernel_output_word * count(Term::output_word)});
}

std::string Timing::extrapolation(const TiledLayer& layer) const {
  const Slice slice = slice_of(layer.whole, layer.tiling);
  if (layer.whole.rows < range.batches.first || layer.whole.rows > range.batches.second)
    return fmt::format("a batch of {}", layer.whole.rows);
  if (std::count(range.mmuls.begin(), range.mmuls.end(), layer.tiling.mmul) == 0)
    return "the mmul shape " + name_of(layer.tiling.mmul);
  if (slice.inputs > range.largest.inputs || slice.outputs > range.largest.outputs)
    return fmt::format("slices of {}x{}", slice.inputs, slice.outputs);
  if (layer.tiling.columns > range.columns || layer.tiling.rows > range.rows)
    return "the tiling " + layer.tiling.text();
  return "";
}

}  // namespace goldvec::aie_ml
