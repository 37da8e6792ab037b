// NumPy's files. xtensor's reader needs the element type in advance and trusts the header, so they are read here.
#pragma once

#include "goldvec/vectors/arrays/number_array.hpp"

namespace goldvec {

struct NpyHeader {
  NumberArray::Sides sides;
  NumberType type;
  bool is_fortran_order;
  size_t data_offset;
};

/// Needs only the start of the file.
NpyHeader read_npy_header(std::string_view contents);

/// What precedes the values of such an array.
std::string npy_header(Storage storage, const NumberArray::Sides& sides);

/// From a file's contents.
NumberArray parse_npy(std::string_view contents);

/// A large array stays in its file.
NumberArray open_npy(const fs::path& path);

}  // namespace goldvec
