#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <mutex>
#include <span>
#include <vector>

namespace goldvec {

/// Limits the whole process to `count` threads; 0 restores all cores.
void set_thread_count(int count);

/// The threads that a parallel_for started here would use.
int thread_count();

/// Calls `task(0)` to `task(count - 1)` on all threads. Inside another parallel_for it is a plain loop, so a task
/// may use thread-local scratch memory. If tasks throw, the exception of the lowest index is rethrown.
void parallel_for(size_t count, const std::function<void(size_t)>& task);

/// Calls `produce(i)` on all threads, and the function that each returns one at a time in order of `i`.
/// Only a few results exist at once.
void ordered_pipeline(size_t count, const std::function<std::function<void()>(size_t)>& produce);

/// Lends objects to tasks, so that large buffers are allocated once a thread and not once a task.
template <class T>
class Pool {
 public:
  /// It comes back when the last copy of the pointer goes, which must be before the pool does.
  std::shared_ptr<T> borrow() {
    const std::scoped_lock lock(guard_);
    if (idle_.empty()) idle_.push_back(all_.emplace_back(std::make_unique<T>()).get());
    T* item = idle_.back();
    idle_.pop_back();
    return {item, [this](T* returned) {
              const std::scoped_lock again(guard_);
              idle_.push_back(returned);
            }};
  }

  /// Every object that was ever lent. Not while tasks run.
  std::span<const std::unique_ptr<T>> all() const { return all_; }

 private:
  std::mutex guard_;
  std::vector<std::unique_ptr<T>> all_;
  std::vector<T*> idle_;
};

}  // namespace goldvec
