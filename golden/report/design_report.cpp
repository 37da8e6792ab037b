#include "goldvec/golden/report/design_report.hpp"

#include <numeric>
#include <set>

namespace goldvec {
namespace {

using aie_ml::kCyclesPerNs;

constexpr auto kRules =
    name_list("use the mmul shape 4x8x8 or 4x16x8", "give a tile more outputs than inputs", "prefer columns to rows",
              "stop once doubling the tiles gains under 15%", "use no more tiles than make it faster",
              "stay in one band", "cross between the PL and the array only twice");

/// Absent where the layer is too large for the array, or no PL keeps up.
std::optional<versal::FabricPoint> lare_of(const versal::Design& design, const versal::PlacedLayer& layer,
                                           versal::Strategy strategy) {
  try {
    return versal::lare(layer.whole, versal::fabric_points(layer.whole, strategy), design.timing);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

std::string placement_picture(const versal::Design& design) {
  std::vector<std::string> rows(aie_ml::kArrayRows, std::string(aie_ml::kArrayColumns, '.'));
  for (size_t i = 0; i < design.layers.size(); ++i) {
    const versal::PlacedLayer& layer = design.layers[i];
    for (int row = 0; !layer.fabric && row < layer.tiling.rows; ++row)
      rows[layer.row + row].replace(layer.column, layer.tiling.columns, layer.tiling.columns,
                                    "0123456789abcdefghijklmnopqrstuvwxyz"[i % 36]);
  }
  std::string picture;
  for (int row = aie_ml::kArrayRows - 1; row >= 0; --row) picture += fmt::format("row {}  {}\n", row, rows[row]);
  return picture;
}

}  // namespace

Rendering render_design(const versal::Design& design, versal::Strategy strategy) {
  Table table(
      {"layer", "K x N", "on", "P_K x P_N", "mmul", "slice", ">latency", ">interval", ">LARE, DSP", "rules broken"});
  Json rows = Json::array();
  std::set<std::string> outside;
  std::set<int> all_broken;
  for (const versal::PlacedLayer& layer : design.layers) {
    const std::optional<versal::FabricPoint> lare = lare_of(design, layer, strategy);
    Json row{{"inputs", layer.whole.inputs},
             {"outputs", layer.whole.outputs},
             {"on", layer.fabric ? "pl" : "aie"},
             {"latency_cycles", std::llround(layer.latency)},
             {"interval_cycles", std::llround(layer.interval)},
             {"lare_dsp", lare ? Json(lare->dsps) : Json()}};
    std::vector<std::string> cells{std::to_string(rows.size()),
                                   fmt::format("{}x{}", layer.whole.inputs, layer.whole.outputs),
                                   "",
                                   "",
                                   "",
                                   "",
                                   row["latency_cycles"].dump(),
                                   row["interval_cycles"].dump(),
                                   lare ? row["lare_dsp"].dump() : "-",
                                   ""};
    if (layer.fabric) {
      row.update({{"reuse", layer.fabric->reuse}, {"dsp", layer.fabric->dsps}, {"reported", layer.fabric->reported}});
      cells[2] = fmt::format("PL, {} {}, {} DSP", layer.fabric->reported ? "reported interval" : "reuse",
                             layer.fabric->reuse, layer.fabric->dsps);
    } else {
      const aie_ml::Slice slice = slice_of(layer.whole, layer.tiling);
      const std::vector<int> broken = versal::broken_rules(design, layer);
      all_broken.insert(broken.begin(), broken.end());
      outside.insert(layer.band > 0 ? "a second band" : design.timing.extrapolation(layer));
      row.update({{"tiling", layer.tiling.text()},
                  {"mmul", name_of(layer.tiling.mmul)},
                  {"slice", {slice.rows, slice.inputs, slice.outputs}},
                  {"band", layer.band},
                  {"column", layer.column},
                  {"row", layer.row},
                  {"rules_broken", broken}});
      std::copy_n(std::array<std::string, 4>{"AIE", layer.tiling.text(), name_of(layer.tiling.mmul),
                                             fmt::format("{}x{}x{}", slice.rows, slice.inputs, slice.outputs)}
                      .begin(),
                  4, cells.begin() + 2);
      cells.back() = broken.empty() ? "none" : fmt::format("{}", fmt::join(broken, " "));
    }
    table.add(cells);
    rows.push_back(row);
  }
  outside.erase("");
  const bool fits = design.misfit.empty();
  const bool has_target = design.wanted_interval.value_or(0) > 0;
  const bool meets = fits && has_target && design.interval() <= *design.wanted_interval;
  std::string text = table.text() + "\n" + (fits && design.tiles() > 0 ? placement_picture(design) + "\n" : "");
  for (const int rule : all_broken) text += fmt::format("Rule {}: {}.\n", rule, kRules.at(rule - 1));
  text += fmt::format(
      "{}Modelled, not measured, for a batch of {} at 1.25 GHz:\nlatency  {:.0f} cycles, {:.1f} ns\ninterval {:.0f} "
      "cycles, {:.1f} million inputs a second{}\n{}, {} DSP, {}. {}\n",
      all_broken.empty() ? "" : "\n", design.batch(), design.latency(), design.latency() / kCyclesPerNs,
      design.interval(), design.rate_mhz(),
      !has_target ? ""
      : meets     ? ", which meets the rate"
                  : ", which MISSES the rate",
      counted(design.tiles(), "tile"), design.dsps(), counted(design.crossings(), "crossing"),
      fits ? "It fits." : "It does NOT fit: " + design.misfit + ".");
  if (!outside.empty()) text += fmt::format("Outside the calibrated range: {}.\n", fmt::join(outside, "; "));
  return {text,
          {{"device", "vek280"},
           {"basis", "modelled"},
           {"latency_cycles", std::llround(design.latency())},
           {"latency_ns", design.latency() / kCyclesPerNs},
           {"interval_cycles", std::llround(design.interval())},
           {"rate_mhz", design.rate_mhz()},
           {"meets_rate", has_target ? Json(meets) : Json()},
           {"fits", fits},
           {"batch", design.batch()},
           {"tiles", design.tiles()},
           {"dsp", design.dsps()},
           {"crossings", design.crossings()},
           {"outside_calibration", outside},
           {"layers", rows}}};
}

Chart lare_chart(const versal::Design& design, versal::Strategy strategy) {
  Chart chart{"interval for one input, ns", "DSP58s in the PL (modelled)"};
  std::set<std::string> drawn;
  for (const versal::PlacedLayer& layer : design.layers) {
    const std::string name = fmt::format("{}x{}", layer.whole.inputs, layer.whole.outputs);
    if (!drawn.insert(name).second) continue;
    const auto coordinates = [](const versal::FabricPoint& point) {
      return std::pair(point.interval / kCyclesPerNs, static_cast<double>(point.dsps));
    };
    Curve& curve = chart.series.emplace_back(Curve{name, {}});
    for (const versal::FabricPoint& point : versal::fabric_points(layer.whole, strategy))
      curve.points.push_back(coordinates(point));
    if (const auto lare = lare_of(design, layer, strategy))
      chart.series.push_back({fmt::format("LARE of {}: {}", name, lare->dsps), {coordinates(*lare)}});
  }
  return chart;
}

Rendering render_fit(std::span<const aie_ml::Measurement> measurements) {
  const aie_ml::Timing timing = aie_ml::fit_timing(measurements);
  Json parameters;
  for (const aie_ml::Term term : all_values<aie_ml::Term>())
    parameters[std::string(name_of(term))] = timing.latency.at(static_cast<size_t>(term));
  parameters.update({{"kernel_call", timing.kernel_call}, {"kernel_output_word", timing.kernel_output_word}});
  Table values({"parameter", ">cycles"});
  for (const auto& entry : parameters.items())
    values.add({entry.key(), fmt::format("{:.2f}", entry.value().get<double>())});
  std::map<std::string, std::vector<double>> by_family;
  const std::vector<std::optional<double>> errors = held_out_errors(measurements);
  for (size_t i = 0; i < errors.size(); ++i) {
    if (errors[i]) by_family[measurements[i].family].push_back(100 * *errors[i]);
  }
  Table table({"held out", ">designs", ">mean error %", ">worst %"});
  Json families = Json::array();
  for (const auto& [family, percents] : by_family) {
    const double mean = std::accumulate(percents.begin(), percents.end(), 0.0) / static_cast<double>(percents.size());
    const double worst = *std::max_element(percents.begin(), percents.end());
    table.add({printable(family), std::to_string(percents.size()), fmt::format("{:.1f}", mean),
               fmt::format("{:.1f}", worst)});
    families.push_back({{"name", family}, {"designs", percents.size()}, {"mean_error", mean}, {"worst_error", worst}});
  }
  return {
      values.text() + "\n" +
          (by_family.empty() ? "No family can be held out, so the error is unknown. Give several under model_name.\n"
                             : table.text()),
      {{"designs", measurements.size()}, {"parameters", parameters}, {"held_out", families}}};
}

}  // namespace goldvec
