#pragma once

#include "goldvec/golden/targets/target.hpp"
#include "goldvec/hw/compiler/aie/gemm.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec {

struct TilePlace {
  int column = aie_ml::kArrayColumns - aie_ml::kUsualColumns;
  int row = 0;
};

/// A convolution whose tiles start at `corner`. Every partial sum on a cascade is checked too.
DeviceLayer run_on_tiles(const Model& model, const Layer& layer, aie_ml::Gemm planned, TilePlace corner = {});

DeviceLayer pool_on_tiles(const Model& model, const Layer& layer);

}  // namespace goldvec
