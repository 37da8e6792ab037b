#pragma once

#include "goldvec/golden/rtl/axi_rules.hpp"
#include "goldvec/golden/rtl/ddr.hpp"
#include "goldvec/golden/rtl/stalls.hpp"

namespace goldvec::rtl {

/// What one stream carries in one run. The first byte goes in the lowest bits, and the last beat has TLAST.
struct Packet {
  std::span<std::byte> bytes;
  std::vector<size_t> segments{};  ///< as in Flow
};

/// The DMA's side of an AXI-Stream port. In each cycle it drives, and then samples.
class StreamEnd {
 public:
  void begin(Packet packet);
  Flow& flow() { return flow_; }
  size_t beat_bytes() const { return data_.bytes().size(); }
  /// How far it came, and what it waits for.
  std::string state() const;

 protected:
  StreamEnd(const Simulation& simulation, const std::string& name, bool is_output, Stalls stalls);

  /// Of the beat that is next at the port.
  std::span<std::byte> beat() const {
    const std::span<std::byte> rest = bytes_.subspan(flow_.at_port * beat_bytes());
    return rest.first(std::min(rest.size(), beat_bytes()));
  }
  bool is_last_beat() const { return flow_.at_port + 1 == flow_.beats; }

  std::string name_;
  Port data_, valid_, ready_, keep_, strobe_, last_;
  Stalls stalls_;
  Flow flow_;
  std::span<std::byte> bytes_;
};

class StreamSender : public StreamEnd {
 public:
  StreamSender(const Simulation& simulation, const std::string& name, Stalls stalls)
      : StreamEnd(simulation, name, false, stalls) {}

  void drive();
  /// Returns whether a beat passes.
  bool sample();
  /// Whether it is held up by the design alone, if at all.
  bool waits() const { return offering_ || flow_.at_port == flow_.beats; }

 private:
  bool offering_ = false;
};

class StreamReceiver : public StreamEnd {
 public:
  StreamReceiver(const Simulation& simulation, const std::string& name, bool expects_last, Stalls stalls);

  void drive();
  bool sample();
  bool waits() const { return ready_.is_high() || awaits_valid() || flow_.at_port == flow_.beats; }
  const Port& valid() const { return valid_; }

  /// With stalls, TREADY stays low until a packet's first TVALID, as AXI allows. This ends that, if it is so.
  bool stop_awaiting_valid();

 private:
  bool awaits_valid() const { return stalls_.ever() && flow_.at_port == 0 && !valid_seen_; }
  void take();

  HoldRule rule_;
  bool expects_last_;
  bool valid_seen_ = false;
};

}  // namespace goldvec::rtl
