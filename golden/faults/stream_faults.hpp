#pragma once

#include "goldvec/vectors/exchange/layout.hpp"

namespace goldvec {

/// A fault that puts the right values in the wrong places of the output stream.
struct StreamFault {
  std::string id;
  std::string fix;
  Layout layout;            ///< the order that the hardware writes
  bool transposed = false;  ///< rows and columns exchanged
  int reversed_lanes = 1;   ///< within words of this many
  int64_t offset = 0;       ///< how late the stream is
  bool counted = false;     ///< by coverage

  /// Where the element at `at` lands; it may be outside the stream.
  int64_t slot(const Slots& slots, Shape shape, Position at) const;

  /// Whether a stream with this fault could be `stream`.
  bool turns(const Tensor& expected, const IntegerArray& stream) const;
};

/// For a stream that should be in `layout`.
std::vector<StreamFault> stream_faults(const Layout& layout, Shape shape, int element_bytes = 1);

}  // namespace goldvec
