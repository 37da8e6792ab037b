#pragma once

#include "goldvec/golden/support/table.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec {

struct SourceFile {
  std::string_view device;
  std::string_view path;
  std::string_view contents;
};

/// The files that golden/CMakeLists.txt has put in the program under that name.
std::vector<SourceFile> carried_sources(std::string_view device);

/// Copies the sources that `device` needs out of the program. One that the user changed is kept, with a note in
/// `result`.
void write_sources(std::string_view device, const fs::path& folder, Rendering& result);

/// Rejects a folder in which any of `generated` exists, unless `marker` there is a JSON file of an earlier deployment.
void require_own_folder(const fs::path& folder, std::string_view marker,
                        std::initializer_list<std::string_view> generated);

}  // namespace goldvec
