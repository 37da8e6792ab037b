#pragma once

#include "goldvec/hw/compiler/versal/design.hpp"

namespace goldvec::versal {

/// The ways in which one layer may be built.
struct Choices {
  aie_ml::Slice whole;
  std::vector<aie_ml::Tiling> tilings;
  std::vector<FabricPoint> points;
};

std::vector<aie_ml::Tiling> legal_tilings(aie_ml::Slice whole, std::span<const aie_ml::Mmul> mmuls, int columns,
                                          int rows);

/// Handing `width` values for each input of the batch over one 128-bit stream, between the PL and the array.
double crossing_cycles(int batch, int width);

/// Chooses each layer's side, and the reuse factors, for the least latency within `interval` and the PL's DSPs.
/// Each layer on the array is priced as if it had all the room it wants. Empty if there is no way.
std::vector<PlacedLayer> partition(std::span<const Choices> choices, double interval, const aie_ml::Timing& timing,
                                   int64_t dsps);

/// Then tiles and places the layers on the array, for the least latency within `interval`. False if there is no way.
bool place(std::span<const Choices> choices, double interval, const aie_ml::Timing& timing, const DesignOptions& room,
           std::vector<PlacedLayer>& layers);

/// Fills in each layer's latency and interval.
void price(const aie_ml::Timing& timing, std::vector<PlacedLayer>& layers);

}  // namespace goldvec::versal
