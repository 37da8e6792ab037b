#pragma once

#include "goldvec/golden/rtl/simulation.hpp"
#include "goldvec/sim/support/error.hpp"

namespace goldvec::rtl {

template <class... Args>
[[noreturn]] void violation(fmt::format_string<Args...> format, Args&&... args) {
  throw Violation(fmt::format(format, std::forward<Args>(args)...));
}

/// Watches a channel that the design drives: once VALID is high, it and the payload must stay until READY.
class HoldRule {
 public:
  HoldRule(Port valid, Port ready, std::vector<Port> payload)
      : valid_(valid), ready_(ready), payload_(std::move(payload)) {}

  /// Just before each rising edge. Returns whether a beat passes.
  bool sample() {
    if (waiting_) check();
    const bool was_waiting = std::exchange(waiting_, valid_.is_high() && !ready_.is_high());
    if (waiting_ && !was_waiting) {
      held_.clear();
      for (const Port& port : payload_) held_.insert(held_.end(), port.bytes().begin(), port.bytes().end());
    }
    return valid_.is_high() && ready_.is_high();
  }

 private:
  void check() const {
    if (!valid_.is_high()) violation("{} fell during a stall, before its beat was taken", valid_.name());
    auto held = held_.begin();
    for (const Port& port : payload_) {
      if (!std::equal(port.bytes().begin(), port.bytes().end(), held))
        violation("{} changed during a stall, while {} was high and {} low", port.name(), valid_.name(), ready_.name());
      held += std::ssize(port.bytes());
    }
  }

  Port valid_, ready_;
  std::vector<Port> payload_;
  bool waiting_ = false;
  std::vector<uint8_t> held_;
};

}  // namespace goldvec::rtl
