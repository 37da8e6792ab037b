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

struct NpyHeader {
  std::vector<size_t> dimensions;
  std::string_view type;  ///< with its byte order, as in "<f4"
  bool is_fortran_order;
  size_t data_offset;
};

/// Needs only the start of the file, to which the result refers.
NpyHeader read_npy_header(std::string_view contents);

/// For float.
template <class T>
NpyArray<T> read_npy(std::string_view contents);

}  // namespace goldvec
