#include <Eigen/QR>
#include <map>

#include "goldvec/hw/compiler/aie/timing.hpp"

namespace goldvec::aie_ml {
namespace {

/// Least squares on the relative error.
std::optional<Terms> fit_latency(std::span<const Measurement> measurements) {
  Terms parameters{};
  Eigen::MatrixXd counts = Eigen::MatrixXd::Zero(std::ssize(measurements), parameters.size());
  for (Eigen::Index i = 0; i < counts.rows(); ++i) {
    for (const TiledLayer& layer : measurements[i].layers) {
      const Terms terms = count_terms(layer, &layer == measurements[i].layers.data());
      counts.row(i) +=
          Eigen::Map<const Eigen::RowVectorXd>(terms.data(), counts.cols()) / measurements[i].latency_cycles;
    }
  }
  if (counts.rows() < counts.cols()) return std::nullopt;
  const auto solver = counts.colPivHouseholderQr();
  if (solver.rank() < counts.cols()) return std::nullopt;
  Eigen::Map<Eigen::VectorXd>(parameters.data(), counts.cols()) = solver.solve(Eigen::VectorXd::Ones(counts.rows()));
  return parameters;
}

/// The slowest layer sets an interval, which is not linear, so this searches a grid. It needs two designs.
void fit_interval(std::span<const Measurement> measurements, Timing& best) {
  std::vector<Measurement> timed;
  std::copy_if(measurements.begin(), measurements.end(), std::back_inserter(timed),
               [](const Measurement& each) { return each.interval_cycles.has_value(); });
  double least = std::numeric_limits<double>::infinity();
  Timing tried = best;
  for (int i = 0; timed.size() > 1 && i < 300 * 300; ++i) {
    const auto [call, hundredths] = std::div(i, 300);
    tried.kernel_call = call;
    tried.kernel_output_word = hundredths / 100.0;
    double error = 0;
    for (const Measurement& each : timed) {
      double interval = 0;
      for (const TiledLayer& layer : each.layers) interval = std::max(interval, tried.interval_of(layer));
      error += std::pow(interval / *each.interval_cycles - 1, 2);
    }
    if (error >= least) continue;
    least = error;
    best = tried;
  }
}

CalibratedRange range_of(std::span<const Measurement> measurements) {
  CalibratedRange range{{INT32_MAX, 0}, {}, 0, 0, {}};
  for (const Measurement& each : measurements) {
    for (const auto& [whole, tiling] : each.layers) {
      const Slice slice = slice_of(whole, tiling);
      range.batches = {std::min(range.batches.first, whole.rows), std::max(range.batches.second, whole.rows)};
      range.largest = {range.batches.second, std::max(range.largest.inputs, slice.inputs),
                       std::max(range.largest.outputs, slice.outputs)};
      range.columns = std::max(range.columns, tiling.columns);
      range.rows = std::max(range.rows, tiling.rows);
      if (std::count(range.mmuls.begin(), range.mmuls.end(), tiling.mmul) == 0) range.mmuls.push_back(tiling.mmul);
    }
  }
  return range;
}

}  // namespace

Timing fit_timing(std::span<const Measurement> measurements) {
  const std::optional<Terms> latency = fit_latency(measurements);
  require(latency.has_value(), "{} cannot tell the {} parameters apart; add some with other sizes and tilings",
          counted(std::ssize(measurements), "design"), Terms{}.size());
  Timing timing{.latency = *latency, .range = range_of(measurements)};
  fit_interval(measurements, timing);
  return timing;
}

std::vector<std::optional<double>> held_out_errors(std::span<const Measurement> measurements) {
  std::vector<std::optional<double>> errors(measurements.size());
  std::map<std::string, std::optional<Terms>> without;
  for (size_t i = 0; i < errors.size(); ++i) {
    const Measurement& held = measurements[i];
    if (!without.contains(held.family)) {
      std::vector<Measurement> others(measurements.begin(), measurements.end());
      std::erase_if(others, [&](const Measurement& each) { return each.family == held.family; });
      without[held.family] = fit_latency(others);
    }
    if (!without[held.family]) continue;
    const Timing timing{.latency = *without[held.family]};
    double cycles = 0;
    for (const TiledLayer& layer : held.layers) cycles += timing.latency_of(layer, &layer == held.layers.data());
    errors[i] = std::abs(cycles / held.latency_cycles - 1);
  }
  return errors;
}

}  // namespace goldvec::aie_ml
