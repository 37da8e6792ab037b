#pragma once

#include "goldvec/vectors/exchange/format.hpp"
#include "goldvec/vectors/manifest/describe.hpp"

namespace goldvec {

/// Integers from a manifest, a file or Python, in C order.
struct GivenIntegers {
  std::vector<int64_t> values;
  std::vector<size_t> sides{};  ///< empty if they came with none
};

/// What is known of a list before it is read. A raw or hexadecimal file shows neither.
struct ExpectedIntegers {
  size_t count = 0;  ///< 0 if it is not known
  int bits = 0;      ///< 0 if the file must show it
  bool is_signed = true;
};

GivenIntegers integers_of(const NumberArray& array);

/// Reads the file that `entry` describes, as an export's manifest would: by its "path", and by any "type", "elements",
/// "word_bits" and "lane_bits".
GivenIntegers read_integer_file(const fs::path& folder, const Manifest& entry, ByteOrder order,
                                ExpectedIntegers expected);

}  // namespace goldvec
