#include "goldvec/golden/coverage/goals.hpp"
#include <map>
#include <numeric>

namespace goldvec {
namespace {

SumSolver solver_for(std::span<const Term> terms, Formats formats, int64_t base) {
  std::vector<FreeTerm> free_terms;
  for (const Term& term : terms) {
    const NumberFormat& format = formats[term.input];
    base += term.weight * (format.lowest() - format.zero_point);
    free_terms.push_back({term.weight, format.bits == 64 ? INT64_MAX : format.highest() - format.lowest()});
  }
  return {base, free_terms};
}

/// The same as fullest_windows, along one axis.
std::vector<int> fullest_along(const WindowAxis& axis, int inputs, int outputs) {
  const auto taps = [&](int at) {
    return std::pair(std::max(0, -axis.start(at)), std::min(axis.size, inputs - axis.start(at)));
  };
  // Both ends of the taps only fall as the window moves on.
  std::vector<int> fullest;
  for (int at = 0; at < outputs; ++at) {
    if (!fullest.empty() && taps(fullest.back()).first == taps(at).first) continue;
    if (!fullest.empty() && taps(fullest.back()).second == taps(at).second) fullest.pop_back();
    fullest.push_back(at);
  }
  return fullest;
}

/// Of `count` rows or columns from number `first` in the lists, one for each way in which they blend their two cells.
std::vector<int> distinct_blends(const Blends& blends, int first, int count) {
  std::map<std::tuple<int32_t, int32_t, bool>, int> ways;
  for (int i = 0; i < count; ++i) {
    const size_t pair = size_t{2} * (first + i);
    const auto [light, heavy] = std::minmax(blends.weights[pair], blends.weights[pair + 1]);
    ways.try_emplace({light, heavy, blends.cells[pair] == blends.cells[pair + 1]}, i);
  }
  std::vector<int> outputs;
  for (const auto& way : ways) outputs.push_back(way.second);
  return outputs;
}

/// The settings of a product's second tensor under which the first is solved for.
struct FactorChoices {
  std::vector<std::vector<int64_t>> lists{{}};
  bool are_all = true;

  FactorChoices(std::span<const Term> terms, const NumberFormat& format) {
    if (terms.empty() || !terms[0].partner) return;
    const Bound range{format.lowest() - format.zero_point, format.highest() - format.zero_point};
    are_all = terms.size() == 1 && format.fits_a_byte();
    lists.clear();
    for (int64_t factor = range.low; are_all && factor <= range.high; ++factor) lists.push_back({factor});
    if (are_all) return;
    // Large factors reach far, and a factor of 1 among them reaches each sum on the way.
    for (const int64_t end : {range.low, range.high}) {
      lists.insert(lists.end(), 2, std::vector(terms.size(), end));
      lists.back()[0] = range.high > 0 ? 1 : -1;
    }
  }
};

}  // namespace

SumRanges differing_sums(const StepFunction& first, const StepFunction& second, Bound bound) {
  struct Point {
    int64_t sum;
    StageResult first, second;
  };
  const auto at = [&](int64_t sum) { return Point{sum, first(sum), second(sum)}; };
  constexpr size_t kMostRanges = 600;
  // Enough for every step of a stage that saturates at a byte. A wrapping or wider one can have millions.
  int budget = 100'000;
  SumRanges result;
  const auto take = [&](const Point& point, int64_t last) {
    if (point.first.output == point.second.output) return;
    if (result.ranges.empty() || result.ranges.back().high + 1 < point.sum) result.ranges.push_back({point.sum, last});
    result.ranges.back().high = last;
  };
  Point left = at(bound.low);
  std::vector<Point> rights{at(bound.high)};
  take(left, left.sum);
  while (!rights.empty() && (result.complete = --budget > 0 && result.ranges.size() < kMostRanges)) {
    const Point right = rights.back();
    const bool level = left.first == right.first && left.second == right.second;
    if (!level && right.sum - 1 > left.sum) {
      rights.push_back(at(std::midpoint(left.sum, right.sum)));
      continue;
    }
    take(level ? left : right, right.sum);
    left = right;
    rights.pop_back();
  }
  return result;
}

WindowSolver::WindowSolver(const Layer& layer, std::vector<Term> free_terms, std::vector<NumberFormat> formats,
                           int64_t fixed_sum)
    : terms_(std::move(free_terms)),
      formats_(std::move(formats)),
      accumulator_(layer.accumulator),
      solver_(solver_for(terms_, formats_, fixed_sum)) {}

std::optional<std::vector<std::pair<Term, int64_t>>> WindowSolver::solve(std::span<const Bound> ranges) const {
  const int shift = accumulator_.product_shift;
  const Bound reach = solver_.reach();
  for (Bound range : ranges) {
    if (shift > 0) {
      // Only the whole products are solved for, so their shifted sum lands near the range, and perhaps in it.
      const auto whole = [&](int64_t sum) { return std::clamp(sum, reach.low >> shift, reach.high >> shift) << shift; };
      range = {whole(range.low), whole(range.high) + static_cast<int64_t>(low_bits_mask(shift))};
    }
    const auto counts = solver_.solve(range);
    if (!counts) continue;
    std::vector<std::pair<Term, int64_t>> values;
    for (size_t i = 0; i < terms_.size(); ++i)
      values.emplace_back(terms_[i], formats_[terms_[i].input].lowest() + (*counts)[i]);
    return values;
  }
  return std::nullopt;
}

bool WindowSolver::is_exhaustive(std::span<const Bound> ranges) const {
  const Bound reach = solver_.reach();
  // The solver knows nothing of a narrow accumulator, and counts the steps of a sum in 63 bits.
  const bool spans_too_much = reach.signed_bits() > 62 || formats_[0].bits == 64;
  if (!accumulator_.is_exact() || spans_too_much) return false;
  const auto is_out_of_reach = [&](Bound range) { return range.high < reach.low || range.low > reach.high; };
  return solver_.is_exhaustive() || std::all_of(ranges.begin(), ranges.end(), is_out_of_reach);
}

std::vector<Position> fullest_windows(const Model& model, const Layer& layer) {
  const Shape input = model.input_shapes(layer)[0];
  const auto* blends = layer.find<Blends>();
  const std::vector<int> rows = blends != nullptr ? distinct_blends(*blends, 0, layer.shape.height)
                                                  : fullest_along(layer.window.y, input.height, layer.shape.height);
  const std::vector<int> columns = blends != nullptr ? distinct_blends(*blends, layer.shape.height, layer.shape.width)
                                                     : fullest_along(layer.window.x, input.width, layer.shape.width);
  std::vector<Position> windows;
  for (const int y : rows) {
    for (const int x : columns) windows.push_back({y, x, 0});
  }
  return windows;
}

std::vector<Term> with_factors(std::vector<Term> terms, std::span<const int64_t> factors) {
  for (size_t i = 0; i < factors.size(); ++i) terms[i].weight = factors[i];
  return terms;
}

GoalSearch search_goal(const Model& model, const Layer& layer, std::span<const Bound> bounds, const SumGoal& goal,
                       std::string_view what) {
  const std::vector<Shape> shapes = model.input_shapes(layer);
  const std::vector<NumberFormat> formats = model.input_formats(layer);
  const std::vector<Position> windows = fullest_windows(model, layer);
  bool proven = true;
  bool within_bounds = false;
  // A search that runs out on one wide channel is likely to on the next.
  int failures_left = layer.quantization.fits_a_byte() ? layer.shape.channels : 8;
  for (int c = 0; c < layer.shape.channels && failures_left > 0; ++c) {
    const auto [ranges, complete] = goal(c, bounds[c]);
    failures_left -= complete ? 0 : 1;
    proven = proven && complete;
    if (ranges.empty()) continue;
    within_bounds = true;
    for (Position at : windows) {
      at.channel = c;
      const std::vector<Term> terms = layer.op->terms(layer, shapes, at);
      const FactorChoices choices(terms, formats.back());
      for (const std::vector<int64_t>& factors : choices.lists) {
        const WindowSolver solver(layer, with_factors(terms, factors), formats);
        if (solver.solve(ranges)) return {at, ranges, "", factors};
        proven = proven && choices.are_all && solver.is_exhaustive(ranges);
      }
    }
  }
  if (!proven) return {};
  return {.impossible = fmt::format(fmt::runtime(within_bounds ? "no sum that these weights can form {}"
                                                               : "no sum within the accumulator's bound {}"),
                                    what)};
}

}  // namespace goldvec
