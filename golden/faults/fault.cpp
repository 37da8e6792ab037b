#include "goldvec/golden/faults/fault.hpp"

#include <set>

namespace goldvec {

std::string Fault::advice() const {
  return options.empty()
             ? fix
             : fmt::format("{}, or quantize with {}.", fix.substr(0, fix.size() - 1), fmt::join(options, " "));
}

std::string advice_for_pair(const Fault& first, const Fault& second) {
  std::string both = fmt::format("{} {}", first.fix, second.fix);
  std::vector<std::string> options = first.options;
  options.insert(options.end(), second.options.begin(), second.options.end());
  std::set<std::string> flags;
  for (const std::string& option : options) flags.insert(option.substr(0, option.find(' ')));
  // Each fault's options assume that the other's setting stays as it is.
  const bool clash = flags.size() < options.size() || (flags.contains("--bias") && flags.contains("--activation"));
  if (first.options.empty() || second.options.empty() || clash) return both;
  return fmt::format("{} Or quantize with {}.", both, fmt::join(options, " "));
}

Fault& FaultList::add(std::string id, std::string fix, std::function<void(Behaviour&)> apply,
                      std::string_view harmless) {
  return faults.emplace_back(
      Fault{.id = std::move(id), .fix = std::move(fix), .apply = std::move(apply), .harmless = std::string(harmless)});
}

Fault& FaultList::add_variant(std::function<void(Behaviour&)> apply) {
  Fault variant = faults.back();
  variant.apply = std::move(apply);
  variant.counted = false;
  return faults.emplace_back(std::move(variant));
}

std::vector<Fault> faults_of(const Model& model, const Layer& layer) {
  FaultList list{model, layer};
  for (const auto add_family : {add_stage_faults, add_operand_faults, add_geometry_faults}) add_family(list);
  return std::move(list.faults);
}

}  // namespace goldvec
