#include "goldvec/golden/support/sources.hpp"

#include "goldvec/sim/support/error.hpp"
#include "goldvec/sim/support/input_guard.hpp"

namespace goldvec {
namespace {

// Made by golden/CMakeLists.txt.
constexpr SourceFile kSourceFiles[] = {
#include "deployed_sources.inc"
};

}  // namespace

std::vector<SourceFile> carried_sources(std::string_view device) {
  std::vector<SourceFile> files;
  std::copy_if(std::begin(kSourceFiles), std::end(kSourceFiles), std::back_inserter(files),
               [&](const SourceFile& file) { return file.device == device; });
  return files;
}

void write_sources(std::string_view device, const fs::path& folder, Rendering& result) {
  for (const SourceFile& file : carried_sources(device)) {
    const fs::path path = folder / file.path;
    if (!fs::exists(path)) write_file(path, file.contents);
    if (read_file(path) != file.contents)
      result.json["notes"].push_back(
          fmt::format("{} differs from this goldvec's, and was kept. Delete it to get the new one.", path.string()));
  }
}

void require_own_folder(const fs::path& folder, std::string_view marker,
                        std::initializer_list<std::string_view> generated) {
  InputGuard::no_more_inputs();
  if (fs::exists(folder / marker) && Json::parse(read_file(folder / marker), nullptr, false).contains("goldvec_deploy"))
    return;
  for (const std::string_view name : generated)
    require(!fs::exists(folder / name), "{}: this is not goldvec's, and would be overwritten",
            (folder / name).string());
}

}  // namespace goldvec
