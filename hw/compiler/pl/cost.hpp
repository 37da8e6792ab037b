// The PYNQ-Z2's cycles and resources, modelled. Nothing here was measured on a board or by Vitis.
#pragma once

#include "goldvec/hw/compiler/pl/schedule.hpp"

namespace goldvec::pl {

inline constexpr double kDdrBytesPerSecond = 2.1e9;
/// The DMA reads each descriptor's 64 bytes, and writes them back with its status.
inline constexpr int kDescriptorWords = 16;
inline constexpr int kPartDsps = 220;
inline constexpr int kPartBrams = 140;
inline constexpr int64_t kPoolBytes = int64_t{128} << 20;

struct Assumptions {
  double clock_mhz = 150;
  double ddr_efficiency = 0.6;  ///< sustained, as a share of the peak
  double host_call_us = 50;     ///< for each register write or transfer that the array waits for
  double host_byte_ns = 50;     ///< for each byte that a layer on the host reads
};

void validate(const Assumptions& assumptions);

/// The 64-bit words that DDR moves in a cycle, for all streams together.
double words_per_cycle(const Assumptions& assumptions);

/// The times of four stages that pass double buffers along: cells and weights to the array, and sums to the store.
class Pipeline {
 public:
  /// Cycles of work in the order of the stages above.
  std::array<int64_t, 4> busy{};

  /// Work that needs no buffer.
  void load_constants(int64_t cycles) { spend(1, 0, cycles); }
  void prepare_store(int64_t cycles) { spend(3, 0, cycles); }

  void step(int64_t cells, int64_t weights, int64_t array);
  /// Ends a job.
  void store(int64_t cycles);

  int64_t cycles() const { return now_[3]; }

 private:
  int64_t spend(int stage, int64_t earliest, int64_t cycles);

  std::array<int64_t, 4> now_{};
  /// When each half of the buffers comes free, the older first.
  std::array<int64_t, 2> inputs_free_{}, sums_free_{};
};

/// What one start takes if DDR never keeps it waiting. The host simulation counts the same.
struct Counts {
  int64_t cycles = 0;
  std::array<int64_t, 4> busy{};  ///< as in Pipeline
  int64_t words = 0;              ///< through all three streams
  int64_t descriptors = 0;

  bool operator==(const Counts&) const = default;
};

/// From the kernel's loop counts and the pass's chains.
Counts count(const Pass& pass);

int64_t transfer_cycles(const Counts& counts, const Assumptions& assumptions);
/// The longer of computing and transferring, and the DMA's latency.
int64_t pl_cycles(const Counts& counts, const Assumptions& assumptions);

struct StepCost {
  int layer = 0;
  int result = 0;
  int64_t compute = 0;
  int64_t transfer = 0;
  int64_t pl = 0;
  int64_t host = 0;
};

struct Estimate {
  std::vector<StepCost> steps;
  int64_t pl_cycles = 0;
  int64_t host_cycles = 0;  ///< with those of starting a frame
  int dsps = 0;
  int brams = 0;
  int64_t ddr_bytes = 0;  ///< parameters, tensors and descriptors

  bool fits() const { return dsps <= kPartDsps && brams <= kPartBrams && ddr_bytes <= kPoolBytes; }
};

/// From the input in DDR to the last layer.
Estimate estimate(const Model& model, const Schedule& schedule, const Assumptions& assumptions);

}  // namespace goldvec::pl
