#pragma once

#include "goldvec/sim/import/importer.hpp"

namespace goldvec::importing {

/// A transposed convolution as a plain one with the same sums. An output's phase is its place within a stride. Each
/// phase meets only some of the kernel, and gets filters of its own.
struct Phases {
  /// `sliding.before` is cut off in front of the output, which has `size` rows and columns.
  Phases(Shape input, const Filters& transposed, int groups, const Sliding& sliding, std::array<int64_t, 2> size);

  /// Where each output lies in the plain convolution's result, by row, column and filter.
  Indices places(Shape result) const;

  Window window;
  Filters filters;
  Indices source_filters;  ///< the transposed filter that each of `filters` is a part of

 private:
  std::array<int64_t, 2> stride_;
  std::array<int64_t, 2> size_;
  int group_filters_;
};

}  // namespace goldvec::importing
