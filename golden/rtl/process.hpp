#pragma once

#include <optional>

#include "goldvec/sim/support/files.hpp"

namespace goldvec::rtl {

/// A new, private folder among the temporary files, which goes when this does.
class ScratchFolder {
 public:
  ScratchFolder();
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;
  ~ScratchFolder();

  const fs::path& path() const { return path_; }

 private:
  fs::path path_;
};

/// Waits until no other thread or process holds the same file.
class FileLock {
 public:
  explicit FileLock(const fs::path& path);
  FileLock(const FileLock&) = delete;
  FileLock& operator=(const FileLock&) = delete;
  ~FileLock();

 private:
  int descriptor_;
};

struct ProgramResult {
  bool succeeded;
  std::string output;
  std::string errors;
};

/// Runs a program from the PATH in `folder`, with no shell. Absent if there is no such program.
std::optional<ProgramResult> run_program(std::vector<std::string> arguments, const fs::path& folder);

}  // namespace goldvec::rtl
