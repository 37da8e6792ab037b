#pragma once

#include <optional>

#include "goldvec/sim/support/files.hpp"

namespace goldvec::pl {

/// The estimates in a csynth.xml of Vitis HLS or Vivado HLS.
struct SynthesisReport {
  std::string top;
  std::string part;
  double clock_ns;
  int64_t dsps, bram18s, luts, flip_flops;
  std::optional<int64_t> latency, interval;  ///< the worst case, where the tool could bound it
};

SynthesisReport read_synthesis_report(const fs::path& path);

}  // namespace goldvec::pl
