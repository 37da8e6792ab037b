// A chain of dense layers on the VEK280: each on AI Engine tiles or in the PL. Times are in the AI Engine's cycles.
#pragma once

#include "goldvec/hw/compiler/versal/fabric.hpp"
#include "goldvec/sim/graph/model.hpp"

namespace goldvec::versal {

/// Lists are parted by commas, and have one entry for every layer that they concern, or one for all.
struct DesignOptions {
  int batch = 8;
  std::string rate{};    ///< inputs a second, as "40MHz", or "max"
  std::string place{};   ///< aie (the default), pl or auto
  std::string tiling{};  ///< P_K x P_N, or "naive"
  std::string mmul{};
  std::string reuse{};
  int columns = aie_ml::kUsualColumns;
  int rows = aie_ml::kArrayRows;
  int bands = 2;
  int gap = 1;  ///< spare columns between layers
  Strategy strategy = Strategy::resource;
  int pl_dsps = 1312;
  std::vector<std::string> reports{};  ///< "LAYER=csynth.xml", by the layer's number
  fs::path calibration{};              ///< simulator results to refit the cycle model on

  bool operator==(const DesignOptions&) const = default;
};

struct PlacedLayer : aie_ml::TiledLayer {
  std::optional<FabricPoint> fabric{};  ///< set for a layer in the PL, whose tiling is unused
  int band = 0;
  int column = 0;  ///< of its south-west tile
  int row = 0;
  double latency = 0;  ///< with that of the crossing after it
  double interval = 0;
};

struct Design {
  aie_ml::Timing timing;
  std::vector<PlacedLayer> layers;
  std::optional<double> wanted_interval{};
  std::string misfit{};  ///< why it does not fit; empty if it does

  int batch() const { return layers[0].whole.rows; }
  double latency() const;
  double interval() const;
  double rate_mhz() const { return 1e3 * aie_ml::kCyclesPerNs * batch() / interval(); }
  int tiles() const;
  int64_t dsps() const;
  /// Data starts and ends in the PL, so a design on the AI Engines alone has two.
  int crossings() const;
};

struct Workload {
  std::string_view name;
  std::string_view widths;
};

inline constexpr std::array<Workload, 6> kWorkloads{{{"jet-tagger", "16,64,32,32,8"},
                                                     {"tau-selection", "160,64,64,64,8"},
                                                     {"vae-medium", "64,64,32,8,32,64,64"},
                                                     {"vae-large", "64,128,64,12,64,128,64"},
                                                     {"qubit-readout", "256,128,128,128,128,8"},
                                                     {"deep-autoencoder", "128,128,128,128,128,8,128,128,128,128"}}};

/// "16,64,8", or a workload's name.
std::vector<int> parse_widths(std::string_view text);
/// Empty unless the model is a chain of dense layers.
std::vector<int> widths_of(const Model& model);

/// The least latency that meets the rate; or if none does, the best rate.
Design plan(std::span<const int> widths, const DesignOptions& options);

/// Which of the seven design rules, numbered from 1, a layer on the AI Engines breaks.
std::vector<int> broken_rules(const Design& design, const PlacedLayer& layer);

}  // namespace goldvec::versal
