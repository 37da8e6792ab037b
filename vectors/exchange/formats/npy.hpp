#pragma once

#include <string>
#include <vector>

namespace goldvec {

/// A NumPy array of any integer or float type, in C order.
template <class T>
struct NpyArray {
  std::vector<size_t> dimensions;
  std::vector<T> values;
  std::string type{};  ///< as it was stored: "i1", "f4"
};

/// As int32_t, it rejects values that are not whole 32-bit numbers. Also available for float.
template <class T>
NpyArray<T> read_npy(std::string_view contents);

}  // namespace goldvec
