#pragma once

#include <span>

#include "goldvec/sim/arithmetic/scaling.hpp"
#include "goldvec/sim/tensor/integer_array.hpp"

/// The integer softmaxes of other runtimes, over one pixel's channels and in place. `exponentials[d]` is that of a
/// value d below the largest.
namespace goldvec {

/// TFLite's. Exponentials have 31 fraction bits, and the outputs are 256ths above the byte's lowest value.
void fixed_softmax(std::span<int64_t> values, std::span<const double> exponentials, const NumberFormat& output);

/// ONNX Runtime's, which sums in float32. After the 256 exponentials comes the number of steps that make 1.
void float_softmax(std::span<int64_t> values, std::span<const double> exponentials, const NumberFormat& output);

/// TFLite's for 16 bits, whose outputs are 32,768ths. `to_table` scales a difference so that 65,535 stands for 10. The
/// tables are interpolated: 513 entries of e^x for -10..0, and then 513 of 1 / (1 + x) for 0..1.
void interpolated_softmax(std::span<int64_t> values, Factor to_table, const IntegerArray& tables);

/// TFLite's logarithm of a softmax. For a value d below the largest, `depths[d]` is that distance with 26 fraction
/// bits, and `exponentials[d]` has 19. `to_output` scales the result, which has 26 too.
void fixed_log_softmax(std::span<int64_t> values, std::span<const int64_t> exponentials,
                       std::span<const int64_t> depths, Factor to_output, const NumberFormat& output);

/// The constants of TFLite's logarithm, with 31 fraction bits.
namespace logarithm {
inline constexpr int64_t kOfTwo = 1488522236;
inline constexpr int64_t kRootHalf = 1518500250;
inline constexpr int64_t kFourthRootHalf = 1805811301;
inline constexpr int64_t kCubic = 117049297;      ///< 11/240 of the fourth root of 2
inline constexpr int64_t kQuadratic = 127690142;  ///< 1/20 of it
inline constexpr int64_t kLinear = 638450708;     ///< 1/4 of it
inline constexpr int64_t kConstant = 1057819769;  ///< 2 over that root, less the root
}  // namespace logarithm

/// gemmlowp's e^x, for x <= 0 with 26 fraction bits. The result has 31.
int64_t fixed_exponential(int64_t x);

}  // namespace goldvec
