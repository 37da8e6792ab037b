// The files that hold inputs as numbers.
#pragma once

#include <functional>

#include "goldvec/sim/image/input_spec.hpp"
#include "goldvec/sim/support/files.hpp"
#include "goldvec/vectors/arrays/npy.hpp"

namespace goldvec {

/// Lines of numbers, parted by commas, semicolons, tabs or spaces, under any title or headings. A heading that could
/// have been data is named in `notes`.
NumberArray parse_number_rows(std::string_view text, std::vector<std::string>& notes);

/// Which array of a file to read: the one of that `path`, which starts with '/'; or else the one that is named after
/// the input, if the network has several; or else the only one whose shape fits.
struct ArrayChoice {
  std::string path;
  const InputSpec& spec;
  bool is_only_input;
};

NumberArray read_hdf5_array(const fs::path& path, const ArrayChoice& choice);
NumberArray read_npz_array(const fs::path& path, const ArrayChoice& choice);

}  // namespace goldvec
