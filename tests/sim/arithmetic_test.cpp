#include "goldvec/sim/arithmetic/output_stage.hpp"
#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/tests/support/catch.hpp"
#include "goldvec/tests/support/random_model.hpp"

namespace goldvec::testing {
namespace {

OutputStage plain_stage(int shift) {
  OutputStage stage;
  stage.bias = {0};
  stage.multiplier = stage.negative_multiplier = {1};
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

TEST_CASE("Overflow follows rounding", "[sim]") {
  constexpr std::array kHalves{255, 400, -256, -400};
  const std::map<Overflow, std::array<int, 4>> expected{{Overflow::wrap, {-128, -56, -128, 56}},
                                                        {Overflow::saturate, {127, 127, -128, -128}},
                                                        {Overflow::symmetric, {127, 127, -127, -127}}};
  OutputStage stage = plain_stage(1);
  for (const auto& [rule, values] : expected) {
    stage.overflow = rule;
    for (size_t i = 0; i < values.size(); ++i) CHECK(apply_stage(stage, 0, kHalves[i]) == values[i]);
  }
}

TEST_CASE("The places of the activation and the bias matter", "[sim]") {
  OutputStage stage = plain_stage(2);
  stage.negative_multiplier = {26};
  stage.negative_shift = 8;
  CHECK(apply_stage(stage, 0, -256) == -6);
  CHECK(apply_stage(stage, 0, -768) == -19);
  CHECK(apply_stage(stage, 0, -19) == 0);
  stage.activation_place = Place::after;
  CHECK(apply_stage(stage, 0, -19) == -1);
  stage.bias = {8};
  CHECK(apply_stage(stage, 0, 4) == 3);
  stage.bias_place = Place::after;
  CHECK(apply_stage(stage, 0, 4) == 9);
}

TEST_CASE("An accumulator that can overflow is an error naming the layer", "[sim]") {
  Random random(1);
  Model model = start_model({1, 1, 1}, {true, -128});
  append_layer(random, model, conv_node(model, 1, {}), xt::zeros<int8_t>({1, 1, 1}));
  model.layers[0] = start_model({1, 1, 70000}, {true, -128}).input();
  Layer& layer = model.layers[1];
  layer.stage = plain_stage(20);
  layer.quantization = {ByteType{}, {1}};
  layer.weights = {xt::xtensor<int8_t, 4>({1, 1, 1, 70000}, 120), true, {0}, {1}};
  validate(model);
  layer.weights.values.fill(121);
  CHECK(rejection([&] { validate(model); }) ==
        "layer 000_conv: channel 0: the accumulator can reach 2159850000, which overflows 32 bits");
}

}  // namespace goldvec::testing
