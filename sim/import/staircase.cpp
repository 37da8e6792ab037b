#include "goldvec/sim/import/staircase.hpp"

namespace goldvec::importing {
namespace {

/// Sums between which the curve only rises or only falls. Activations turn near 0, so most lie there.
std::vector<int64_t> landmarks(const Sums& sums, int channel, Bound bound) {
  constexpr int kSteps = 512;
  constexpr double kNearReach = 16;
  std::vector<int64_t> marks{bound.low, bound.high};
  for (int i = -kSteps; i <= kSteps; ++i) {
    const double near = kNearReach * i / kSteps / sums.gains[channel] - sums.biases[channel];
    const double far = static_cast<double>(bound.magnitude()) * i / kSteps;
    for (const double sum : {near, near + 1, far})
      marks.push_back(std::clamp(round_real(sum, Rounding::floor), bound.low, bound.high));
  }
  std::ranges::sort(marks);
  marks.erase(std::unique(marks.begin(), marks.end()), marks.end());
  return marks;
}

}  // namespace

Staircase::Staircase(const Sums& sums, int channel, Bound bound, const FloatCurve& curve, const Grid& output) {
  const auto level = [&](int64_t sum) {
    return output.level(curve(static_cast<float>(sums.real(channel, sum)), channel), channel);
  };
  int64_t known = bound.low;
  levels = {level(known)};
  for (const int64_t mark : landmarks(sums, channel, bound)) {
    for (const int64_t wanted = level(mark); levels.back() != wanted;) {
      int64_t changed = mark;
      while (changed - known > 1) {
        const int64_t middle = known + (changed - known) / 2;
        (level(middle) == levels.back() ? known : changed) = middle;
      }
      thresholds.push_back(known = changed);
      levels.push_back(level(changed));
    }
    known = mark;
  }
}

}  // namespace goldvec::importing
