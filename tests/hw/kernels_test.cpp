#include "goldvec/golden/targets/aie.hpp"
#include "goldvec/golden/targets/versal.hpp"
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
    for (const Target& target : {find_row(kTargets, "pl"), find_row(kTargets, "aie")}) {
      INFO(target.name << ", seed " << seed);
      Tensor actual = ~expected;
      try {
        const DeviceLayer device = target.prepare(model, layer);
        REQUIRE(device({&input}, actual).wrong_inside.empty());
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

TEST_CASE("Every mmul shape, tiling and reuse factor equals the reference on random dense layers", "[hw]") {
  int cascades = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    INFO("seed " << seed);
    Random random(seed);
    const Shape shape{seed % 3 == 0 ? 1 : random.between(1, 20), 1, random.between(1, 200)};
    const ByteType type = random_type(random);
    const Tensor input = random_tensor(random, shape, type);
    Model model = start_model(shape, type);
    append_layer(random, model, conv_node(model, random.between(1, 100), {}), input);
    const Layer& layer = model.layers[1];
    const Tensor expected = reference::run_layer(model, 1, {&input});
    const aie_ml::Tiling tiling{random.between(1, 4), random.between(1, 3), random.pick(aie_ml::kMmuls)};
    const versal::DesignOptions in_pl{.place = "pl",
                                      .reuse = std::to_string(random.between(1, shape.channels)),
                                      .strategy = versal::Strategy::latency,
                                      .pl_dsps = 1 << 20};
    if (seed % 3 != 0 && !objection_to({8, shape.channels, layer.shape.channels}, tiling).empty()) continue;
    try {
      const DeviceLayer device = seed % 3 == 0
                                     ? with_design(find_row(kTargets, "hybrid"), model, in_pl).prepare(model, layer)
                                     : run_on_tiles(model, layer, compile_gemm(model, layer, tiling, 8));
      Tensor actual = ~expected;
      REQUIRE(device({&input}, actual).wrong_inside.empty());
      REQUIRE(identical(actual, expected));
      cascades += seed % 3 != 0 && tiling.columns > 1 ? 1 : 0;
    } catch (const compiler::Unsupported& reason) {
      REQUIRE((mentions(reason.what(), "9 bits") || mentions(reason.what(), "unsigned")));
    }
  }
  CHECK(cascades > 15);
}

}  // namespace goldvec::testing
