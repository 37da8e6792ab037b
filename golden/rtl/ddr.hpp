#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

namespace goldvec::rtl {

/// How far a stream has come. A FIFO lies between its port and memory.
struct Flow {
  /// One burst of an HP port.
  static constexpr size_t kFifoBeats = 16;

  bool is_output = false;
  size_t beats = 0;
  /// The beats at which a descriptor must first be read, in order.
  std::vector<size_t> segments{};
  size_t at_port = 0;
  size_t at_memory = 0;
  size_t descriptor_words = 0;  ///< moved so far

  /// Whether the FIFO has a beat for the port, or room for one.
  bool lets_port_move() const { return is_output ? at_port - at_memory < kFifoBeats : at_port < at_memory; }
  bool wants_memory() const {
    return is_output ? at_memory < at_port : at_memory < beats && at_memory - at_port < kFifoBeats;
  }
  bool finished() const { return at_port == beats && at_memory == beats; }
};

/// Memory that the streams take turns at. Time that nobody uses is lost.
class Ddr {
 public:
  /// With no rate, it never keeps a stream waiting.
  explicit Ddr(std::optional<double> beats_per_cycle) : rate_(beats_per_cycle) {}

  /// One cycle.
  void serve(std::span<Flow* const> flows);

 private:
  std::optional<double> rate_;
  double credit_ = 0;
  size_t turn_ = 0;
};

}  // namespace goldvec::rtl
