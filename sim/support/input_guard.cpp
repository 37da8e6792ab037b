#include "goldvec/sim/support/input_guard.hpp"

#include <mutex>
#include <set>

namespace goldvec {
namespace {

struct GuardedFiles {
  std::mutex lock;
  bool is_noting = false;
  std::set<fs::path> paths;
};

GuardedFiles& guarded_files() {
  // Never destroyed, since a daemon thread may still be reading files at exit.
  static GuardedFiles& files = *new GuardedFiles;
  return files;
}

}  // namespace

InputGuard::InputGuard() {
  const std::scoped_lock lock(guarded_files().lock);
  guarded_files().is_noting = true;
}

InputGuard::~InputGuard() {
  const std::scoped_lock lock(guarded_files().lock);
  guarded_files().is_noting = false;
  guarded_files().paths.clear();
}

void InputGuard::no_more_inputs() {
  const std::scoped_lock lock(guarded_files().lock);
  guarded_files().is_noting = false;
}

void InputGuard::note_input(const fs::path& file) {
  const std::scoped_lock lock(guarded_files().lock);
  if (guarded_files().is_noting) guarded_files().paths.insert(fs::weakly_canonical(fs::absolute(file)));
}

void InputGuard::require_replaceable(const fs::path& file) {
  const std::scoped_lock lock(guarded_files().lock);
  const auto input = guarded_files().paths.find(file);
  if (input != guarded_files().paths.end()) require_distinct({&file, 1}, {&*input, 1});
}

}  // namespace goldvec
