#pragma once

#include <span>

#include "goldvec/sim/tensor/quantization.hpp"

/// The integer softmaxes of other runtimes, over one pixel's channels. `exponentials[d]` is that of a value d below
/// the largest.
namespace goldvec {

/// TFLite's. Exponentials have 31 fraction bits, and the outputs are 256ths above the byte's lowest value.
void fixed_softmax(std::span<const int8_t> bytes, ByteType input, std::span<const double> exponentials, ByteType output,
                   int8_t* result);

/// ONNX Runtime's, which sums in float32. After the 256 exponentials comes the number of steps that make 1.
void float_softmax(std::span<const int8_t> bytes, ByteType input, std::span<const double> exponentials, ByteType output,
                   int8_t* result);

/// gemmlowp's e^x, for x <= 0 with 26 fraction bits. The result has 31.
int64_t fixed_exponential(int64_t x);

}  // namespace goldvec
