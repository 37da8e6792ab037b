#include "goldvec/golden/rtl/axi_stream.hpp"

#include "goldvec/sim/support/integers.hpp"

namespace goldvec::rtl {
namespace {

Direction towards(bool is_output) { return is_output ? Direction::output : Direction::input; }

bool has_low_ones(const Port& port, size_t count) {
  for (size_t bit = 0; bit < std::min<size_t>(count, port.bits()); ++bit) {
    if ((port.bytes()[bit / 8] >> (bit % 8) & 1) == 0) return false;
  }
  return true;
}

}  // namespace

StreamEnd::StreamEnd(const Simulation& simulation, const std::string& name, bool is_output, Stalls stalls)
    : name_(name),
      data_(simulation.port(name + "_TDATA", towards(is_output))),
      valid_(simulation.wire(name + "_TVALID", towards(is_output))),
      ready_(simulation.wire(name + "_TREADY", towards(!is_output))),
      keep_(simulation.optional_port(name + "_TKEEP", towards(is_output))),
      strobe_(simulation.optional_port(name + "_TSTRB", towards(is_output))),
      last_(simulation.optional_port(name + "_TLAST", towards(is_output))),
      stalls_(stalls),
      flow_{is_output} {
  require(data_.bits() % 8 == 0, "{} has {} bits, which are not whole bytes", data_.name(), data_.bits());
}

void StreamEnd::begin(Packet packet) {
  bytes_ = packet.bytes;
  flow_ = {flow_.is_output, ceil_div(bytes_.size(), beat_bytes()), std::move(packet.segments)};
}

std::string StreamEnd::state() const {
  if (flow_.at_port == flow_.beats) return fmt::format("{} is complete", name_);
  return fmt::format("{} hangs after {} of {} beats, with {} low", name_, flow_.at_port, flow_.beats,
                     (flow_.is_output ? valid_ : ready_).name());
}

void StreamSender::drive() {
  const bool stalled = stalls_.next();
  if (offering_) return;
  offering_ = !stalled && flow_.lets_port_move();
  if (offering_) {
    const std::span<std::byte> bytes = beat();
    std::memcpy(data_.bytes().data(), bytes.data(), bytes.size());
    std::fill(data_.bytes().begin() + std::ssize(bytes), data_.bytes().end(), 0);
    keep_.set_ones(bytes.size());
    strobe_.set_ones(bytes.size());
    last_.set_ones(is_last_beat() ? 1 : 0);
  } else if (valid_.is_high()) {
    // A design that reads without TVALID must go wrong.
    for (uint8_t& byte : data_.bytes()) byte ^= 0xA5;
  }
  valid_.set(offering_);
}

bool StreamSender::sample() {
  if (!offering_ || !ready_.is_high()) return false;
  offering_ = false;
  ++flow_.at_port;
  return true;
}

StreamReceiver::StreamReceiver(const Simulation& simulation, const std::string& name, bool expects_last, Stalls stalls)
    : StreamEnd(simulation, name, true, stalls),
      rule_(valid_, ready_,
            {data_, keep_, strobe_, last_, simulation.optional_port(name + "_TUSER", towards(true)),
             simulation.optional_port(name + "_TID", towards(true)),
             simulation.optional_port(name + "_TDEST", towards(true))}),
      expects_last_(expects_last) {
  if (expects_last) simulation.wire(name + "_TLAST", towards(true));
}

void StreamReceiver::drive() { ready_.set(!stalls_.next() && !awaits_valid() && flow_.lets_port_move()); }

bool StreamReceiver::sample() {
  if (valid_.is_high()) {
    if (flow_.at_port == flow_.beats)
      violation(
          "{} offers a beat {}", name_,
          flow_.beats == 0 ? "before the design was started" : fmt::format("after all {} that are due", flow_.beats));
    valid_seen_ = true;
  }
  if (!rule_.sample()) return false;
  take();
  return true;
}

void StreamReceiver::take() {
  const std::span<std::byte> bytes = beat();
  if (expects_last_ && last_.is_high() != is_last_beat()) {
    if (is_last_beat())
      violation("{} is missing on the last beat, number {}, so a DMA would never finish", last_.name(), flow_.beats);
    violation("{} came early, on beat {} of {}", last_.name(), flow_.at_port + 1, flow_.beats);
  }
  if (!has_low_ones(keep_, bytes.size()))
    violation("{} leaves out bytes of beat {} of {}", keep_.name(), flow_.at_port + 1, flow_.beats);
  std::memcpy(bytes.data(), data_.bytes().data(), bytes.size());
  ++flow_.at_port;
  valid_seen_ = false;
}

bool StreamReceiver::stop_awaiting_valid() {
  if (!awaits_valid() || flow_.beats == 0) return false;
  valid_seen_ = true;
  return true;
}

}  // namespace goldvec::rtl
