// A dense layer with its weights on chip. Each multiplier is used `reuse` times for one input, so the layer takes
// ceil(inputs * outputs / reuse) of them and accepts an input every `reuse` cycles.
#pragma once

#include "../output_stage.hpp"

namespace goldvec {
namespace pl {

/// For synthesis. Co-simulation passes a type with the same members, set at run time.
template <int kInputs, int kOutputs, int kReuse>
struct DenseSizes {
  static_assert(kReuse >= 1 && kReuse <= kInputs * kOutputs, "the reuse factor lies in 1..inputs * outputs");
  static constexpr int inputs = kInputs;
  static constexpr int outputs = kOutputs;
  static constexpr int reuse = kReuse;
};

/// `weights` is [output][input], and `sums` has room for each output. Of `stage`, only the output stage's fields count.
template <class Sizes>
void dense(const Sizes& sizes, const int8_t weights[], const FilterConstants constants[], const uint8_t table[256],
           const Registers& stage, const int8_t in[], uint32_t sums[], uint8_t out[]) {
#pragma HLS INLINE
  const int products = sizes.inputs * sizes.outputs;
  const int multipliers = (products + sizes.reuse - 1) / sizes.reuse;
  const int flip = stage[kInputUnsigned] != 0 ? 0x80 : 0;
  for (int output = 0; output < sizes.outputs; ++output) {
#pragma HLS UNROLL
    sums[output] = 0;
  }
  for (int use = 0; use < sizes.reuse; ++use) {
#pragma HLS PIPELINE II = 1 rewind
    for (int multiplier = 0; multiplier < multipliers; ++multiplier) {
      const int index = multiplier * sizes.reuse + use;
      if (index < products)
        sums[index / sizes.inputs] += weights[index] * static_cast<int8_t>(in[index % sizes.inputs] ^ flip);
    }
  }
  for (int output = 0; output < sizes.outputs; ++output) {
#pragma HLS UNROLL
    const uint8_t byte = output_byte(static_cast<int32_t>(sums[output]), constants[output], stage);
    out[output] = stage[kUseTable] != 0 ? table[byte] : byte;
  }
}

}  // namespace pl
}  // namespace goldvec
