#include "goldvec/golden/deploy/sources.hpp"

#include "goldvec/sim/support/error.hpp"

namespace goldvec {
namespace {

struct SourceFile {
  std::string_view device;
  std::string_view path;
  std::string_view contents;
};

// Made by golden/CMakeLists.txt.
constexpr SourceFile kSourceFiles[] = {
#include "deployed_sources.inc"
};

}  // namespace

void write_sources(std::string_view device, const fs::path& folder, Rendering& result) {
  for (const SourceFile& file : kSourceFiles) {
    const fs::path path = folder / file.path;
    if (file.device != device) continue;
    if (!fs::exists(path)) write_file(path, file.contents);
    if (read_file(path) != file.contents)
      result.json["notes"].push_back(
          fmt::format("{} differs from this goldvec's, and was kept. Delete it to get the new one.", path.string()));
  }
}

void require_own_folder(const fs::path& folder, std::string_view marker,
                        std::initializer_list<std::string_view> generated) {
  if (fs::exists(folder / marker) && Json::parse(read_file(folder / marker), nullptr, false).contains("goldvec_deploy"))
    return;
  for (const std::string_view name : generated)
    require(!fs::exists(folder / name), "{}: this is not goldvec's, and would be overwritten",
            (folder / name).string());
}

}  // namespace goldvec
