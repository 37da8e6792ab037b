#pragma once

#include <optional>

#include "goldvec/sim/graph/model.hpp"

namespace goldvec {

/// Where a tensor's wrong elements lie.
struct ErrorMap {
  /// The heat map has at most this many cells a side.
  static constexpr int kHeatSide = 32;

  Shape shape;
  int64_t count = 0;
  int64_t too_high = 0;
  int64_t on_border = 0;
  int64_t largest = 0;  ///< difference
  std::vector<int64_t> by_channel, by_row, by_column;
  /// Wrong elements per cell of the picture.
  Hwc<int32_t> heat;
  /// The first in channel, row, column order.
  std::optional<Position> first;
};

/// For outputs or sums.
ErrorMap map_errors(const Tensor& expected, const Tensor& actual);

/// The first index from `first` on at which two tensors of one storage differ; `end` if they do not before it.
size_t first_difference(const Tensor& a, const Tensor& b, size_t first, size_t end);

/// How many elements of two such tensors differ.
int64_t count_differences(const Tensor& a, const Tensor& b);

/// The indices whose count is not 0, as in "0-3, 7".
std::string ranges_of(std::span<const int64_t> counts);

/// A few lines on the errors' channels, rows, columns, border, tiles and sign.
std::vector<std::string> describe(const ErrorMap& errors);

}  // namespace goldvec
