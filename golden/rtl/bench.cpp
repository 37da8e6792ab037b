#include "goldvec/golden/rtl/bench.hpp"

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/progress.hpp"
#include "goldvec/sim/support/text.hpp"

namespace goldvec::rtl {
namespace {

constexpr int kResetCycles = 16;
/// After a run, for a beat too many to show.
constexpr int kLingerCycles = 64;
/// AXI-Lite's five channels draw their stalls first.
constexpr uint64_t kFirstStream = 5;

}  // namespace

Bench::Bench(const Design& design, Wiring wiring, const Conditions& conditions)
    : wiring_(std::move(wiring)),
      conditions_(conditions),
      simulation_(design, Random(conditions.seed).between(1, INT32_MAX)),
      clock_(simulation_.wire(wiring_.clock, Direction::input)),
      reset_(simulation_.wire(wiring_.reset, Direction::input)),
      receiver_(simulation_, wiring_.output, wiring_.output_has_last,
                {conditions.stall_percent, conditions.seed, kFirstStream}),
      ddr_(conditions.ddr_beats_per_cycle) {
  if (!wiring_.control.empty())
    control_.emplace(simulation_, wiring_.control, conditions.stall_percent, conditions.seed);
  for (const std::string& name : wiring_.inputs)
    senders_.emplace_back(simulation_, name,
                          Stalls(conditions.stall_percent, conditions.seed, kFirstStream + 1 + senders_.size()));
  for (StreamSender& sender : senders_) flows_.push_back(&sender.flow());
  flows_.push_back(&receiver_.flow());
  for (const auto& [name, value] : wiring_.pins) {
    const Port pin = simulation_.port(name, Direction::input);
    // A negative value keeps only the pin's own bits.
    const bool fits_signed = pin.bits() < 32 && sign_extend(value, pin.bits()) == static_cast<int32_t>(value);
    pin.set_number(fits_signed ? value & ((1U << pin.bits()) - 1) : value);
  }
  reset_.set(!wiring_.reset_is_low);
  try {
    simulation_.evaluate();
  } catch (const Violation& failure) {
    // Its initial blocks failed, as for want of a memory file.
    reject("{}", failure.what());
  }
}

template <class Action>
auto Bench::timed(Action action) {
  try {
    reset_once();
    return action();
  } catch (const Violation& broken) {
    violation("{} (at cycle {})", broken.what(), cycle_);
  }
}

void Bench::reset_once() {
  if (cycle_ > 0) return;
  for (; cycle_ < kResetCycles; ++cycle_) {
    for (const bool level : {false, true}) {
      clock_.set(level);
      simulation_.evaluate();
    }
  }
  std::vector<Port> valids = control_ ? control_->valids() : std::vector<Port>{};
  valids.push_back(receiver_.valid());
  for (const Port& valid : valids) {
    if (valid.is_high()) violation("{} is high during reset", valid.name());
  }
  reset_.set(wiring_.reset_is_low);
}

bool Bench::tick() {
  ddr_.serve(flows_);
  for (StreamSender& sender : senders_) sender.drive();
  receiver_.drive();
  if (control_) control_->drive();
  clock_.set(false);
  simulation_.evaluate();

  bool moved = receiver_.sample();
  for (StreamSender& sender : senders_) moved = sender.sample() || moved;
  if (control_) control_->sample();
  clock_.set(true);
  simulation_.evaluate();
  if (++cycle_ % (1 << 14) == 0) ProgressListener::poll();
  return moved;
}

void Bench::finish_access() {
  for (int64_t waited = 0; control_->busy(); waited += control_->waits() ? 1 : 0) {
    if (waited > conditions_.watchdog) violation("deadlock: {}", control_->state());
    tick();
  }
}

void Bench::write(pl::RegisterWrite write) {
  timed([&] {
    control_.value().begin_write(write.offset, write.value);
    finish_access();
  });
}

uint32_t Bench::read(uint32_t offset) {
  return timed([&] {
    control_.value().begin_read(offset);
    finish_access();
    return control_->value();
  });
}

void Bench::stream() {
  int64_t waited = 0;
  while (!std::all_of(flows_.begin(), flows_.end(), [](const Flow* flow) { return flow->finished(); })) {
    if (tick()) {
      waited = 0;
    } else if (receiver_.waits() && std::all_of(senders_.begin(), senders_.end(), std::mem_fn(&StreamSender::waits))) {
      if (++waited > conditions_.watchdog) report_deadlock();
    }
  }
}

void Bench::report_deadlock() {
  if (receiver_.stop_awaiting_valid()) {
    for (int offered = 0; offered < kLingerCycles; offered += receiver_.waits() ? 1 : 0) {
      tick();
      if (receiver_.valid().is_high())
        violation("deadlock: {} waits for TREADY, which AXI forbids", receiver_.valid().name());
    }
  }
  std::vector<std::string> states;
  for (const StreamSender& sender : senders_) states.push_back(sender.state());
  states.push_back(receiver_.state());
  violation("deadlock: no beat moved for {} cycles; {}", conditions_.watchdog, fmt::join(states, "; "));
}

void Bench::await_done() {
  const auto [offset, mask] = *wiring_.done;
  const int64_t deadline = cycle_ + conditions_.watchdog;
  do {
    if (cycle_ > deadline)
      violation("deadlock: every stream is complete, but {} never says done (bits {:#x} at offset {:#x})",
                wiring_.control, mask, offset);
    control_->begin_read(offset);
    finish_access();
  } while ((control_->value() & mask) != mask);
}

int64_t Bench::run(std::vector<Packet> inputs, Packet output) {
  return timed([&] {
    // As on the board, the streams are armed before the start.
    for (size_t i = 0; i < senders_.size(); ++i) senders_[i].begin(std::move(inputs.at(i)));
    receiver_.begin(std::move(output));
    const int64_t begun = cycle_;
    if (wiring_.start) {
      control_->begin_write(wiring_.start->offset, wiring_.start->value);
      finish_access();
    }
    stream();
    const int64_t cycles = cycle_ - begun;
    if (wiring_.done) await_done();
    for (int i = 0; i < kLingerCycles; ++i) tick();
    return cycles;
  });
}

}  // namespace goldvec::rtl
