#include "goldvec/golden/deploy/studies.hpp"

#include "goldvec/golden/report/check_report.hpp"
#include "goldvec/golden/report/design_report.hpp"

namespace goldvec {
namespace {

using aie_ml::kCyclesPerNs;
using versal::Design;

struct Study {
  std::string title, claim;
  /// The first names the rows.
  std::vector<std::string> headings;
  std::string unit;
  std::vector<std::pair<std::string, std::vector<double>>> rows{};
  std::string finding{};
  size_t charted = SIZE_MAX;  ///< how many of the columns share the unit

  /// Row names, from the least value in `column` to the greatest.
  std::vector<std::string> order(size_t column) const {
    auto sorted = rows;
    std::stable_sort(sorted.begin(), sorted.end(),
                     [&](const auto& a, const auto& b) { return a.second[column] < b.second[column]; });
    std::vector<std::string> names;
    for (const auto& row : sorted) names.push_back(row.first);
    return names;
  }
};

Design design_of(const std::vector<int>& widths, const versal::DesignOptions& options) {
  return versal::plan(widths, options);
}

Study api_shapes() {
  Study study{"API shapes",
              "4x8x8 and 4x16x8 are the fastest, and a tile with more outputs beats one with more inputs by up to 2x.",
              {"mmul", "32x128", "128x32"},
              "GOP/s of one tile, by latency"};
  for (const aie_ml::Mmul mmul : aie_ml::kMmuls) {
    std::vector<double>& speeds = study.rows.emplace_back(name_of(mmul), std::vector<double>{}).second;
    for (const auto& widths : {std::vector{32, 128}, {128, 32}})
      speeds.push_back(2 * 8 * 32 * 128 * kCyclesPerNs /
                       design_of(widths, {.tiling = "1x1", .mmul = name_of(mmul)}).latency());
  }
  study.finding = fmt::format(
      "The order of shapes only restates their assumed costs. More outputs win by {:.2f}x, which comes from the fit.",
      study.rows[0].second[0] / study.rows[0].second[1]);
  return study;
}

Study spatial_tiling() {
  Study study{
      "Spatial tiling of 128x128",
      "At equal tiles, columns beat rows. Gains fall under 15% a doubling, and past some point more tiles are slower.",
      {"P_K", "P_N 1", "P_N 2", "P_N 4", "P_N 8"},
      "latency, ns"};
  for (const int columns : {1, 2, 4, 8}) {
    std::vector<double>& times = study.rows.emplace_back(std::to_string(columns), std::vector<double>{}).second;
    for (const int rows : {1, 2, 4, 8})
      times.push_back(design_of({128, 128}, {.tiling = aie_ml::Tiling{columns, rows}.text()}).latency() / kCyclesPerNs);
  }
  study.finding = fmt::format("4x1 takes {:.0f} ns and 1x4 {:.0f}. The quickest is {}, and 8x8 takes {:.0f} ns.",
                              study.rows[2].second[0], study.rows[0].second[2],
                              design_of({128, 128}, {}).layers[0].tiling.text(), study.rows[3].second[3]);
  return study;
}

Study column_exhaustion() {
  Study study{"Column exhaustion: 8 layers of 192x192, 12 tiles each",
              "3x4 beats 2x6; 4x3 spills into a second band, and 6x2 is worse again.",
              {"tiling", "latency", "without the band's cost"},
              "latency, ns"};
  for (const int columns : {2, 3, 4, 6}) {
    const std::string tiling = aie_ml::Tiling{columns, 12 / columns}.text();
    const Design design = design_of(std::vector(9, 192), {.tiling = tiling, .gap = 0});
    double banded = 0;
    for (const versal::PlacedLayer& layer : design.layers) banded += layer.band * design.timing.band;
    study.rows.push_back({tiling, {design.latency() / kCyclesPerNs, (design.latency() - banded) / kCyclesPerNs}});
  }
  study.finding = fmt::format(
      "From the quickest: {}. The first two all but tie, and the band's cost is assumed; without it the order is {}.",
      fmt::join(study.order(0), ", "), fmt::join(study.order(1), ", "));
  return study;
}

Study crossings() {
  Study study{"Crossings: 16 layers of 48x48, half in the PL",
              "Each crossing past two adds 3.9% (139 ns).",
              {"crossings", "ours", "simulated by its authors"},
              "latency, ns"};
  // github.com/KastnerRG/hls4ml-backend
  constexpr std::array kPublished{3564.8, 3804.0, 4090.4, 4244.0, 4566.4, 4910.4, 5264.0};
  for (int groups = 1; groups <= 7; ++groups) {
    std::string place;
    const auto share = [](int group, int count) { return 8 * (group + 1) / count - 8 * group / count; };
    for (int group = 0; group <= groups; ++group) {
      for (int i = 0; i < share(group, groups + 1); ++i) place += "pl,";
      for (int i = 0; group < groups && i < share(group, groups); ++i) place += "aie,";
    }
    const Design design =
        design_of(std::vector(17, 48), {.place = place, .tiling = "1x1", .reuse = "1", .pl_dsps = 1 << 20});
    study.rows.push_back(
        {std::to_string(design.crossings()), {design.latency() / kCyclesPerNs, kPublished.at(groups - 1)}});
  }
  const double each = (study.rows.back().second[0] - study.rows[0].second[0]) / 12;
  study.finding = fmt::format(
      "Each adds {:.0f} ns, {:.1f}%. Only the first point's AI Engine part is in the fit; our PL layers are quicker "
      "than theirs.",
      each, 100 * each / study.rows[0].second[0]);
  return study;
}

Study lare() {
  Study study{
      "LARE",
      "A PL budget above LARE favours the PL, and a low LARE means a poorly used tile. A tile's peak equals 58 DSP58s.",
      {"layer", "LARE", "reuse factor", "tile's interval an input, ns"},
      "DSP58s"};
  study.charted = 1;
  const aie_ml::Timing timing;
  for (const auto& [inputs, outputs] : {std::pair{16, 16}, {32, 32}, {64, 32}, {64, 64}, {128, 64}, {128, 128}}) {
    const aie_ml::Slice layer{8, inputs, outputs};
    const auto point = versal::lare(layer, versal::fabric_points(layer, versal::Strategy::resource), timing).value();
    study.rows.push_back(
        {fmt::format("{}x{}", inputs, outputs),
         {static_cast<double>(point.dsps), 1.0 * point.reuse, timing.interval_of({layer, {}}) / 8 / kCyclesPerNs}});
  }
  study.finding =
      "It grows with the layer, then levels off. It lies above 58, as we assume a PL at 312.5 MHz and three products a "
      "DSP.";
  return study;
}

Study rates() {
  Study study{
      "PL, naive AIE and planned AIE at 40 MHz",
      "The VAE, qubit readout and autoencoder miss 40 MHz in the PL, pass it with the rules, and gain up to 4x.",
      {"workload", "PL", "naive AIE", "planned AIE"},
      "million inputs a second"};
  std::array<std::vector<std::string_view>, 3> missing;
  for (const auto& [name, widths] : versal::kWorkloads) {
    std::vector<double>& speeds = study.rows.emplace_back(std::string(name), std::vector<double>{}).second;
    for (const auto& options :
         {versal::DesignOptions{.rate = "max", .place = "pl", .strategy = versal::Strategy::latency},
          {.tiling = "naive"},
          {.rate = "40MHz"}}) {
      speeds.push_back(design_of(versal::parse_widths(widths), options).rate_mhz());
      if (speeds.back() < 40) missing.at(speeds.size() - 1).push_back(name);
    }
  }
  for (size_t i = 0; i < missing.size(); ++i) {
    study.finding += missing.at(i).empty()
                         ? fmt::format("{} misses it for none. ", study.headings[i + 1])
                         : fmt::format("{} misses it for {}. ", study.headings[i + 1], fmt::join(missing.at(i), ", "));
  }
  double gain = 0;
  for (const auto& row : study.rows) gain = std::max(gain, row.second[2] / row.second[0]);
  study.finding += fmt::format(
      "We find a gain of up to {:.0f}x over the PL, more than the paper does. The PL's rates restate its budget of "
      "1,312 DSPs, and the array's rest on two measured intervals.",
      gain);
  return study;
}

}  // namespace

Studies redraw_studies() {
  Studies all{{"", {{"basis", "modelled"}, {"studies", Json::array()}}},
              "<!doctype html><meta charset=utf-8><title>Design studies</title><body "
              "style='font-family:sans-serif;background:#fff'><p>Every figure of ours is modelled.</p>"};
  for (const Study& study : {api_shapes(), spatial_tiling(), column_exhaustion(), crossings(), lare(), rates()}) {
    std::vector<std::string> headings = study.headings;
    Chart chart{headings[0], study.unit};
    for (size_t i = 1; i < headings.size(); ++i) {
      if (i <= study.charted) chart.series.push_back({headings[i], {}});
      headings[i].insert(0, ">");
    }
    Table table(headings);
    for (const auto& [name, values] : study.rows) {
      std::vector<std::string> cells{name};
      for (const double value : values) cells.push_back(fmt::format("{:.1f}", value));
      for (size_t i = 0; i < chart.series.size(); ++i)
        chart.series[i].points.emplace_back(chart.categories.size(), values[i]);
      chart.categories.push_back(name);
      table.add(cells);
    }
    const std::string text =
        fmt::format("{}\nThe paper: {}\nOur model: {}\n", table.text(), study.claim, study.finding);
    all.rendering.text +=
        fmt::format("{}{} ({})\n\n{}", all.rendering.text.empty() ? "" : "\n", study.title, study.unit, text);
    all.rendering.json["studies"].push_back({{"title", study.title},
                                             {"unit", study.unit},
                                             {"headings", study.headings},
                                             {"rows", study.rows},
                                             {"paper", study.claim},
                                             {"ours", study.finding}});
    all.page += fmt::format("<h2>{}</h2>{}<pre style='white-space:pre-wrap'>{}</pre>", escape_markup(study.title),
                            to_svg(chart), escape_markup(text));
  }
  return all;
}

}  // namespace goldvec
