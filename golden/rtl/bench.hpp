#pragma once

#include "goldvec/golden/rtl/axi_lite.hpp"
#include "goldvec/golden/rtl/axi_stream.hpp"
#include "goldvec/hw/compiler/pl/schedule.hpp"

namespace goldvec::rtl {

/// Which ports do what. A bus is named by what its signals begin with. The defaults are those of Vitis HLS.
struct Wiring {
  std::string clock = "ap_clk";
  std::string reset = "ap_rst_n";
  bool reset_is_low = true;
  std::string control = "s_axi_control";  ///< empty if there is no AXI-Lite port
  /// Starts a run; and the bits that tell that it is done.
  std::optional<pl::RegisterWrite> start = {{pl::kControlOffset, pl::kStartMask}};
  std::optional<pl::RegisterWrite> done = {{pl::kControlOffset, pl::kDoneMask}};
  std::vector<std::string> inputs{};
  std::string output{};
  bool output_has_last = true;
  std::map<std::string, uint32_t> pins{};  ///< other inputs that are not 0
};

struct Conditions {
  int stall_percent = 0;
  uint64_t seed = 1;
  int64_t watchdog = 0;  ///< cycles in which the design may keep every channel waiting
  std::optional<double> ddr_beats_per_cycle{};
};

/// A design in a test bench. All that it does wrong throws Violation, after which the bench is of no more use.
class Bench {
 public:
  /// Rejects a design that lacks a port.
  Bench(const Design& design, Wiring wiring, const Conditions& conditions);

  /// From now on. `path` is written when the bench goes.
  void record(const fs::path& path) { simulation_.record(path); }

  size_t input_beat_bytes(size_t index) const { return senders_[index].beat_bytes(); }
  size_t output_beat_bytes() const { return receiver_.beat_bytes(); }

  void write(pl::RegisterWrite write);
  uint32_t read(uint32_t offset);

  /// Starts the design, sends a packet to each input, fills `output`, and waits until it is done. Returns the cycles
  /// from the start until the last result is in memory.
  int64_t run(std::vector<Packet> inputs, Packet output);

 private:
  void reset_once();
  /// Returns whether a beat passed on a stream.
  bool tick();
  void finish_access();
  void stream();
  void await_done();
  [[noreturn]] void report_deadlock();
  /// Puts the cycle in front of a violation.
  template <class Action>
  auto timed(Action action);

  Wiring wiring_;
  Conditions conditions_;
  Simulation simulation_;
  Port clock_, reset_;
  std::optional<LiteMaster> control_;
  std::vector<StreamSender> senders_;
  StreamReceiver receiver_;
  std::vector<Flow*> flows_;
  Ddr ddr_;
  int64_t cycle_ = 0;
};

}  // namespace goldvec::rtl
