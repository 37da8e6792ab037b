#pragma once

#include "goldvec/golden/support/table.hpp"
#include "goldvec/hw/compiler/pl/cost.hpp"
#include "goldvec/hw/compiler/versal/design.hpp"

namespace goldvec {

enum class Device { pynq_z2, vek280 };
constexpr auto names(Device) { return name_list("pynq-z2", "vek280"); }

struct PlanOptions : pl::Assumptions {
  std::optional<int> batch{};   ///< one frame on the PYNQ-Z2 and the design's on the VEK280, unless given
  fs::path synthesis_report{};  ///< PYNQ-Z2: a csynth.xml to show beside the estimate
  versal::DesignOptions design{};
  fs::path plot{};  ///< VEK280: where to draw the trade-off in the PL
};

/// The modelled cycles and resources.
Rendering plan(const Model& model, Device device, const PlanOptions& options);

/// Of dense layers on the VEK280.
Rendering plan(std::span<const int> widths, const PlanOptions& options);

}  // namespace goldvec
