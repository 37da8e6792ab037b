#pragma once

#include "goldvec/golden/targets/target.hpp"
#include "goldvec/hw/compiler/pl/cost.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec {

struct RtlOptions {
  static constexpr int kUsualStalls = 20;

  fs::path folder{};      ///< of the Verilog; empty for the open core, or for the interface file's folder
  std::string top{};      ///< empty for the interface file's, or the accelerator's
  fs::path interface {};  ///< describes a design that is not the accelerator
  /// The percentage of cycles in which each channel stalls. Unset, it is kUsualStalls for a layer that runs alone, and
  /// 0 for the deployed schedule, whose cycles are then fit to count.
  std::optional<int> stalls{};
  uint64_t seed = 1;
  int64_t watchdog = 1'000'000;
  fs::path waveform{};  ///< of the first layer that fails
  /// These set the rate of the accelerator's streams.
  double clock_mhz = pl::Assumptions{}.clock_mhz;
  double ddr_efficiency = pl::Assumptions{}.ddr_efficiency;

  bool operator==(const RtlOptions&) const = default;
};

/// `target`, running the design that `options` give, which this builds. Only rtl takes any but the default ones.
Target with_rtl(const Target& target, const RtlOptions& options);

}  // namespace goldvec
