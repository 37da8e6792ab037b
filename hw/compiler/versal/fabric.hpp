// A dense layer in programmable logic, by its reuse factor. Modelled, unless a synthesis report replaces it.
#pragma once

#include "goldvec/hw/compiler/aie/timing.hpp"

namespace goldvec::versal {

/// The PL runs at 312.5 MHz.
inline constexpr int kCyclesPerPlCycle = 4;

/// As in hls4ml: `latency` keeps weights in logic, and `resource` in block RAM.
enum class Strategy { resource, latency };
constexpr auto names(Strategy) { return name_list("resource", "latency"); }

struct FabricPoint {
  int reuse = 1;
  int64_t dsps = 0;
  /// In the AI Engine's cycles, for one input.
  double latency = 0;
  double interval = 0;
  bool reported = false;
};

bool is_valid_reuse(aie_ml::Slice layer, int reuse, Strategy strategy);
FabricPoint fabric_point(aie_ml::Slice layer, int reuse, Strategy strategy);
FabricPoint reported_point(const fs::path& report);

/// From the fastest to the smallest.
std::vector<FabricPoint> fabric_points(aie_ml::Slice layer, Strategy strategy);

/// The tiling with the fewest tiles that holds the layer, and among those the quickest.
aie_ml::Tiling naive_tiling(aie_ml::Slice layer, const aie_ml::Timing& timing);

/// The least PL, of `points`, that keeps up with the layer on its naive tiling; absent if none does.
std::optional<FabricPoint> lare(aie_ml::Slice layer, std::span<const FabricPoint> points, const aie_ml::Timing& timing);

}  // namespace goldvec::versal
