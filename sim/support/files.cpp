#include "goldvec/sim/support/files.hpp"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>

#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/sim/support/text.hpp"

namespace goldvec {

uint64_t size_of_file(const fs::path& path) {
  std::error_code error;
  const uint64_t size = fs::file_size(path, error);
  require(!error, "{}: {}", path.string(), error.message());
  InputGuard::note_input(path);
  return size;
}

std::string read_file(const fs::path& path, uint64_t limit) {
  const uint64_t size = size_of_file(path);
  require(size <= limit, "{}: {} bytes is over the limit of {}", path.string(), size, limit);
  std::string contents(size, '\0');
  if (!std::ifstream(path, std::ios::binary).read(contents.data(), static_cast<std::streamsize>(size))) {
    reject("{}: cannot be read: {}", path.string(), std::strerror(errno));
  }
  return contents;
}

std::string extension_of(const fs::path& path) {
  return path.has_extension() ? lower(path.extension().string().substr(1)) : "";
}

std::vector<fs::path> list_folder(const fs::path& folder, std::span<const std::string_view> extensions) {
  std::vector<fs::path> files;
  for (const auto& entry : fs::directory_iterator(folder)) {
    const bool hidden = entry.path().filename().string().starts_with('.');
    const bool wanted = std::count(extensions.begin(), extensions.end(), extension_of(entry.path())) > 0;
    if (wanted && !hidden && !entry.is_directory()) files.push_back(entry.path());
  }
  std::sort(files.begin(), files.end());
  return files;
}

std::vector<fs::path> expand_folders(std::span<const fs::path> paths, std::span<const std::string_view> extensions) {
  std::vector<fs::path> files;
  for (const fs::path& path : paths) {
    if (!fs::is_directory(path)) {
      size_of_file(path);
      files.push_back(path);
      continue;
    }
    const std::vector<fs::path> listed = list_folder(path, extensions);
    require(!listed.empty(), "{}: the folder holds no {} file", path.string(), fmt::join(extensions, ", "));
    files.insert(files.end(), listed.begin(), listed.end());
  }
  return files;
}

void require_distinct(std::span<const fs::path> outputs, std::span<const fs::path> inputs) {
  // Paths are enough: renaming over a hard link leaves the file's other names as they were.
  std::set<fs::path> existing;
  for (const fs::path& output : outputs) {
    if (fs::exists(output)) existing.insert(fs::canonical(output));
  }
  for (const fs::path& input : inputs) {
    require(existing.empty() || !fs::exists(input) || !existing.contains(fs::canonical(input)),
            "{}: the output would overwrite this input", input.string());
  }
}

PendingFile::PendingFile(const fs::path& destination, std::optional<FileKind> kind)
    : destination_(fs::weakly_canonical(fs::absolute(destination))) {
  require(!fs::exists(destination_) || fs::is_regular_file(destination_), "{}: the output is not a regular file",
          destination.string());
  InputGuard::require_replaceable(destination_);
  if (kind) require_replaceable(destination, *kind);
  std::error_code error;
  fs::create_directories(destination_.parent_path(), error);
  static std::atomic<unsigned> serial;
  temporary_ = destination_.parent_path() / fmt::format(".goldvec-{}-{}.partial", getpid(), serial++);
  if (error || !std::ofstream(temporary_)) {
    reject("{}: cannot be written: {}", destination.string(), error ? error.message() : std::strerror(errno));
  }
}

PendingFile::~PendingFile() {
  std::error_code already_renamed;
  fs::remove(temporary_, already_renamed);
}

void PendingFile::commit() {
  InputGuard::require_replaceable(destination_);
  if (fs::exists(destination_)) fs::permissions(temporary_, fs::status(destination_).permissions());
  fs::rename(temporary_, destination_);
}

void write_file(const fs::path& path, std::string_view contents, std::optional<FileKind> kind) {
  PendingFile file(path, kind);
  // Appending to the empty file avoids a truncation, which ext4 answers with a flush.
  std::ofstream stream(file.path(), std::ios::binary | std::ios::app);
  stream << contents;
  stream.close();
  if (!stream) reject("{}: cannot be written: {}", path.string(), std::strerror(errno));
  file.commit();
}

}  // namespace goldvec
