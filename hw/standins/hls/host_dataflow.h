// Runs the stages of a DATAFLOW region side by side, over channels of bounded depth. Where the hardware would hang, it
// throws a Violation. Each stage also keeps a clock, and blocks carry it from one stage to the next.
#pragma once

#include <algorithm>
#include <condition_variable>
#include <cstdint>
#include <deque>
#include <exception>
#include <functional>
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

namespace hls {
namespace host {

/// The kernel did what would hang or be undefined on the device.
struct Violation : std::runtime_error {
  using std::runtime_error::runtime_error;
};

struct Clock {
  int64_t now = 0;
  int64_t busy = 0;  ///< without the waits for other stages

  void spend(int64_t cycles) {
    now += cycles;
    busy += cycles;
  }
  void wait_until(int64_t time) { now = std::max(now, time); }
};

inline Clock& clock() {
  static thread_local Clock own;
  return own;
}

/// Each stage's clock at the end of the last region that this thread ran.
inline std::map<std::string, Clock>& last_run() {
  static thread_local std::map<std::string, Clock> clocks;
  return clocks;
}

class Region {
 public:
  using Lock = std::unique_lock<std::mutex>;

  Region() { open() = this; }
  Region(const Region&) = delete;
  Region& operator=(const Region&) = delete;
  ~Region() { open() = nullptr; }

  /// The region whose channels this thread is declaring; null outside one.
  static Region*& open() {
    static thread_local Region* region = nullptr;
    return region;
  }

  void add_stage(const char* name, std::function<void()> body) {
    stages_.emplace_back();
    stages_.back().name = name;
    stages_.back().body = std::move(body);
  }
  void add_channel(std::function<bool()> is_empty) { channels_.push_back(std::move(is_empty)); }

  Lock lock() { return Lock(guard_); }

  /// Blocks the calling stage until `ready`.
  void wait(Lock& lock, const char* action, const char* channel, const std::function<bool()>& ready) {
    if (ready()) return;
    Stage& stage = *running();
    stage.awaited = &ready;
    stage.action = action;
    stage.channel = channel;
    changed();
    stage.wake.wait(lock, [&] { return failure_ != nullptr || ready(); });
    stage.awaited = nullptr;
    if (failure_) throw host::Violation("another stage failed");
  }

  /// Under the lock: wakes the stages that can go on, or all if none ever will.
  void changed() {
    const auto is_stuck = [](const Stage& stage) { return stage.awaited != nullptr && !(*stage.awaited)(); };
    const bool halted = std::all_of(stages_.begin(), stages_.end(),
                                    [&](const Stage& stage) { return stage.finished || is_stuck(stage); });
    if (halted && !failure_ && std::any_of(stages_.begin(), stages_.end(), is_stuck))
      failure_ = std::make_exception_ptr(host::Violation(deadlock_message()));
    for (Stage& stage : stages_) {
      if (stage.awaited != nullptr && (failure_ || !is_stuck(stage))) stage.wake.notify_one();
    }
  }

  void join() {
    std::vector<std::thread> threads;
    for (Stage& stage : stages_) threads.emplace_back([&] { run(stage); });
    for (std::thread& thread : threads) thread.join();
    if (failure_) std::rethrow_exception(failure_);
    for (const auto& is_empty : channels_) {
      if (!is_empty()) throw host::Violation("data was left in a channel between two stages");
    }
    last_run().clear();
    for (const Stage& stage : stages_) last_run()[stage.name] = stage.clock;
  }

 private:
  struct Stage {
    const char* name = "";
    std::function<void()> body;
    const std::function<bool()>* awaited = nullptr;
    const char* action = "";
    const char* channel = "";
    std::condition_variable wake;
    bool finished = false;
    Clock clock;
  };

  static Stage*& running() {
    static thread_local Stage* stage = nullptr;
    return stage;
  }

  void run(Stage& stage) {
    running() = &stage;
    std::exception_ptr failure;
    try {
      stage.body();
    } catch (...) {
      failure = std::current_exception();
    }
    const Lock held = lock();
    if (!failure_) failure_ = failure;
    stage.finished = true;
    stage.clock = clock();
    changed();
  }

  std::string deadlock_message() const {
    std::string text = "deadlock";
    for (const Stage& stage : stages_) {
      if (!stage.finished)
        text.append("; ")
            .append(stage.name)
            .append(" waits to ")
            .append(stage.action)
            .append(" ")
            .append(stage.channel);
    }
    return text;
  }

  std::mutex guard_;
  std::deque<Stage> stages_;
  std::vector<std::function<bool()>> channels_;
  std::exception_ptr failure_;
};

/// A queue. Inside a region it blocks at either end; outside, it is a port, unbounded and an error to read when empty.
template <class T>
class Channel {
 public:
  explicit Channel(const char* name) : name_(name) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;

  bool empty() const { return items_.empty(); }
  size_t size() const { return items_.size(); }
  void set_depth(size_t depth) { depth_ = depth; }
  void must_end_empty() {
    if (region_ != nullptr) region_->add_channel([this] { return empty(); });
  }

  void write(T item) {
    if (region_ == nullptr) return items_.push_back(std::move(item));
    Region::Lock lock = region_->lock();
    region_->wait(lock, "write", name_, [this] { return size() < depth_; });
    items_.push_back(std::move(item));
    region_->changed();
  }

  T read() {
    if (region_ == nullptr) return take();
    Region::Lock lock = region_->lock();
    region_->wait(lock, "read", name_, [this] { return !empty(); });
    T item = take();
    region_->changed();
    return item;
  }

 private:
  T take() {
    if (empty()) throw host::Violation(std::string("read from the empty stream ") + name_);
    T item = std::move(items_.front());
    items_.pop_front();
    return item;
  }

  const char* name_;
  Region* region_ = Region::open();
  size_t depth_ = 2;  // as in Vitis
  std::deque<T> items_;
};

}  // namespace host
}  // namespace hls
