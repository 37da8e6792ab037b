#include "goldvec/sim/arithmetic/output_stage.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/tests/support/catch.hpp"
#include "goldvec/tests/support/random_model.hpp"

namespace goldvec::testing {
namespace {

StandardStage plain_stage(int shift) {
  StandardStage stage = StandardStage::identity(1, {});
  stage.shift = {shift};
  return stage;
}

}  // namespace

TEST_CASE("The ten rounding rules give their published values", "[sim]") {
  // 2.5, 1.5, -1.5, -2.5, 1.25 and 1.75, then a whole number.
  constexpr std::array kQuarters{10, 6, -6, -10, 5, 7, -8};
  const std::map<std::string, std::array<int, 7>> expected{
      {"AP_TRN", {2, 1, -2, -3, 1, 1, -2}},      {"ceil", {3, 2, -1, -2, 2, 2, -2}},
      {"toward-zero", {2, 1, -1, -2, 1, 1, -2}}, {"symmetric_ceil", {3, 2, -2, -3, 2, 2, -2}},
      {"AP_RND", {3, 2, -1, -2, 1, 2, -2}},      {"negative_inf", {2, 1, -2, -3, 1, 2, -2}},
      {"AP_RND_INF", {3, 2, -2, -3, 1, 2, -2}},  {"AP_RND_ZERO", {2, 1, -1, -2, 1, 2, -2}},
      {"HALF_EVEN", {2, 2, -2, -2, 1, 2, -2}},   {"conv_odd", {3, 1, -1, -3, 1, 2, -2}}};
  for (const auto& [name, values] : expected) {
    INFO(name);
    for (size_t i = 0; i < values.size(); ++i)
      CHECK(rounding_shift(kQuarters[i], 2, parse_rounding(name)) == values[i]);
  }
}

TEST_CASE("Real values round as shifted integers do", "[sim]") {
  for (const Rounding rule : all_values<Rounding>()) {
    for (int64_t value = -300; value <= 300; ++value)
      REQUIRE(round_real(std::ldexp(value, -6), rule) == rounding_shift(value, 6, rule));
  }
  CHECK(round_real(1e-30, Rounding::ceil) == 1);
}

TEST_CASE("Products that are rounded early give their runtimes' published values", "[sim]") {
  StandardStage stage = plain_stage(32);
  stage.multiplier = stage.negative_multiplier = {1 << 30};
  stage.product = Product::gemmlowp;
  stage.rounding = Rounding::half_away;
  for (const auto& [sum, byte] : {std::pair{1, 1}, {5, 2}, {10, 3}, {-2, -1}, {-6, -2}, {-10, -3}})
    CHECK(apply_stage(stage.steps(), 0, sum) == byte);
  // 585 times the float nearest to 1/90 is a little over 6.5, and as a float is 6.5.
  stage = plain_stage(30);
  stage.multiplier = stage.negative_multiplier = {11930465};
  stage.rounding = Rounding::half_even;
  CHECK(apply_stage(stage.steps(), 0, 585) == 7);
  stage.product = Product::float32;
  CHECK(apply_stage(stage.steps(), 0, 585) == 6);
}

TEST_CASE("Overflow follows rounding", "[sim]") {
  constexpr std::array kHalves{255, 400, -256, -400};
  const std::map<Overflow, std::array<int, 4>> expected{{Overflow::wrap, {-128, -56, -128, 56}},
                                                        {Overflow::saturate, {127, 127, -128, -128}},
                                                        {Overflow::symmetric, {127, 127, -127, -127}}};
  StandardStage stage = plain_stage(1);
  for (const auto& [rule, values] : expected) {
    stage.overflow = rule;
    for (size_t i = 0; i < values.size(); ++i) CHECK(apply_stage(stage.steps(), 0, kHalves[i]) == values[i]);
  }
}

TEST_CASE("The places of the activation and the bias matter", "[sim]") {
  StandardStage stage = plain_stage(2);
  stage.negative_multiplier = {26};
  stage.negative_shift = 8;
  CHECK(apply_stage(stage.steps(), 0, -256) == -6);
  CHECK(apply_stage(stage.steps(), 0, -768) == -19);
  CHECK(apply_stage(stage.steps(), 0, -19) == 0);
  stage.activation_place = Place::after;
  CHECK(apply_stage(stage.steps(), 0, -19) == -1);
  stage.bias = {8};
  CHECK(apply_stage(stage.steps(), 0, 4) == 3);
  stage.bias_place = Place::after;
  CHECK(apply_stage(stage.steps(), 0, 4) == 9);
}

TEST_CASE("Sums are as wide as the weights prove, and a stage that can pass 64 bits is an error", "[sim]") {
  Random random(1);
  const NumberFormat format{.zero_point = -128};
  const Shape shape{1, 1, 70000};
  Model model = start_model(shape, format);
  append_layer(random, model, conv_node(model, 1, {}), random_tensor(random, shape, format));
  Layer& layer = model.layers[1];
  layer.stage = plain_stage(20).steps();
  layer.quantization = {NumberFormat{}, {1}};
  // 70,000 x 255 x 121 is just past 2^31.
  for (const auto& [weight, bits] : {std::pair{120, 32}, {121, 33}}) {
    set_filters(layer, std::array{weight});
    validate(model);
    CHECK(layer.proven.sum_bits == bits);
  }
  layer.stage.find<steps::Bias>()->values = {INT64_MAX - 2'000'000'000};
  CHECK(mentions(rejection([&] { validate(model); }), "64 bits"));
}

}  // namespace goldvec::testing
