#pragma once

#include <functional>
#include <mutex>
#include <set>

#include "goldvec/sim/support/files.hpp"

namespace goldvec {

/// While it lives, the work that this thread starts cannot replace a file that it has read. That covers the inputs
/// which only another input names, such as an ONNX file's data or the files of a folder.
class InputGuard {
 public:
  /// Makes `guard` this thread's for a while. Null leaves the thread unguarded.
  class Scope {
   public:
    explicit Scope(InputGuard* guard);
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;
    ~Scope();

   private:
    InputGuard* outer_;
  };

  /// `read_earlier` are the canonical paths of the files that the work's arguments were loaded from.
  explicit InputGuard(std::span<const fs::path> read_earlier = {});

  std::vector<fs::path> files() const;

  /// Null if this thread has none.
  static InputGuard* current();

  /// For a command that goes on to read what it wrote last time.
  static void no_more_inputs();

  static void note_input(const fs::path& file);
  /// `file` is canonical.
  static void require_replaceable(const fs::path& file);

 private:
  mutable std::mutex lock_;
  bool is_noting_ = true;
  std::set<fs::path> paths_;
  Scope scope_{this};
};

/// Runs `load`, and returns the files that it read. They count as the current guard's inputs too.
std::vector<fs::path> files_read_by(const std::function<void()>& load);

}  // namespace goldvec
