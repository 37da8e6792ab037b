#include "goldvec/golden/targets/target.hpp"
#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/tests/support/catch.hpp"
#include "goldvec/tests/support/random_model.hpp"

namespace goldvec::testing {

TEST_CASE("Both targets equal the reference on random layers", "[hw]") {
  int ties = 0;
  int saturated = 0;
  int refused = 0;
  constexpr int kSeeds = 500;
  for (uint64_t seed = 0; seed < kSeeds; ++seed) {
    const auto [model, input] = random_window_layer(seed);
    const Layer& layer = model.layers[1];
    const Tensor expected = reference::run_layer(model, 1, {&input});
    for (const Target& target : kTargets) {
      INFO(target.name << ", seed " << seed);
      Tensor actual = ~expected;
      try {
        target.prepare(model, layer)({&input}, actual);
        REQUIRE(std::equal(actual.begin(), actual.end(), expected.begin()));
      } catch (const compiler::Unsupported& reason) {
        REQUIRE(target.name == "aie");
        REQUIRE(mentions(reason.what(), "weights need 9 bits"));
        REQUIRE(layer.weights.type(0) != ByteType{});
        ++refused;
      }
    }
    if (!layer.op->accumulates()) continue;
    const Accumulators sums = reference::accumulate(model, 1, {&input});
    for_each_position(layer.shape, [&](Position at) {
      const StageTrace trace = trace_stage(layer.stage, at.channel, sums(at.y, at.x, at.channel));
      ties += rounding_shift(trace.product, trace.shift, Rounding::half_up) !=
                      rounding_shift(trace.product, trace.shift, Rounding::half_down)
                  ? 1
                  : 0;
      saturated += trace.bounded != trace.unbounded ? 1 : 0;
    });
  }
  // The stimulus must reach the corners that the test is for.
  CHECK(ties > 10000);
  CHECK(saturated > 10000);
  CHECK(refused < kSeeds / 3);
}

}  // namespace goldvec::testing
