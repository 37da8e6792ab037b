#include "goldvec/hw/compiler/pl/synthesis_report.hpp"

#include <pugixml.hpp>

#include "goldvec/sim/support/text.hpp"

namespace goldvec::pl {

SynthesisReport read_synthesis_report(const fs::path& path) {
  const std::string contents = read_file(path);
  return located(path.string(), [&] {
    pugi::xml_document document;
    const pugi::xml_parse_result parsed = document.load_buffer(contents.data(), contents.size());
    require(parsed && !document.child("profile").empty(), "not a csynth.xml report: {}",
            parsed ? "it has no <profile>" : parsed.description());
    const auto text = [&](const std::string& place) {
      return trim(document.child("profile").first_element_by_path(place.c_str()).child_value());
    };
    const auto resource = [&](const std::string& name) {
      return located(name, [&] { return parse_number<int64_t>(text("AreaEstimates/Resources/" + name)); });
    };
    const auto cycles = [&](const std::string& name) {
      const std::string_view value = text("PerformanceEstimates/SummaryOfOverallLatency/" + name);
      return !value.empty() && value.find_first_not_of("0123456789") == std::string_view::npos
                 ? std::optional(parse_number<int64_t>(value))
                 : std::nullopt;
    };
    return SynthesisReport{printable(text("UserAssignments/TopModelName")),
                           printable(text("UserAssignments/Part")),
                           located("EstimatedClockPeriod",
                                   [&] {
                                     return parse_number<double>(
                                         text("PerformanceEstimates/SummaryOfTimingAnalysis/EstimatedClockPeriod"));
                                   }),
                           resource(text("AreaEstimates/Resources/DSP48E").empty() ? "DSP" : "DSP48E"),
                           resource("BRAM_18K"),
                           resource("LUT"),
                           resource("FF"),
                           cycles("Worst-caseLatency"),
                           cycles("Interval-max")};
  });
}

}  // namespace goldvec::pl
