// From 32-bit sums to bytes.
#pragma once

#include "kernels.hpp"

namespace goldvec::aie_ml {

using Lanes = aie::vector<int32, kStageLanes>;

/// The modes belong to the tile, and another kernel may have changed them.
inline void set_modes(const StageSettings& stage) {
  aie::set_rounding(stage.rounding);
  aie::set_saturation(stage.saturation);
}

/// Up to the overflow rule. `constants` are those of these lanes' columns.
inline Lanes scale(const Lanes& products, const int32* constants, const StageSettings& stage) {
  const auto constant = [&](int which) { return aie::load_v<kStageLanes>(constants + which * kStageLanes); };
  const Lanes sum = aie::add(products, constant(kEarlyAddend));
  const Lanes scaled =
      aie::add(aie::mul(sum, constant(kMultiplier)).to_vector<int32>(stage.shift), constant(kLateAddend));
  // One shift serves all lanes, so both signs are computed and one is kept.
  const Lanes deciding = stage.late_activation ? scaled : sum;
  const Lanes leaked = aie::mul(deciding, constant(kNegativeMultiplier))
                           .to_vector<int32>(stage.negative_shift + (stage.late_activation ? 0 : stage.shift));
  return aie::add(aie::select(scaled, leaked, aie::lt(deciding, aie::zeros<int32, kStageLanes>())),
                  aie::broadcast<int32, kStageLanes>(stage.zero_point));
}

template <class Out>
void store_bytes(const Lanes& values, Out* out) {
  aie::store_v(out, aie::accum<acc32, kStageLanes>(values).to_vector<Out>(0));
}

template <class Out>
void apply_table(const int32* constants, int count, Out* out) {
  const auto* table = reinterpret_cast<const Out*>(constants);
  for (int i = 0; i < count; ++i) out[i] = table[static_cast<uint8>(out[i])];
}

}  // namespace goldvec::aie_ml
