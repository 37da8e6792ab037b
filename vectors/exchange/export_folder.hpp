#pragma once

#include <fstream>
#include <map>
#include <mutex>

#include "goldvec/sim/support/files.hpp"
#include "goldvec/vectors/arrays/digest.hpp"

namespace goldvec {

inline constexpr std::string_view kManifestName = "manifest.json";
inline constexpr std::string_view kSumsFolder = "accumulators";
inline constexpr std::string_view kInputsFolder = "inputs";

/// The folder that an export is being written to. It waits for any other export to that folder to end. Until finish(),
/// the folder has no manifest, and a hidden list holds what this and the earlier exports have written.
class ExportFolder {
 public:
  explicit ExportFolder(const fs::path& folder);
  ExportFolder(const ExportFolder&) = delete;
  ExportFolder& operator=(const ExportFolder&) = delete;

  /// One of its files, written in parts. Any thread may write one.
  class File {
   public:
    /// `path` is relative to the folder.
    File(ExportFolder& folder, std::string path);

    void append(std::string_view contents);
    /// Puts it in place, and returns the digest of its contents.
    std::string finish();

   private:
    ExportFolder& folder_;
    std::string path_;
    PendingFile pending_;
    std::ofstream stream_;
    RunningDigest digest_;
  };

  /// Deletes the earlier exports' other files, unless they have changed since, and then writes the manifest.
  void finish(std::string_view manifest);

 private:
  class Lock {
   public:
    explicit Lock(const fs::path& folder);
    Lock(const Lock&) = delete;
    Lock& operator=(const Lock&) = delete;
    ~Lock();

   private:
    int descriptor_;
  };

  void take_over_manifest();
  /// Rejects a file that someone else wrote or changed, such as a dump.
  void require_own(const std::string& path, const std::string& new_digest);
  void remember(const std::string& path, const std::string& digest);
  void remove_if_unchanged(const std::string& path, const std::string& digest) const;

  fs::path folder_;
  Lock lock_;
  std::mutex guard_;
  std::ofstream unfinished_;
  std::multimap<std::string, std::string> stale_;  ///< the digests that each path was written with
};

/// Whether `file` is, or links to, the very one that an export wrote: not a copy, and not written again since.
/// `manifest` is the one that describes it, if any does.
bool is_as_exported(const fs::path& file, const fs::path& manifest);

}  // namespace goldvec
