#include "goldvec/sim/decode/nms.hpp"
#include "goldvec/tests/support/catch.hpp"

namespace goldvec::testing {

TEST_CASE("Fixed-point exponentials and logarithms are close to the real ones", "[sim]") {
  const auto real = [](int64_t value) { return static_cast<double>(value) / fixed::kOne; };
  for (int64_t x = -40 * fixed::kOne; x < 20 * fixed::kOne; x += 1234567) {
    CHECK(std::abs(real(fixed::exp2(x)) - std::exp2(real(x))) < 1e-7 * (1 + std::exp2(real(x))));
    CHECK(std::abs(real(fixed::sigmoid2(x)) - 1 / (1 + std::exp2(-real(x)))) < 2e-7);
  }
  for (uint64_t value = 1; value < uint64_t{1} << 62; value = value * 3 + 1) {
    CHECK(std::abs(real(fixed::log2(value)) - std::log2(static_cast<double>(value))) < 2e-7);
  }
}

TEST_CASE("NMS keeps the earlier of two overlapping boxes of one class", "[sim]") {
  const Detection first{0, 9, {0, 0, 1000, 1000}};
  const Detection at_the_limit{0, 9, {0, 0, 1000, 500}};
  const Detection shifted{0, 9, {300, 0, 1300, 1000}};
  const Detection other_class{1, 9, first.box};
  const std::vector all{first, at_the_limit, shifted, other_class};
  std::vector kept = all;
  suppress({fixed::kOne / 2, 0, 8, 8}, kept);
  CHECK(kept == std::vector{first, at_the_limit, other_class});
  // The shifted box's IoU of 0.54 loses 0.13 for its distance.
  kept = all;
  suppress({fixed::kOne / 2, Head::kOne * 6 / 10, 8, 8}, kept);
  CHECK(kept == all);
}

}  // namespace goldvec::testing
