#include "goldvec/golden/report/coverage_report.hpp"

namespace goldvec {

Rendering render_coverage(std::span<const LayerCoverage> layers, bool reasons) {
  Table table({"layer", ">ties +", ">ties -", ">high rail", ">low rail", ">lowest input", ">border", ">of bound",
               ">faults", "missed"});
  Json rows = Json::array();
  std::string left_out;
  size_t caught_total = 0;
  size_t total = 0;
  for (const LayerCoverage& layer : layers) {
    std::vector<std::string> row{layer.name};
    Json json{{"name", layer.name},
              {"largest_sum", layer.largest_sum},
              {"bound", layer.bound},
              {"excluded", Json::object()},
              {"unreachable", Json::object()}};
    for (const CoverItem& corner : layer.corners) {
      row.push_back(corner.impossible.empty() ? std::to_string(corner.hits) : "-");
      json["corners"][corner.name] = corner.hits;
      if (!corner.impossible.empty()) json["unreachable"][corner.name] = corner.impossible;
    }
    if (layer.bound > 0) row.back() = fmt::format("{}%", 100 * layer.largest_sum / layer.bound);
    std::vector<std::string> caught;
    std::vector<std::string> missed;
    for (const CoverItem& fault : layer.faults) {
      if (fault.hits > 0) {
        caught.push_back(fault.name);
      } else if (fault.is_open()) {
        missed.push_back(fault.name);
      } else {
        json["excluded"][fault.name] = fault.impossible;
        left_out += fmt::format("{} {}: {}\n", layer.name, fault.name, fault.impossible);
      }
    }
    constexpr size_t kMostShown = 3;
    row.push_back(fmt::format("{}/{}", caught.size(), caught.size() + missed.size()));
    row.push_back(fmt::format("{}{}", fmt::join(std::span(missed).first(std::min(kMostShown, missed.size())), " "),
                              missed.size() > kMostShown ? " ..." : ""));
    table.add(row);
    json.update({{"faults_caught", caught.size()},
                 {"faults_total", caught.size() + missed.size()},
                 {"caught", caught},
                 {"missed", missed}});
    rows.push_back(json);
    caught_total += caught.size();
    total += caught.size() + missed.size();
  }
  const std::string text = fmt::format(
      "{}{}\nThese vectors catch {} of {} faults. {} more cannot change their layer{}; '-' marks a corner that no "
      "input reaches.\n{}",
      table.text(), reasons ? fmt::format("\n{}", left_out) : "", caught_total, total,
      std::count(left_out.begin(), left_out.end(), '\n'), reasons ? "" : " (--reasons says why)",
      caught_total < total ? "`goldvec generate --directed` adds inputs aimed at the rest.\n" : "");
  return {text, {{"faults_total", total}, {"faults_caught", caught_total}, {"layers", rows}}};
}

}  // namespace goldvec
