#pragma once

#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "goldvec/sim/support/error.hpp"
#include "goldvec/sim/tensor/number_format.hpp"

namespace goldvec::importing {

using Dims = std::vector<int64_t>;
using Indices = std::vector<int32_t>;

/// For a tensor that a few bytes of a file can call up, and that takes memory as it is imported.
inline void require_modest(int64_t count, std::string_view what) {
  constexpr int64_t kMost = 1 << 24;
  require(count <= kMost, "{} has {} elements, over the limit of {}", what, count, kMost);
}

/// The number of elements. Rejects a negative side, and more than a tensor may hold.
int64_t count_of(const Dims& dims);
std::string text_of(const Dims& dims);
Dims strides_of(const Dims& dims);
/// Counts a negative axis from the end.
int axis_in(int64_t axis, size_t rank);
Dims broadcast_dims(const Dims& a, const Dims& b);
Dims permuted(const Dims& dims, const Dims& permutation);

/// For each element of a row-major array of `dims`, `first` plus its coordinates times `strides`.
Indices strided_indices(const Dims& dims, const Dims& strides, int64_t first = 0);
Indices transposed_indices(const Dims& dims, const Dims& permutation);
Indices broadcast_indices(const Dims& dims, const Dims& wanted);
/// Those of the array that has only the listed places along one axis.
Indices taken_indices(const Dims& dims, int axis, const Dims& places);
/// With ones in front, up to that rank.
Dims padded_to(Dims dims, size_t rank);

template <class T>
std::vector<T> gathered(const std::vector<T>& values, const Indices& indices) {
  std::vector<T> result(indices.size());
  for (size_t i = 0; i < result.size(); ++i) result[i] = values[indices[i]];
  return result;
}

/// The format of a file's numbers, if they are integers.
using FileFormat = std::optional<NumberFormat>;

/// Decodes little-endian values, of which there must be `count`. Integers of 2 or 4 bits are packed from the low end.
std::vector<double> decode_integers(std::string_view bytes, const NumberFormat& format, int64_t count);
std::vector<double> decode_reals(std::string_view bytes, int bits, int64_t count);

/// A tensor that is known before the network runs. Doubles hold every float and every integer that matters.
struct Constant {
  Dims dims{};
  std::vector<double> values{};
  FileFormat format{};
  /// If set, `values` are quantized. Both have this rank, and broadcast to these dims.
  std::shared_ptr<const Constant> scales{}, zero_points{};

  static Constant scalar(double value) { return {{}, {value}}; }
  static Constant list(const Dims& values) {
    return {{std::ssize(values)}, {values.begin(), values.end()}, NumberFormat{64}};
  }

  double only() const;
  Dims integers() const;
  /// The real values, in float32 if they are quantized.
  Constant real() const;
  Constant quantized_by(const Constant& scale, const Constant& zero_point) const;
  Constant reshaped(const Dims& wanted) const;
  Constant transposed(const Dims& permutation) const;
  Constant broadcast(const Dims& wanted) const;
  /// Some of its elements, as a tensor of `wanted`.
  Constant picked(const Indices& indices, const Dims& wanted) const;
  /// A list, shaped to broadcast along one axis of a tensor. One value broadcasts as it is.
  Constant along(int axis, size_t rank) const;
};

}  // namespace goldvec::importing
