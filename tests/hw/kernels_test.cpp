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
      Tensor actual = unlike(expected);
      try {
        const DeviceLayer device = target.prepare(model, layer);
        REQUIRE(device({&input}, actual).wrong_inside.empty());
        REQUIRE(actual == expected);
      } catch (const compiler::Unsupported& reason) {
        REQUIRE(target.name == "aie");
        REQUIRE(mentions(reason.what(), "weights need 9 bits"));
        REQUIRE(weights_of(layer).format(0) != NumberFormat{});
        ++refused;
      }
    }
    if (!layer.op->accumulates()) continue;
    const Tensor sums = reference::accumulate(model, 1, {&input});
    const std::span<const steps::Step> list = layer.stage.steps;
    const size_t scale_place = layer.stage.place_of<steps::Scale>().value();
    const size_t narrow_place = layer.stage.place_of<steps::Narrow>().value();
    for_each_position(layer.shape, [&](Position at) {
      const int64_t biased = apply_steps(list.first(scale_place), at.channel, sums.at(at));
      const Factor factor = std::get<steps::Scale>(list[scale_place]).factor(at.channel, biased);
      ties += scaled(biased, factor, Rounding::half_up) != scaled(biased, factor, Rounding::half_down) ? 1 : 0;
      saturated += layer.quantization.holds(apply_steps(list.first(narrow_place), at.channel, sums.at(at))) ? 0 : 1;
    });
  }
  // The stimulus must reach the corners that the test is for.
  CHECK(ties > 10000);
  CHECK(saturated > 10000);
  CHECK(refused < kSeeds / 3);
}

TEST_CASE("A target runs a width exactly, or refuses it by name", "[hw]") {
  int narrower_than_a_byte = 0;
  for (uint64_t seed = 0; seed < 1500; ++seed) {
    const auto [model, input] = random_layer_of_any_width(seed);
    const Layer& layer = model.layers[1];
    for (const Target& target : {find_row(kTargets, "pl"), find_row(kTargets, "aie")}) {
      INFO(target.name << ", seed " << seed);
      try {
        const DeviceLayer device = target.prepare(model, layer);
        const Tensor expected = reference::run_layer(model, 1, {&input});
        Tensor actual = unlike(expected);
        device({&input}, actual);
        REQUIRE(actual == expected);
        narrower_than_a_byte += layer.quantization.bits < 8 ? 1 : 0;
      } catch (const compiler::Unsupported& reason) {
        REQUIRE((mentions(reason.what(), "bits") || mentions(reason.what(), "shifts each product")));
      }
    }
  }
  CHECK(narrower_than_a_byte > 30);
}

TEST_CASE("Every mmul shape, tiling and reuse factor equals the reference on random dense layers", "[hw]") {
  int cascades = 0;
  for (uint64_t seed = 0; seed < 300; ++seed) {
    INFO("seed " << seed);
    Random random(seed);
    const Shape shape{seed % 3 == 0 ? 1 : random.between(1, 20), 1, random.between(1, 200)};
    const NumberFormat type = random_format(random);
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
      Tensor actual = unlike(expected);
      REQUIRE(device({&input}, actual).wrong_inside.empty());
      REQUIRE(actual == expected);
      cascades += seed % 3 != 0 && tiling.columns > 1 ? 1 : 0;
    } catch (const compiler::Unsupported& reason) {
      REQUIRE((mentions(reason.what(), "9 bits") || mentions(reason.what(), "unsigned")));
    }
  }
  CHECK(cascades > 15);
}

}  // namespace goldvec::testing
