#include "goldvec/sim/support/input_guard.hpp"

#include <utility>

namespace goldvec {
namespace {

thread_local InputGuard* current_guard = nullptr;

}  // namespace

InputGuard::Scope::Scope(InputGuard* guard) : outer_(std::exchange(current_guard, guard)) {}

InputGuard::Scope::~Scope() { current_guard = outer_; }

InputGuard::InputGuard(std::span<const fs::path> read_earlier) : paths_(read_earlier.begin(), read_earlier.end()) {}

std::vector<fs::path> InputGuard::files() const {
  const std::scoped_lock lock(lock_);
  return {paths_.begin(), paths_.end()};
}

InputGuard* InputGuard::current() { return current_guard; }

void InputGuard::no_more_inputs() {
  if (current_guard == nullptr) return;
  const std::scoped_lock lock(current_guard->lock_);
  current_guard->is_noting_ = false;
}

void InputGuard::note_input(const fs::path& file) {
  if (current_guard == nullptr) return;
  fs::path canonical = fs::weakly_canonical(fs::absolute(file));
  const std::scoped_lock lock(current_guard->lock_);
  if (current_guard->is_noting_) current_guard->paths_.insert(std::move(canonical));
}

void InputGuard::require_replaceable(const fs::path& file) {
  if (current_guard == nullptr) return;
  const std::scoped_lock lock(current_guard->lock_);
  const auto input = current_guard->paths_.find(file);
  if (input != current_guard->paths_.end()) require_distinct({&file, 1}, {&*input, 1});
}

std::vector<fs::path> files_read_by(const std::function<void()>& load) {
  std::vector<fs::path> files;
  {
    const InputGuard listener;
    load();
    files = listener.files();
  }
  for (const fs::path& file : files) InputGuard::note_input(file);
  return files;
}

}  // namespace goldvec
