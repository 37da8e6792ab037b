#pragma once

#include "goldvec/sim/support/files.hpp"

namespace goldvec {

/// While it lives, no file that the process has read can be replaced. That covers the inputs which only another input
/// names, such as an ONNX file's data or the files of a folder.
class InputGuard {
 public:
  InputGuard();
  InputGuard(const InputGuard&) = delete;
  InputGuard& operator=(const InputGuard&) = delete;
  ~InputGuard();

  /// For a command that goes on to read what it wrote last time.
  static void no_more_inputs();

  static void note_input(const fs::path& file);
  /// `file` is canonical.
  static void require_replaceable(const fs::path& file);
};

}  // namespace goldvec
