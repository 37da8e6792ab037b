#include "goldvec/golden/targets/pl.hpp"
#include "goldvec/sim/import/darknet/load.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/sim/support/integers.hpp"
#include "goldvec/tests/support/catch.hpp"
#include "goldvec/tests/support/random_model.hpp"

namespace goldvec::testing {

TEST_CASE("The cycle model equals the counters of the host simulation", "[hw]") {
  int fused = 0;
  for (uint64_t seed = 0; seed < 150; ++seed) {
    INFO("seed " << seed);
    const RandomCase made = seed % 2 == 0 ? random_network(seed) : random_window_layer(seed);
    const pl::Schedule schedule = pl::compile(made.model);
    pl::HlsBoard board(schedule);
    for (const pl::Step& step : schedule.steps) {
      if (step.start) REQUIRE(board.simulate(*step.start) == pl::count(*step.start));
      fused += step.tap ? 1 : 0;
    }
  }
  CHECK(fused > 5);
}

TEST_CASE("The deployed schedule equals the reference on random networks", "[hw]") {
  for (uint64_t seed = 0; seed < 120; ++seed) {
    const auto [model, input] = random_network(seed);
    const Activations expected = reference::run(model, list_of(input));
    std::vector<DeviceOutput> outputs{{input}};
    for (int i = 1; i < model.size(); ++i) outputs.push_back({unlike(expected[i])});
    deploy_pl(model).run(outputs);
    for (int i = 1; i < model.size(); ++i) {
      INFO("seed " << seed << ", " << model.layers[i].name << " " << outputs[i].violation);
      REQUIRE(outputs[i].tensor == expected[i]);
    }
  }
}

TEST_CASE("Packed products are exact at the ends of the range, and -128 takes two steps", "[hw]") {
  const auto [lower, upper] = GENERATE(std::pair{127, 127}, std::pair{-127, -127}, std::pair{127, -127},
                                       std::pair{-127, 127}, std::pair{-1, -128});
  const int cell = GENERATE(-128, 127);
  Random random(1);
  Tensor input({1, 1, 8}, {});
  input.fill(cell);
  Model model = start_model(input.shape(), {});
  append_layer(random, model, conv_node(model, 2, {}), input);
  Layer& layer = model.layers[1];
  set_filters(layer, std::array{lower, upper});
  // Only the exact sums give 0.
  StandardStage stage = StandardStage::identity(2, {});
  stage.bias = {int64_t{-8} * lower * cell, int64_t{-8} * upper * cell};
  layer.stage = stage.steps();
  layer.quantization = {NumberFormat{}, {1, 1}};
  validate(model);
  Tensor output(layer.shape, {});
  output.fill(1);
  prepare_pl(model, layer)({&input}, output);
  CHECK(output.values() == std::vector<int64_t>{0, 0});
  CHECK(pl::compile(model).steps[0].start->registers[pl::kInputBlocks] == (upper == -128 ? 2 : 1));
}

// dhm2013724/yolov2_xilinx_fpga: 32 filters x 4 channels over tiles of 26 x 26, double-buffered, at 150 MHz. It loads
// a row of four channels or one weight a cycle, stores two outputs a cycle, and pools four channels at a time.
TEST_CASE("The same model gives a published design's 0.98 s within 15%", "[hw]") {
  const Network network = darknet::load({.network = "yolov2", .random_seed = 1, .size = 416});
  const auto loops = [](int64_t count, int64_t iterations) { return count * (iterations + pl::kPipelineFill); };
  int64_t total = 0;
  for (const FloatLayer& layer : network.layers) {
    if (!layer.is(ops::conv) && !layer.is(ops::maxpool)) continue;
    const bool conv = layer.is(ops::conv);
    const int filters = conv ? 32 : 4;
    const int side = std::min(26, layer.shape.width);
    const int cells = layer.window.x.extent(side);
    const int taps = layer.window.taps();
    const int blocks = conv ? ceil_div(network.input_shapes(layer)[0].channels, 4) : 1;
    const int jobs = layer.shape.width / side * layer.shape.height / side * ceil_div(layer.shape.channels, filters);
    pl::Pipeline pipeline;
    for (int job = 0; job < jobs; ++job) {
      for (int block = 0; block < blocks; ++block)
        pipeline.step(loops(cells, cells), conv ? loops(taps, 32 * 4) : 0, loops(1, taps * side * side));
      pipeline.store(loops(filters / 2, side * side));
    }
    const int64_t values =
        int64_t{jobs} * (blocks * (4 * cells * cells + (conv ? taps * 32 * 4 : 0)) + filters * side * side);
    total += pl::pl_cycles({.cycles = pipeline.cycles(), .words = 2 * values / 8}, {});
  }
  const double seconds = static_cast<double>(total) / 150e6;
  INFO(seconds << " s");
  CHECK(std::abs(seconds / 0.98 - 1) < 0.15);
}

}  // namespace goldvec::testing
