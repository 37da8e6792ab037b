#include "goldvec/sim/quantize/quantize.hpp"

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/import/darknet/layers.hpp"
#include "goldvec/sim/import/darknet/random_weights.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/tests/support/catch.hpp"

namespace goldvec::testing {
namespace {

Network every_layer_network() {
  Network network =
      darknet::read_layers(
          "[net]\nwidth=24\nheight=16\nchannels=3\n[conv]\nfilters=16\nsize=3\npad=1\nactivation=leaky\n"
          "[conv]\nfilters=16\ngroups=16\nsize=3\npad=1\nactivation=linear\n[shortcut]\nfrom=0\nactivation=leaky\n"
          "[reorg]\nstride=2\n[route]\nlayers=0\ngroups=2\ngroup_id=1\n[max]\nstride=2\n[route]\nlayers=-1,-3\n"
          "[conv]\nfilters=12\ngroups=2\nactivation=mish\n[upsample]\n[conv]\nfilters=8\nactivation=swish\n[dropout]\n"
          "[conv]\nfilters=8\nactivation=logistic\n[avg]",
          {})
          .network;
  darknet::randomize_weights(3, network);
  return network;
}

/// The worst layer's error against the float network, as a share of its signal.
double worst_relative_error(const Network& network, const Arithmetic& arithmetic) {
  const Samples pictures = Samples::generated(network);
  const Model model = quantize(network, pictures, {arithmetic});
  std::vector<FloatTensor> expected;
  run_float(network, pictures.fitted(0, network), expected);
  const Activations actual = Engine(model).run(list_of(quantize_input(expected[0], model)), Keep::all_layers);
  double worst = 0;
  for (int i = 0; i < model.size(); ++i) {
    const Quantization& quantization = model.layers[i].quantization;
    double signal = 1e-30;
    double noise = 0;
    for_each_position(model.layers[i].shape, [&](Position at) {
      const double real = expected[i](at.y, at.x, at.channel);
      signal += real * real;
      const auto steps = static_cast<double>(actual[i].at(at) - quantization.zero_point);
      noise += std::pow(real - steps * quantization.scales[at.channel], 2);
    });
    worst = std::max(worst, std::sqrt(noise / signal));
  }
  return worst;
}

double allowed_error(const Arithmetic& arithmetic) {
  return arithmetic.fix_points ? 0.3 : arithmetic.activations == Symmetry::symmetric ? 0.15 : 0.08;
}

}  // namespace

TEST_CASE("Every description of hardware gives a model close to the float network", "[sim]") {
  const Network network = every_layer_network();
  const std::vector<std::function<void(Arithmetic&)>> changes{[](Arithmetic&) {},
                                                              [](Arithmetic& a) { a.bias_place = Place::after; },
                                                              [](Arithmetic& a) { a.activation_place = Place::after; },
                                                              [](Arithmetic& a) { a.shifts = Granularity::channel; },
                                                              [](Arithmetic& a) { a.scales = Granularity::layer; },
                                                              [](Arithmetic& a) { a.multiplier_bits = 8; },
                                                              [](Arithmetic& a) { a.multiplier_bits = 31; },
                                                              [](Arithmetic& a) { a.overflow = Overflow::symmetric; },
                                                              [](Arithmetic& a) { a.rounding = Rounding::half_even; }};
  for (size_t i = 0; i < changes.size(); ++i) {
    for (Arithmetic arithmetic : kArithmetics) {
      INFO(arithmetic.name << " " << i);
      changes[i](arithmetic);
      if (arithmetic.product == Product::float32)
        arithmetic.multiplier_bits = std::min(arithmetic.multiplier_bits, kFloatBits);
      CHECK(worst_relative_error(network, arithmetic) < allowed_error(arithmetic));
    }
  }
}

TEST_CASE("The shift arithmetic has no multiplier but the leaky slope, and no zero point", "[sim]") {
  const Network network = every_layer_network();
  for (const Layer& layer : quantize(network, Samples::generated(network), {find_row(kArithmetics, "shift")}).layers) {
    INFO(layer.name);
    CHECK(layer.quantization.zero_point == 0);
    const auto all = [](const auto& values, auto value) {
      return std::count(values.begin(), values.end(), value) == std::ssize(values);
    };
    if (!layer.op->accumulates()) continue;
    const StandardStage stage = StandardStage::match(layer.stage).value();
    CHECK(all(stage.shift, stage.shift[0]));
    CHECK(all(stage.multiplier, 1));
    if (layer.is(ops::add)) CHECK(all(layer.get<InputMultipliers>().values, 1));
    if (layer.is(ops::conv)) CHECK(weights_of(layer).values.range().low > -128);
    if (stage.activation == Activation::leaky)
      CHECK((all(stage.negative_multiplier, 205) && stage.negative_shift == 11));
  }
}

TEST_CASE("Under dpu every tensor, filter bank and bias has one fix point", "[sim]") {
  const Network network = every_layer_network();
  const auto is_one_power_of_two = [](const std::vector<double>& values) {
    return values == std::vector(values.size(), std::ldexp(1, std::ilogb(values[0])));
  };
  for (const Layer& layer : quantize(network, Samples::generated(network), {find_row(kArithmetics, "dpu")}).layers) {
    INFO(layer.name);
    CHECK((layer.quantization.zero_point == 0 && is_one_power_of_two(layer.quantization.scales)));
    if (!layer.is(ops::conv)) continue;
    const StandardStage stage = StandardStage::match(layer.stage).value();
    CHECK(is_one_power_of_two(weights_of(layer).scales));
    CHECK(stage.multiplier == std::vector(stage.shift.size(), 1));
    const auto bits =
        static_cast<uint32_t>(std::accumulate(stage.bias.begin(), stage.bias.end(), int64_t{1} << 30, std::bit_or{}));
    for (const int64_t bias : stage.bias) CHECK(std::in_range<int8_t>(bias >> std::countr_zero(bits)));
    if (stage.activation == Activation::leaky)
      CHECK(std::ldexp(stage.negative_multiplier[0], -stage.negative_shift) == 26.0 / 256);
  }
}

TEST_CASE("Dead filters and all-zero layers quantize sanely", "[sim]") {
  Network network = every_layer_network();
  std::fill_n(network.layers[1].weights.data(), 54, 0.0F);
  network.layers[1].bias[0] = 0;
  network.layers[1].bias[1] = 2;
  network.layers[2].weights.fill(0);
  network.layers[2].bias.assign(16, 0);
  for (const Arithmetic& arithmetic : kArithmetics)
    CHECK(worst_relative_error(network, arithmetic) < std::max(0.15, allowed_error(arithmetic)));
}

}  // namespace goldvec::testing
