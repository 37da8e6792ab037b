#pragma once

#include "goldvec/vectors/exchange/export_folder.hpp"
#include "goldvec/vectors/exchange/format.hpp"
#include "goldvec/vectors/exchange/layout.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

struct ExportOptions {
  const Format* format = &formats::npy;
  Layout layout{};
  Bus bus{};
  std::string layer{};      ///< empty for all
  std::string case_name{};  ///< empty for all
};

/// Writes stimuli, expected outputs and parameters under `folder`, then the manifest that describes them.
/// Returns the number of files.
size_t export_vectors(const VectorFile& vectors, const ExportOptions& options, const fs::path& folder);

}  // namespace goldvec
