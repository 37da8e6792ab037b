#include "goldvec/golden/coverage/solver.hpp"

#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

constexpr size_t kMostFineTerms = 32;

/// bits |= bits << distance
void or_shifted(std::vector<uint64_t>& bits, int64_t distance) {
  const size_t words = distance / 64;
  const int rest = static_cast<int>(distance % 64);
  for (size_t i = bits.size(); i-- > words;) {
    bits[i] |= bits[i - words] << rest | (rest != 0 && i > words ? bits[i - words - 1] >> (64 - rest) : 0);
  }
}

bool has_bit(const std::vector<uint64_t>& bits, int64_t index) {
  return index >= 0 && index / 64 < std::ssize(bits) && (bits[index / 64] >> index % 64 & 1) != 0;
}

}  // namespace

SumSolver::SumSolver(int64_t base, std::vector<int64_t> weights) : least_(base), weights_(std::move(weights)) {
  for (size_t i = 0; i < weights_.size(); ++i) {
    least_ += std::min<int64_t>(0, 255 * weights_[i]);
    if (weights_[i] != 0) coarse_.push_back(i);
  }
  std::stable_sort(coarse_.begin(), coarse_.end(),
                   [&](size_t a, size_t b) { return std::abs(weights_[a]) > std::abs(weights_[b]); });
  for (; !coarse_.empty() && fine_.size() < kMostFineTerms; coarse_.pop_back()) fine_.push_back(coarse_.back());
  if (fine_.size() <= 2) return;
  reachable_.push_back({1});
  for (size_t i = 0; i < fine_.size(); ++i) {
    Bits bits = reachable_.back();
    bits.resize(span_of(std::span(fine_).first(i + 1)) / 64 + 1);
    for (int64_t steps = 1; steps < 256; steps *= 2) or_shifted(bits, steps * std::abs(weights_[fine_[i]]));
    reachable_.push_back(std::move(bits));
  }
}

int64_t SumSolver::span_of(std::span<const size_t> terms) const {
  int64_t total = 0;
  for (const size_t term : terms) total += 255 * std::abs(weights_[term]);
  return total;
}

bool SumSolver::solve_fine(int64_t low, int64_t high, std::vector<uint8_t>& steps) const {
  const auto weight = [&](size_t i) { return i < fine_.size() ? std::abs(weights_[fine_[i]]) : 0; };
  low = std::max<int64_t>(low, 0);
  high = std::min(high, span_of(fine_));
  if (reachable_.empty()) {
    for (int64_t second = 0; second < 256; ++second) {
      const int64_t first = std::min<int64_t>(
          255, ceil_div(std::max<int64_t>(0, low - second * weight(1)), std::max<int64_t>(1, weight(0))));
      const int64_t sum = first * weight(0) + second * weight(1);
      if (sum < low || sum > high) continue;
      for (size_t i = 0; i < fine_.size(); ++i) steps[fine_[i]] = static_cast<uint8_t>(i == 0 ? first : second);
      return true;
    }
    return false;
  }
  while (low <= high && !has_bit(reachable_.back(), low)) ++low;
  if (low > high) return false;
  for (size_t i = fine_.size(); i-- > 0;) {
    while (!has_bit(reachable_[i], low)) {
      low -= weight(i);
      ++steps[fine_[i]];
    }
  }
  return true;
}

std::optional<std::vector<uint8_t>> SumSolver::solve(Bound wanted) const {
  std::vector<uint8_t> steps(weights_.size());
  int64_t sum = least_;
  // The fine terms reach most sums in the middle of their span, so the coarse ones aim to leave them that.
  const int64_t aim = wanted.low + (wanted.high - wanted.low) / 2 - span_of(fine_) / 2;
  for (const size_t term : coarse_) {
    steps[term] = static_cast<uint8_t>(std::clamp<int64_t>((aim - sum) / std::abs(weights_[term]), 0, 255));
    sum += steps[term] * std::abs(weights_[term]);
  }
  if (!solve_fine(wanted.low - sum, wanted.high - sum, steps)) return std::nullopt;
  for (size_t i = 0; i < steps.size(); ++i) steps[i] = weights_[i] < 0 ? 255 - steps[i] : steps[i];
  return steps;
}

}  // namespace goldvec
