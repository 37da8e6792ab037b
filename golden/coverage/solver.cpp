#include "goldvec/golden/coverage/solver.hpp"

#include <array>
#include <numeric>
#include "goldvec/sim/support/integers.hpp"

namespace goldvec {
namespace {

constexpr size_t kMostFineTerms = 32;
/// Enough for every step of that many products of bytes.
constexpr int64_t kLongestFineSpan = 1 << 21;
constexpr int64_t kMostEnumerated = 65535;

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

SumSolver::SumSolver(int64_t base, std::vector<FreeTerm> terms) : least_(base), terms_(std::move(terms)) {
  for (size_t i = 0; i < terms_.size(); ++i) {
    const auto [weight, steps] = terms_[i];
    least_ = wrapping_add(least_, std::min<int64_t>(0, wrapping_multiply(steps, weight)));
    if (weight != 0) coarse_.push_back({i, std::abs(weight), steps});
  }
  std::stable_sort(coarse_.begin(), coarse_.end(), [](const Share& a, const Share& b) { return a.weight > b.weight; });
  fine_.assign(coarse_.rbegin(), coarse_.rbegin() + std::min<ptrdiff_t>(kMostFineTerms, std::ssize(coarse_)));
  const auto limit_steps = [&](int64_t most) {
    for (Share& share : fine_) share.steps = std::min(share.steps, most);
  };
  limit_steps(fine_.size() <= 2 ? kMostEnumerated : 255);
  for (int64_t most = 127; fine_.size() > 2 && most > 0 && span_of(fine_) > kLongestFineSpan; most /= 2)
    limit_steps(most);
  while (fine_.size() > 2 && span_of(fine_) > kLongestFineSpan) fine_.pop_back();
  for (size_t i = 0; i < fine_.size(); ++i) coarse_[coarse_.size() - 1 - i].steps -= fine_[i].steps;
  std::erase_if(coarse_, [](const Share& share) { return share.steps == 0; });
  if (fine_.size() > 2) list_fine_sums();
}

void SumSolver::list_fine_sums() {
  reachable_.push_back({1});
  for (size_t i = 0; i < fine_.size(); ++i) {
    Bits bits = reachable_.back();
    bits.resize(span_of(std::span(fine_).first(i + 1)) / 64 + 1);
    for (int64_t left = fine_[i].steps, steps = 1; left > 0; left -= steps, steps = std::min(2 * steps, left))
      or_shifted(bits, steps * fine_[i].weight);
    reachable_.push_back(std::move(bits));
  }
}

int64_t SumSolver::span_of(std::span<const Share> shares) {
  int64_t total = 0;
  for (const Share& share : shares) total = wrapping_add(total, wrapping_multiply(share.steps, share.weight));
  return total;
}

bool SumSolver::solve_pair(Bound wanted, std::vector<int64_t>& counts) const {
  std::array<Share, 2> pair{Share{0, 1, 0}, Share{0, 1, 0}};
  std::copy(fine_.begin(), fine_.end(), pair.begin());
  for (int64_t second = 0; second <= pair[1].steps; ++second) {
    const int64_t rest = std::max<int64_t>(0, wanted.low - second * pair[1].weight);
    const int64_t first = std::min(pair[0].steps, ceil_div(rest, pair[0].weight));
    const int64_t sum = first * pair[0].weight + second * pair[1].weight;
    if (!wanted.holds({sum, sum})) continue;
    for (size_t i = 0; i < fine_.size(); ++i) counts[fine_[i].term] += i == 0 ? first : second;
    return true;
  }
  return false;
}

bool SumSolver::solve_fine(Bound wanted, std::vector<int64_t>& counts) const {
  wanted = {std::max<int64_t>(wanted.low, 0), std::min(wanted.high, span_of(fine_))};
  if (wanted.low > wanted.high) return false;
  if (reachable_.empty()) return solve_pair(wanted, counts);
  int64_t sum = wanted.low;
  while (sum <= wanted.high && !has_bit(reachable_.back(), sum)) ++sum;
  if (sum > wanted.high) return false;
  for (size_t i = fine_.size(); i-- > 0;) {
    for (; !has_bit(reachable_[i], sum); sum -= fine_[i].weight) ++counts[fine_[i].term];
  }
  return true;
}

std::optional<std::vector<int64_t>> SumSolver::solve(Bound wanted) const {
  std::vector<int64_t> counts(terms_.size());
  int64_t sum = least_;
  // The fine shares reach most sums in the middle of their span, so the coarse ones aim to leave them that.
  const int64_t aim = wrapping_subtract(std::midpoint(wanted.low, wanted.high), span_of(fine_) / 2);
  for (const Share& share : coarse_) {
    counts[share.term] = std::clamp<int64_t>(wrapping_subtract(aim, sum) / share.weight, 0, share.steps);
    sum = wrapping_add(sum, wrapping_multiply(counts[share.term], share.weight));
  }
  if (!solve_fine({wrapping_subtract(wanted.low, sum), wrapping_subtract(wanted.high, sum)}, counts))
    return std::nullopt;
  for (size_t i = 0; i < counts.size(); ++i) counts[i] = terms_[i].weight < 0 ? terms_[i].steps - counts[i] : counts[i];
  return counts;
}

}  // namespace goldvec
