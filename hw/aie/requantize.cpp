#include "kernels.hpp"

namespace goldvec::aie_ml {

template <class Pixel>
void requantize(adf::input_buffer<int32>& sums, adf::input_buffer<int32>& constants, adf::output_buffer<Pixel>& out,
                const int32 (&settings)[kStageSettings]) {
  using Vector = aie::vector<int32, kStageLanes>;
  // The modes belong to the tile, and another kernel may have changed them.
  aie::set_rounding(static_cast<aie::rounding_mode>(settings[kRoundingMode]));
  aie::set_saturation(static_cast<aie::saturation_mode>(settings[kSaturationMode]));
  const Vector zero = aie::zeros<int32, kStageLanes>();
  const Vector zero_point = aie::broadcast<int32, kStageLanes>(settings[kZeroPoint]);
  const bool late_activation = settings[kLateActivation] != 0;
  const int negative_shift = settings[kNegativeShift] + (late_activation ? 0 : settings[kShift]);
  const int count = settings[kPixels] * kFilters;
  for (int at = 0; at < count; at += kStageLanes) chess_prepare_for_pipelining {
      const int half = at / (2 * kStageLanes) % 2;
      const auto constant = [&](StageVector which) {
        const int offset = (half * kStageVectors + which) * kStageLanes;
        return aie::load_v<kStageLanes>(constants.data() + offset);
      };
      const Vector sum = aie::add(aie::load_v<kStageLanes>(sums.data() + at), constant(kEarlyAddend));
      const Vector scaled = aie::add(aie::mul(sum, constant(kMultiplier)).template to_vector<int32>(settings[kShift]),
                                     constant(kLateAddend));
      // One shift serves all lanes, so both signs are computed and one is kept.
      const Vector deciding = late_activation ? scaled : sum;
      const Vector leaked = aie::mul(deciding, constant(kNegativeMultiplier)).template to_vector<int32>(negative_shift);
      const Vector value = aie::add(aie::select(scaled, leaked, aie::lt(deciding, zero)), zero_point);
      aie::store_v(out.data() + at, aie::accum<acc32, kStageLanes>(value).template to_vector<Pixel>(0));
    }
  if (settings[kUseTable] == 0) return;
  const auto* table = reinterpret_cast<const Pixel*>(constants.data() + kTableOffset);
  for (int at = 0; at < count; ++at) out.data()[at] = table[static_cast<uint8>(out.data()[at])];
}

template void requantize(adf::input_buffer<int32>&, adf::input_buffer<int32>&, adf::output_buffer<int8>&,
                         const int32 (&)[kStageSettings]);
template void requantize(adf::input_buffer<int32>&, adf::input_buffer<int32>&, adf::output_buffer<uint8>&,
                         const int32 (&)[kStageSettings]);

}  // namespace goldvec::aie_ml
