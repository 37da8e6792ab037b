// The PYNQ-Z2's cycles and resources, modelled. Nothing here was measured on a board or by Vitis.
#pragma once

#include "goldvec/hw/compiler/pl/pipeline.hpp"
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

/// What one start takes if DDR never keeps it waiting. The host simulation counts the same.
struct Counts {
  int64_t cycles = 0;
  std::array<int64_t, 4> busy{};  ///< as in Pipeline
  int64_t words = 0;              ///< through all three streams
  int64_t descriptors = 0;

  bool operator==(const Counts&) const = default;
};

/// From the kernel's loop counts and the pass's chains.
Pipeline pipeline_of(const Pass& pass);
Counts count(const Pass& pass);

int64_t transfer_cycles(const Counts& counts, const Assumptions& assumptions);
/// What memory adds to the counted cycles: the stages' waits for DDR, and the DMA's latency.
int64_t waiting_cycles(const Pipeline& pipeline, const Assumptions& assumptions);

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
