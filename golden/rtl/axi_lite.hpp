#pragma once

#include "goldvec/golden/rtl/axi_rules.hpp"
#include "goldvec/golden/rtl/stalls.hpp"

namespace goldvec::rtl {

/// The processor's side of an AXI-Lite port, one access at a time. In each cycle it drives, and then samples.
class LiteMaster {
 public:
  LiteMaster(const Simulation& simulation, const std::string& prefix, int stall_percent, uint64_t seed);

  void begin_write(uint32_t offset, uint32_t value);
  void begin_read(uint32_t offset);
  bool busy() const { return write_response_.due || read_data_.due; }
  /// Of the last read.
  uint32_t value() const { return value_; }

  void drive();
  void sample();

  /// Whether it is held up by the design alone.
  bool waits() const;
  /// What it waits for.
  std::string state() const;
  std::vector<Port> valids() const { return {write_response_.valid, read_data_.valid}; }

 private:
  struct Channel {
    Port valid, ready;
    Stalls stalls;
    bool due = false;
  };

  static Channel connect(const Simulation& simulation, const std::string& name, bool is_request, Stalls stalls);
  void take_response(Channel& channel, HoldRule& rule, Port status, bool requested);

  Channel write_address_, write_data_, write_response_, read_address_, read_data_;
  Port awaddr_, wdata_, bresp_, araddr_, rdata_, rresp_;
  HoldRule write_rule_, read_rule_;
  uint32_t offset_ = 0;
  uint32_t value_ = 0;
  uint32_t written_ = 0;
};

}  // namespace goldvec::rtl
