#include "goldvec/golden/faults/fault.hpp"

namespace goldvec {

Fault& FaultList::add(std::string id, std::string fix, std::function<void(Behaviour&)> apply,
                      std::string_view harmless) {
  return faults.emplace_back(
      Fault{.id = std::move(id), .fix = std::move(fix), .apply = std::move(apply), .harmless = std::string(harmless)});
}

void FaultList::add_variant(std::function<void(Behaviour&)> apply) {
  Fault variant = faults.back();
  variant.apply = std::move(apply);
  variant.counted = false;
  faults.push_back(std::move(variant));
}

std::vector<Fault> faults_of(const Model& model, const Layer& layer) {
  FaultList list{model, layer};
  for (const auto add_family : {add_stage_faults, add_operand_faults, add_geometry_faults}) add_family(list);
  return std::move(list.faults);
}

}  // namespace goldvec
