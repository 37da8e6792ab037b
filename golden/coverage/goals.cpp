#include "goldvec/golden/coverage/goals.hpp"

namespace goldvec {
namespace {

SumSolver solver_for(std::span<const Term> terms, std::span<const ByteType> types, int64_t base) {
  std::vector<int64_t> weights;
  for (const Term& term : terms) {
    base += int64_t{term.weight} * (types[term.input].lowest() - types[term.input].zero_point);
    weights.push_back(term.weight);
  }
  return {base, weights};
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

}  // namespace

SumRanges differing_sums(const StepFunction& first, const StepFunction& second, Bound bound) {
  struct Point {
    int64_t sum;
    FaultyStage::Result first, second;
  };
  const auto at = [&](int64_t sum) { return Point{sum, first(sum), second(sum)}; };
  constexpr size_t kMostRanges = 600;
  // Enough for every step of a saturating stage. A wrapping one can have millions.
  int budget = 100'000;
  SumRanges result;
  const auto take = [&](const Point& point, int64_t last) {
    if (point.first.byte == point.second.byte) return;
    if (result.ranges.empty() || result.ranges.back().high + 1 < point.sum) result.ranges.push_back({point.sum, last});
    result.ranges.back().high = last;
  };
  Point left = at(bound.low);
  std::vector<Point> rights{at(bound.high)};
  take(left, left.sum);
  while (!rights.empty() && (result.complete = --budget > 0 && result.ranges.size() < kMostRanges)) {
    const Point right = rights.back();
    const bool level = left.first == right.first && left.second == right.second;
    if (!level && right.sum - left.sum > 1) {
      rights.push_back(at(left.sum + (right.sum - left.sum) / 2));
      continue;
    }
    take(level ? left : right, right.sum);
    left = right;
    rights.pop_back();
  }
  return result;
}

WindowSolver::WindowSolver(std::vector<Term> free_terms, std::vector<ByteType> types, int64_t fixed_sum)
    : terms_(std::move(free_terms)), types_(std::move(types)), solver_(solver_for(terms_, types_, fixed_sum)) {}

std::optional<std::vector<std::pair<Term, int8_t>>> WindowSolver::solve(std::span<const Bound> ranges) const {
  for (const Bound range : ranges) {
    const auto steps = solver_.solve(range);
    if (!steps) continue;
    std::vector<std::pair<Term, int8_t>> bytes;
    for (size_t i = 0; i < terms_.size(); ++i)
      bytes.emplace_back(terms_[i], static_cast<int8_t>(types_[terms_[i].input].lowest() + (*steps)[i]));
    return bytes;
  }
  return std::nullopt;
}

bool WindowSolver::is_exhaustive(std::span<const Bound> ranges) const {
  const Bound reach = solver_.reach();
  const auto is_out_of_reach = [&](Bound range) { return range.high < reach.low || range.low > reach.high; };
  return solver_.is_exhaustive() || std::all_of(ranges.begin(), ranges.end(), is_out_of_reach);
}

std::vector<Position> fullest_windows(const Model& model, const Layer& layer) {
  const Shape input = model.input_shapes(layer)[0];
  std::vector<Position> windows;
  for (const int y : fullest_along(layer.window.y, input.height, layer.shape.height)) {
    for (const int x : fullest_along(layer.window.x, input.width, layer.shape.width)) windows.push_back({y, x, 0});
  }
  return windows;
}

GoalSearch search_goal(const Model& model, const Layer& layer, std::span<const Bound> bounds, const SumGoal& goal,
                       std::string_view what) {
  const std::vector<Shape> shapes = model.input_shapes(layer);
  const std::vector<Position> windows = fullest_windows(model, layer);
  bool proven = true;
  bool within_bounds = false;
  for (int c = 0; c < layer.shape.channels; ++c) {
    const auto [ranges, complete] = goal(c, bounds[c]);
    proven = proven && complete;
    if (ranges.empty()) continue;
    within_bounds = true;
    for (Position at : windows) {
      at.channel = c;
      const WindowSolver solver(layer.op->terms(layer, shapes, at), model.input_types(layer));
      if (solver.solve(ranges)) return {at, ranges};
      proven = proven && solver.is_exhaustive(ranges);
    }
  }
  if (!proven) return {};
  return {.impossible = fmt::format(fmt::runtime(within_bounds ? "no sum that these weights can form {}"
                                                               : "no sum within the accumulator's bound {}"),
                                    what)};
}

}  // namespace goldvec
