// The files that hold inputs as numbers.
#pragma once

#include <functional>

#include "goldvec/sim/support/files.hpp"
#include "goldvec/vectors/exchange/formats/npy.hpp"

namespace goldvec {

using StoredArray = NpyArray<float>;
using ShapeTest = std::function<bool(std::span<const size_t>)>;

/// Lines of numbers, parted by commas, semicolons, tabs or spaces, under any title or headings. A heading that could
/// have been data is named in `notes`.
StoredArray parse_number_rows(std::string_view text, std::vector<std::string>& notes);

/// These two read the array `name`, or if that is empty the only one whose shape `fits`.
StoredArray read_hdf5_array(const fs::path& path, const std::string& name, const ShapeTest& fits);
StoredArray read_npz_array(const fs::path& path, const std::string& name, const ShapeTest& fits);

}  // namespace goldvec
