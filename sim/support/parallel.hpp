#pragma once

#include <cstddef>
#include <functional>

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

}  // namespace goldvec
