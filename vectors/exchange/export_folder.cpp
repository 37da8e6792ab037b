#include "goldvec/vectors/exchange/export_folder.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include <cstring>
#include <nlohmann/json.hpp>

#include "goldvec/sim/support/error.hpp"
#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

constexpr std::string_view kUnfinishedName = ".goldvec-unfinished";

// An exported file is marked in the last digits of its time of modification, which are made a hash of its inode.
// Writing it again or copying it loses the mark, and the folder's contents stay the same from one export to the next.
constexpr long kMarkedNanoseconds = 10'000'000;
/// The finest time that every common file system keeps.
constexpr long kMarkUnit = 100;

long mark_for(const struct stat& status) {
  const auto inode = static_cast<uint64_t>(status.st_ino);
  return static_cast<long>(XXH3_64bits(&inode, sizeof inode) % (kMarkedNanoseconds / kMarkUnit)) * kMarkUnit;
}

bool has_mark(const fs::path& file) {
  struct stat status {};
  return stat(file.c_str(), &status) == 0 && status.st_mtim.tv_nsec % kMarkedNanoseconds == mark_for(status);
}

void mark_as_exported(const fs::path& file) {
  struct stat status {};
  if (stat(file.c_str(), &status) != 0) return;
  // A time in the future would upset make.
  timespec marked = status.st_mtim;
  marked.tv_nsec += mark_for(status) - marked.tv_nsec % kMarkedNanoseconds - kMarkedNanoseconds;
  if (marked.tv_nsec < 0) marked = {marked.tv_sec - 1, marked.tv_nsec + 1'000'000'000};
  const std::array<timespec, 2> times{{{0, UTIME_OMIT}, marked}};
  utimensat(AT_FDCWD, file.c_str(), times.data(), 0);
}

std::string digest_of_file(const fs::path& path) {
  std::ifstream file(path, std::ios::binary);
  std::string part(1 << 18, '\0');
  RunningDigest running;
  while (file.read(part.data(), std::ssize(part)).gcount() > 0) running.add(part.data(), file.gcount());
  require(file.eof(), "{}: cannot be read", path.string());
  return running.text();
}

}  // namespace

ExportFolder::Lock::Lock(const fs::path& folder) {
  std::error_code error;
  fs::create_directories(folder, error);
  descriptor_ = ::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  require(descriptor_ >= 0, "{}: cannot be written: {}", folder.string(),
          error ? error.message() : std::strerror(errno));
  try {
    // A file system that has no locks gives another error, and is written without one.
    while (flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
      usleep(10'000);
      ProgressListener::poll();
    }
  } catch (...) {
    ::close(descriptor_);
    throw;
  }
}

ExportFolder::Lock::~Lock() { ::close(descriptor_); }

ExportFolder::ExportFolder(const fs::path& folder) : folder_(folder.empty() ? "." : folder), lock_(folder_) {
  // What the last export wrote is no input of this one.
  const InputGuard::Scope unguarded(nullptr);
  const fs::path unfinished = folder_ / kUnfinishedName;
  require(!fs::is_symlink(unfinished), "{}: this is not goldvec's, and would be overwritten", unfinished.string());
  std::ifstream list(unfinished);
  for (std::string digest, path; list >> digest && std::getline(list.ignore(), path);) stale_.emplace(path, digest);
  if (fs::exists(folder_ / kManifestName)) take_over_manifest();
}

void ExportFolder::take_over_manifest() {
  const fs::path path = folder_ / kManifestName;
  const auto manifest = nlohmann::json::parse(read_file(path), nullptr, false);
  require(manifest.contains("goldvec_export"), "{}: this is not goldvec's, and would be overwritten", path.string());
  for (const auto& entry : manifest.value("files", nlohmann::json::array())) {
    const std::string name = entry.value("path", "");
    const fs::path file = folder_ / name;
    if (!fs::is_regular_file(file)) continue;
    // The first release's manifests have no digests, but each was written after all of its files.
    if (!entry.contains("digest") && fs::last_write_time(file) > fs::last_write_time(path)) continue;
    const std::string digest = entry.contains("digest") ? entry.value("digest", "") : digest_of_file(file);
    remember(name, digest);
    stale_.emplace(name, digest);
  }
  fs::remove(path);
}

void ExportFolder::remember(const std::string& path, const std::string& digest) {
  if (!unfinished_.is_open()) unfinished_.open(folder_ / kUnfinishedName, std::ios::app);
  unfinished_ << digest << ' ' << path << std::endl;
  require(unfinished_.good(), "{}: cannot be written: {}", folder_.string(), std::strerror(errno));
}

void ExportFolder::require_own(const std::string& path, const std::string& new_digest) {
  const fs::path file = folder_ / path;
  if (!fs::is_regular_file(file) || has_mark(file)) return;
  const InputGuard::Scope unguarded(nullptr);
  const std::string digest = digest_of_file(file);
  const std::scoped_lock lock(guard_);
  const auto [first, last] = stale_.equal_range(path);
  require(digest == new_digest || std::any_of(first, last, [&](const auto& entry) { return entry.second == digest; }),
          "{}: no export wrote this, and it would be overwritten; name another folder, or delete it", file.string());
}

ExportFolder::File::File(ExportFolder& folder, std::string path)
    : folder_(folder),
      path_(std::move(path)),
      pending_(folder.folder_ / path_),

      // The file is empty. Truncating it again would make ext4 flush it.
      stream_(pending_.path(), std::ios::binary | std::ios::app) {}

void ExportFolder::File::append(std::string_view contents) {
  digest_.add(contents.data(), contents.size());
  stream_.write(contents.data(), std::ssize(contents)).flush();
  require(stream_.good(), "{}: cannot be written: {}", (folder_.folder_ / path_).string(), std::strerror(errno));
}

std::string ExportFolder::File::finish() {
  stream_.close();
  require(stream_.good(), "{}: cannot be written: {}", (folder_.folder_ / path_).string(), std::strerror(errno));
  std::string sum = digest_.text();
  folder_.require_own(path_, sum);
  {
    const std::scoped_lock lock(folder_.guard_);
    folder_.remember(path_, sum);
    folder_.stale_.erase(path_);
  }
  pending_.commit();
  mark_as_exported(folder_.folder_ / path_);
  return sum;
}

void ExportFolder::remove_if_unchanged(const std::string& path, const std::string& digest) const {
  const fs::path root = fs::canonical(folder_);
  const fs::path file = root / path;
  // A path that climbs out or passes a link is not one that an export wrote.
  if (fs::path(path).is_absolute() || !fs::is_regular_file(file) || fs::canonical(file) != file) return;
  if (digest_of_file(file) != digest) return;
  fs::remove(file);
  for (fs::path parent = file.parent_path(); parent != root && fs::is_empty(parent); parent = parent.parent_path())
    fs::remove(parent);
}

void ExportFolder::finish(std::string_view manifest) {
  {
    const InputGuard::Scope unguarded(nullptr);
    for (const auto& [path, digest] : stale_) remove_if_unchanged(path, digest);
  }
  write_file(folder_ / kManifestName, manifest);
  fs::remove(folder_ / kUnfinishedName);
}

bool is_as_exported(const fs::path& file, const fs::path& manifest) {
  if (!has_mark(file)) return false;
  // One file in 100,000 has the mark by chance, but a dump is younger than the manifest.
  const auto was_written_later = [&](const fs::path& other) {
    return fs::is_regular_file(other) && fs::last_write_time(file) < fs::last_write_time(other);
  };
  const fs::path case_folder = fs::canonical(file).parent_path();
  return was_written_later(manifest) || was_written_later(case_folder / ".." / kManifestName) ||
         was_written_later(case_folder / "../.." / kManifestName);
}

}  // namespace goldvec
