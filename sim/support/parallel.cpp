#include "goldvec/sim/support/parallel.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>

#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <exception>
#include <memory>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

thread_local bool inside_task = false;

}  // namespace

void set_thread_count(int count) {
  static std::unique_ptr<tbb::global_control> limit;
  limit.reset();
  if (count > 0) limit = std::make_unique<tbb::global_control>(tbb::global_control::max_allowed_parallelism, count);
}

int thread_count() {
  if (inside_task) return 1;
  static const auto cores = static_cast<size_t>(tbb::info::default_concurrency());
  return static_cast<int>(
      std::min(cores, tbb::global_control::active_value(tbb::global_control::max_allowed_parallelism)));
}

void parallel_for(size_t count, const std::function<void(size_t)>& task) {
  const size_t workers = count > 1 ? std::min<size_t>(count, thread_count()) : 1;
  if (workers == 1) {
    for (size_t i = 0; i < count; ++i) {
      task(i);
      if (count > 1) ProgressListener::poll();
    }
    return;
  }
  // Tasks start in index order, which makes the reported error repeatable and lets ordered_pipeline wait.
  std::atomic<size_t> next = 0;
  std::mutex guard;
  std::pair<size_t, std::exception_ptr> failure{count, nullptr};
  const auto work = [&, input_guard = InputGuard::current()](size_t) {
    const InputGuard::Scope guarded(input_guard);
    inside_task = true;
    for (size_t i = next++; i < count; i = next++) {
      try {
        task(i);
        ProgressListener::poll();
      } catch (...) {
        next = count;
        const std::scoped_lock lock(guard);
        if (i < failure.first) failure = {i, std::current_exception()};
      }
    }
    inside_task = false;
  };
#ifdef __SANITIZE_THREAD__
  // ThreadSanitizer cannot see how an uninstrumented TBB orders its tasks, so it gets threads that it knows.
  std::vector<std::jthread> threads;
  while (threads.size() + 1 < workers) threads.emplace_back(work, threads.size());
  work(threads.size());
  threads.clear();
#else
  tbb::parallel_for(size_t{0}, workers, work, tbb::simple_partitioner());
#endif
  if (failure.second) std::rethrow_exception(failure.second);
}

void ordered_pipeline(size_t count, const std::function<std::function<void()>(size_t)>& produce) {
  std::mutex guard;
  std::condition_variable changed;
  size_t turn = 0;
  bool failed = false;
  parallel_for(count, [&](size_t i) {
    std::unique_lock lock(guard, std::defer_lock);
    try {
      const auto consume = produce(i);
      lock.lock();
      changed.wait(lock, [&] { return failed || turn == i; });
      if (!failed) consume();
      ++turn;
      changed.notify_all();
    } catch (...) {
      if (!lock.owns_lock()) lock.lock();
      failed = true;
      changed.notify_all();
      throw;
    }
  });
}

}  // namespace goldvec
