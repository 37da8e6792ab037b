// From the user's options to the choices that the searches get.

#include <set>

#include "goldvec/hw/compiler/versal/search.hpp"

namespace goldvec::versal {
namespace {

using aie_ml::Tiling;

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

enum class Side { aie, pl, either };
constexpr auto names(Side) { return name_list("aie", "pl", "auto"); }

/// An entry for each of `count` layers; empty ones if the list is.
std::vector<std::string_view> per_layer(std::string_view list, size_t count, std::string_view what) {
  std::vector<std::string_view> entries = split(list, ",| ");
  require(entries.size() <= 1 || entries.size() == count, "{} entries of {} for {}", entries.size(), what,
          counted(static_cast<int64_t>(count), "layer"));
  entries.resize(count, entries.empty() ? "" : entries[0]);
  return entries;
}

std::optional<double> wanted_interval(const DesignOptions& options) {
  const std::string rate = lower(trim(options.rate));
  if (rate.empty()) return std::nullopt;
  if (rate == "max") return 0;
  const size_t unit = rate.find_first_not_of("0123456789.");
  require(unit != std::string::npos && unit > 0, "a rate is a number and its unit, as in 40MHz; or max");
  const double hertz =
      parse_number<double>(rate.substr(0, unit)) *
      std::pow(1e3, choose(name_list("hz", "khz", "mhz", "ghz"), trim(std::string_view(rate).substr(unit))));
  require(hertz > 0, "a rate must be positive");
  return options.batch * aie_ml::kCyclesPerNs * 1e9 / hertz;
}

std::vector<Tiling> tilings_for(aie_ml::Slice whole, std::string_view tiling, std::string_view mmul,
                                const DesignOptions& options, const aie_ml::Timing& timing) {
  // Other shapes are searched only where they could save padding: the fit knows nothing of them.
  const size_t searched = options.batch % 8 == 0 ? 2 : aie_ml::kMmuls.size();
  const std::vector<aie_ml::Mmul> mmuls =
      mmul.empty() ? std::vector(aie_ml::kMmuls.begin(), aie_ml::kMmuls.begin() + static_cast<ptrdiff_t>(searched))
                   : std::vector{aie_ml::parse_mmul(mmul)};
  if (tiling.empty()) return legal_tilings(whole, mmuls, options.columns, options.rows);
  Tiling given = naive_tiling(whole, timing);
  if (lower(tiling) != "naive") std::tie(given.columns, given.rows) = aie_ml::parse_pair(tiling);
  given.mmul = mmuls[0];
  const std::string objection = objection_to(whole, given);
  require(objection.empty(), "the tiling {} cannot be used: {}", given.text(), objection);
  return {given};
}

std::vector<FabricPoint> points_for(aie_ml::Slice whole, std::string_view reuse, Strategy strategy) {
  if (reuse.empty()) return fabric_points(whole, strategy);
  const int factor = parse_number<int>(reuse);
  require(is_valid_reuse(whole, factor, strategy), "{} is no reuse factor of {}x{} under the {} strategy", factor,
          whole.inputs, whole.outputs, name_of(strategy));
  return {fabric_point(whole, factor, strategy)};
}

std::vector<Choices> list_choices(std::span<const int> widths, const DesignOptions& options,
                                  const aie_ml::Timing& timing) {
  std::vector<Side> sides;
  for (const std::string_view side : per_layer(options.place, widths.size() - 1, "placement"))
    sides.push_back(side.empty() ? Side::aie : parse_name<Side>(side));
  const auto all_but = [&](Side side) { return sides.size() - std::count(sides.begin(), sides.end(), side); };
  const auto tilings = per_layer(options.tiling, all_but(Side::pl), "tiling");
  const auto mmuls = per_layer(options.mmul, all_but(Side::pl), "mmul shape");
  const auto reuses = per_layer(options.reuse, all_but(Side::aie), "reuse factor");
  std::vector<Choices> choices;
  for (size_t i = 0, on_array = 0, in_pl = 0; i < sides.size(); ++i) {
    Choices& layer = choices.emplace_back(Choices{{options.batch, widths[i], widths[i + 1]}, {}, {}});
    located(fmt::format("layer {}", i), [&] {
      if (sides[i] != Side::aie) layer.points = points_for(layer.whole, reuses[in_pl++], options.strategy);
      if (sides[i] == Side::pl) return;
      layer.tilings = tilings_for(layer.whole, tilings[on_array], mmuls[on_array], options, timing);
      ++on_array;
      if (layer.tilings.empty() && layer.points.empty()) layer.tilings = {naive_tiling(layer.whole, timing)};
    });
  }
  for (const std::string_view report : options.reports) {
    const size_t equals = report.find('=');
    require(equals != std::string_view::npos, "give a report as LAYER=FILE");
    const auto layer = parse_number<size_t>(report.substr(0, equals));
    require(layer < sides.size() && sides[layer] != Side::aie,
            "layer {} has a report, but may not go in the PL; see --place", layer);
    choices[layer].points = {reported_point(report.substr(equals + 1))};
  }
  return choices;
}

/// Every interval that a design can have, from `least` up.
std::vector<double> possible_intervals(std::span<const Choices> choices, const aie_ml::Timing& timing, double least) {
  std::set<double> intervals{least, kUnbounded};
  for (const Choices& layer : choices) {
    intervals.insert(crossing_cycles(layer.whole.rows, layer.whole.outputs));
    for (const Tiling& tiling : layer.tilings) intervals.insert(timing.interval_of({layer.whole, tiling}));
    for (const FabricPoint& point : layer.points) intervals.insert(layer.whole.rows * point.interval);
  }
  return {intervals.find(least), intervals.end()};
}

}  // namespace

Design plan(std::span<const int> widths, const DesignOptions& options) {
  const auto within = [](int value, int low, int high, std::string_view what) {
    require(value >= low && value <= high, "{} must lie in {}..{}, not {}", what, low, high, value);
  };
  within(static_cast<int>(widths.size()) - 1, 1, 304, "the number of layers");
  for (const int width : widths) within(width, 1, 8192, "a layer's width");
  within(options.batch, 1, 512, "the batch");
  within(options.columns, 1, aie_ml::kArrayColumns, "the columns");
  within(options.rows, 1, aie_ml::kArrayRows, "the rows");
  within(options.bands, 1, aie_ml::kArrayRows, "the bands");
  within(options.gap, 0, aie_ml::kArrayColumns, "the gap");
  within(options.pl_dsps, 0, 1 << 20, "the PL's DSPs");
  Design design{options.calibration.empty() ? aie_ml::Timing{}
                                            : aie_ml::fit_timing(aie_ml::read_measurements(options.calibration)),
                {},
                wanted_interval(options)};
  const std::vector<Choices> choices = list_choices(widths, options, design.timing);
  const auto attempt = [&](double interval) {
    std::vector<PlacedLayer> layers = partition(choices, interval, design.timing, options.pl_dsps);
    // A band's cost is only assumed, so another is opened only if it must be.
    DesignOptions room = options;
    for (room.bands = 1; !layers.empty() && room.bands <= options.bands; ++room.bands) {
      if (place(choices, interval, design.timing, room, layers)) return layers;
    }
    return std::vector<PlacedLayer>{};
  };
  const std::vector<double> intervals =
      possible_intervals(choices, design.timing, design.wanted_interval.value_or(kUnbounded));
  const auto reachable = std::partition_point(intervals.begin(), intervals.end(),
                                              [&](double interval) { return attempt(interval).empty(); });
  if (reachable != intervals.end()) {
    design.layers = attempt(*reachable);
  } else {
    // The smallest design, to show how far off it is.
    const auto fewer = [](const Tiling& a, const Tiling& b) { return a.tiles() < b.tiles(); };
    for (const Choices& layer : choices) {
      design.layers.push_back(
          layer.tilings.empty()
              ? PlacedLayer{{layer.whole, {}}, layer.points.back()}
              : PlacedLayer{{layer.whole, *std::min_element(layer.tilings.begin(), layer.tilings.end(), fewer)}});
    }
    design.misfit = design.dsps() > options.pl_dsps
                        ? fmt::format("it needs {} DSPs of {}", design.dsps(), options.pl_dsps)
                        : fmt::format("its layers cannot be placed in {} columns and {} rows, in at most {}",
                                      options.columns, options.rows, counted(options.bands, "band"));
  }
  price(design.timing, design.layers);
  return design;
}

}  // namespace goldvec::versal
