// A cycle model of dense layers on AIE-ML tiles, fitted to aiesimulator's results for aie4ml's kernels.
#pragma once

#include <optional>

#include "goldvec/hw/compiler/aie/tiling.hpp"
#include "goldvec/sim/support/files.hpp"
#include "goldvec/sim/support/names.hpp"

namespace goldvec::aie_ml {

inline constexpr double kCyclesPerNs = 1.25;

/// Latency is the sum of these counts, each times its parameter.
enum class Term { layer, input_word, output_word, mmul, cascade_hop, tile, entry_word };
constexpr auto names(Term) {
  return name_list("layer", "input_word", "output_word", "mmul", "cascade_hop", "tile", "entry_word");
}
using Terms = std::array<double, names(Term{}).size()>;

struct TiledLayer {
  Slice whole;
  Tiling tiling;
};

/// `entry` is for a layer whose input comes from the PL.
Terms count_terms(const TiledLayer& layer, bool entry);

/// What the designs of a calibration span.
struct CalibratedRange {
  std::pair<int, int> batches{8, 8};
  Slice largest{8, 256, 128};
  int columns = 8;
  int rows = 8;
  std::vector<Mmul> mmuls{kMmuls[0]};
};

/// In cycles. The defaults are the fit that docs/versal.md gives.
struct Timing {
  Terms latency{66.34, 1.91, 1.32, 0.39, 17.24, 3.36, 1.13};
  double kernel_call = 9;
  double kernel_output_word = 0.69;
  /// For each band below a layer. Assumed: no measurement is known.
  double band = 50;
  CalibratedRange range{};

  double latency_of(const TiledLayer& layer, bool entry) const;
  /// Double buffers overlap a tile's input, kernel and output, so the slowest sets it.
  double interval_of(const TiledLayer& layer) const;
  /// How the layer lies outside the calibrated range; empty if it does not.
  std::string extrapolation(const TiledLayer& layer) const;
};

/// One simulated design.
struct Measurement {
  std::string family;
  std::vector<TiledLayer> layers;
  double latency_cycles;
  std::optional<double> interval_cycles{};
};

/// A CSV file with the columns that docs/versal.md lists. `published` adds the designs that their authors give outside
/// any table: chains of single tiles, and a 128-256-64 network.
std::vector<Measurement> read_measurements(const fs::path& path, bool published = false);

Timing fit_timing(std::span<const Measurement> measurements);

/// Each design's relative error of latency when its family is left out of the fit; absent if the rest are too few.
std::vector<std::optional<double>> held_out_errors(std::span<const Measurement> measurements);

}  // namespace goldvec::aie_ml
