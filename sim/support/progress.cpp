#include "goldvec/sim/support/progress.hpp"

#include <fmt/format.h>

namespace goldvec {
namespace {

constexpr std::chrono::milliseconds kPollInterval{100};
thread_local ProgressListener* current_listener = nullptr;
thread_local const Progress* current_progress = nullptr;

}  // namespace

ProgressListener::ProgressListener(Callback callback)
    : callback_(std::move(callback)),
      outer_(std::exchange(current_listener, this)),
      due_(std::chrono::steady_clock::now() + kPollInterval) {}

ProgressListener::~ProgressListener() { current_listener = outer_; }

void ProgressListener::poll() {
  ProgressListener* listener = current_listener;
  if (listener == nullptr || std::chrono::steady_clock::now() < listener->due_) return;
  listener->due_ = std::chrono::steady_clock::now() + kPollInterval;
  const Progress* progress = current_progress;
  progress == nullptr ? listener->callback_("", 0, 0)
                      : listener->callback_(progress->label_, progress->done_, progress->total_);
}

Progress::Progress(std::string_view label, size_t total)
    : label_(label), total_(total), outer_(std::exchange(current_progress, this)) {}

Progress::~Progress() { current_progress = outer_; }

std::string ProgressLine::update(std::string_view label, size_t done, size_t total) {
  if (label.empty() || std::chrono::steady_clock::now() - start_ < std::chrono::seconds(1)) return "";
  const std::string text = fmt::format("{}: {} of {}", label, done, total);
  width_ = std::max(width_, text.size());
  return fmt::format("\r{:{}}", text, width_);
}

}  // namespace goldvec
