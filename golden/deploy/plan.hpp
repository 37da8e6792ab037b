#pragma once

#include "goldvec/golden/report/table.hpp"
#include "goldvec/hw/compiler/pl/cost.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec {

enum class Device { pynq_z2 };
constexpr auto names(Device) { return name_list("pynq-z2"); }

struct PlanOptions : pl::Assumptions {
  int batch = 1;
  fs::path synthesis_report{};  ///< a csynth.xml to show beside the estimate
};

/// The modelled cycles and resources of a model on the PYNQ-Z2.
Rendering plan_pynq(const Model& model, const PlanOptions& options);

}  // namespace goldvec
