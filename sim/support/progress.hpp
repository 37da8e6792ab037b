#pragma once

#include <atomic>
#include <chrono>
#include <functional>
#include <string>
#include <utility>

namespace goldvec {

/// While it lives, it hears about the work that this thread starts, a few times a second. Its callback runs only on
/// this thread, and may throw to stop the work.
class ProgressListener {
 public:
  /// `label` is empty for work whose length is unknown.
  using Callback = std::function<void(std::string_view label, size_t done, size_t total)>;

  explicit ProgressListener(Callback callback);
  ProgressListener(const ProgressListener&) = delete;
  ProgressListener& operator=(const ProgressListener&) = delete;
  ~ProgressListener();

  /// One that hears nothing, for work that holds a lock which the outer listener's owner may be waiting for.
  static ProgressListener deaf() {
    return ProgressListener([](std::string_view, size_t, size_t) {});
  }

  /// Calls this thread's listener, if it has one and it is time. parallel_for does so between tasks.
  static void poll();

 private:
  Callback callback_;
  ProgressListener* outer_;
  std::chrono::steady_clock::time_point due_;
};

/// Counts the steps of one piece of long work, from any thread.
class Progress {
 public:
  Progress(std::string_view label, size_t total);
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;
  ~Progress();

  void step() {
    ++done_;
    ProgressListener::poll();
  }

 private:
  friend class ProgressListener;

  std::string_view label_;
  size_t total_;
  std::atomic<size_t> done_ = 0;
  const Progress* outer_;
};

/// The text for one line of a terminal that rewrites itself.
class ProgressLine {
 public:
  /// The text that moves the line on; empty while the work is young, so that quick work stays silent.
  std::string update(std::string_view label, size_t done, size_t total);
  std::string wipe() { return width_ == 0 ? "" : "\r" + std::string(std::exchange(width_, 0), ' ') + "\r"; }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
  size_t width_ = 0;
};

}  // namespace goldvec
