#include <cmath>

#include "goldvec/hw/compiler/aie/timing.hpp"
#include "goldvec/sim/support/table_file.hpp"

namespace goldvec::aie_ml {
namespace {

double cycles_of(std::string_view nanoseconds) {
  const auto value = parse_number<double>(nanoseconds);
  require(value > 0 && value < 1e12, "{} is not a time in ns", value);
  return value * kCyclesPerNs;
}

Measurement read_measurement(const TableRow& row) {
  Measurement design{std::string(row.cell("model_name", "all")), {}, cycles_of(row.cell("latency_ns"))};
  if (!row.cell("interval_ns", "").empty()) design.interval_cycles = cycles_of(row.cell("interval_ns"));
  // pandas writes 8 as 8.0 in a column that has gaps.
  const auto count = [&](const std::string& heading, std::string_view usual) {
    const auto value = located(heading, [&] { return parse_number<double>(row.cell(heading, usual)); });
    require(value >= 1 && value <= 1024 && value == std::floor(value), "{} must be a whole number in 1..1024", heading);
    return static_cast<int>(value);
  };
  const int batch = count("batch", "8");
  const Mmul mmul = parse_mmul(name_of(Mmul{count("tile_m", "4"), count("tile_k", "8"), count("tile_n", "8"), 0}));
  const std::vector<std::string_view> shapes = split(row.cell("layer_shapes"), "|");
  const std::vector<std::string_view> tilings = split(row.cell("layer_parallelism"), "|");
  require(shapes.size() == tilings.size(), "{} shapes, but {} tilings", shapes.size(), tilings.size());
  for (size_t i = 0; i < shapes.size(); ++i) {
    const auto [inputs, outputs] = parse_pair(shapes[i]);
    const auto [columns, rows] = parse_pair(tilings[i]);
    design.layers.push_back({{batch, inputs, outputs}, {columns, rows, mmul}});
    const Slice slice = slice_of(design.layers.back().whole, design.layers.back().tiling);
    require(int64_t{slice.inputs} * slice.outputs <= 4 * kBankBytes, "a tile cannot hold {}x{} weights", slice.inputs,
            slice.outputs);
  }
  return design;
}

// From github.com/KastnerRG/hls4ml-backend (the chains; the middle of a range where one is given) and
// github.com/KastnerRG/aie4ml.
std::vector<Measurement> published_measurements() {
  std::vector<Measurement> measurements;
  for (const auto& [width, layers, cycles] :
       {std::tuple{48, 1, 540}, {48, 2, 885}, {48, 3, 1304}, {48, 4, 1716}, {48, 8, 3364}, {64, 4, 2215}}) {
    measurements.push_back({"chains", std::vector(layers, TiledLayer{{8, width, width}, {}}), 1.0 * cycles});
  }
  for (const auto& [columns, cycles, interval_ns] : {std::tuple{1, 2825.0, 557.5}, {2, 2364.0, 487.5}}) {
    measurements.push_back(
        {"128-256-64", {{{8, 128, 256}, {columns, 2}}, {{8, 256, 64}, {}}}, cycles, interval_ns * kCyclesPerNs});
  }
  return measurements;
}

}  // namespace

std::vector<Measurement> read_measurements(const fs::path& path, bool published) {
  std::vector<Measurement> measurements = published ? published_measurements() : std::vector<Measurement>{};
  for_each_table_row(path, "layer_shapes", [&](const TableRow& row) {
    if (choose(name_list("success", "failed"), row.cell("status", "success")) == 0)
      measurements.push_back(read_measurement(row));
  });
  return measurements;
}

}  // namespace goldvec::aie_ml
