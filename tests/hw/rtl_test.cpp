#include "goldvec/golden/targets/rtl.hpp"

#include "goldvec/golden/rtl/bench.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/tests/support/catch.hpp"
#include "goldvec/tests/support/random_model.hpp"

namespace goldvec::testing {
namespace {

/// Memory so quick that only the core and the stalls set the pace; the usual; and memory that starves it.
std::vector<Target> core_under_all_conditions() {
  std::vector<Target> targets;
  for (const RtlOptions& options :
       {RtlOptions{.stalls = 0, .clock_mhz = 1}, RtlOptions{.stalls = 10, .clock_mhz = 1}, RtlOptions{.stalls = 0},
        RtlOptions{.stalls = 70}, RtlOptions{.stalls = 30, .ddr_efficiency = 0.1}})
    targets.push_back(with_rtl(find_row(kTargets, "rtl"), options));
  return targets;
}

void check_random_layers(uint64_t seeds) {
  const std::vector<Target> targets = core_under_all_conditions();
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    INFO("seed " << seed);
    const auto [model, input] = random_window_layer(seed);
    const Tensor expected = reference::run_layer(model, 1, {&input});
    Tensor actual = unlike(expected);
    targets[seed % targets.size()].prepare(model, model.layers[1])({&input}, actual);
    REQUIRE(actual == expected);
  }
}

void check_random_networks(uint64_t seeds) {
  const std::vector<Target> targets = core_under_all_conditions();
  int fused = 0;
  uint64_t invalid = 0;
  for (uint64_t seed = 0; seed < seeds; ++seed) {
    RandomCase made;
    // A rare seed draws a stage that could overflow, which is no model at all.
    if (rejection([&] { made = random_network(seed); }) != "accepted") {
      ++invalid;
      continue;
    }
    const auto& [model, input] = made;
    const Activations expected = reference::run(model, list_of(input));
    std::vector<DeviceOutput> outputs{{input}};
    for (int i = 1; i < model.size(); ++i) outputs.push_back({unlike(expected[i])});
    targets[seed % targets.size()].deploy(model).run(outputs);
    for (int i = 1; i < model.size(); ++i) {
      INFO("seed " << seed << ", " << model.layers[i].name << " " << outputs[i].violation);
      REQUIRE(outputs[i].tensor == expected[i]);
      fused += outputs[i].cycles == 0 ? 1 : 0;
    }
  }
  CHECK(fused > 0);
  CHECK(invalid <= seeds / 20);
}

}  // namespace

TEST_CASE("The core equals the reference on random layers", "[rtl]") { check_random_layers(250); }

TEST_CASE("The core equals the reference on random networks", "[rtl]") { check_random_networks(40); }

TEST_CASE("The core's output stage is exact over the whole width of each operand", "[rtl]") {
  const Target core = with_rtl(find_row(kTargets, "rtl"), {});
  for (uint64_t seed = 0; seed < 60; ++seed) {
    INFO("seed " << seed);
    Random random(seed);
    const Tensor input = random_tensor(random, {2, 4, 1}, {});
    Model model = start_model(input.shape(), {});
    append_layer(random, model, conv_node(model, 100, {}), input);
    StandardStage stage = StandardStage::match(model.layers[1].stage).value();
    const auto wide = [&](int bits) { return random.between(0, static_cast<int>((int64_t{1} << bits) - 1)); };
    const bool late = seed % 3 == 0;
    // Wrapping shows the low bits of any value, where saturation would hide them.
    stage.overflow = Overflow::wrap;
    stage.rounding = all_values<Rounding>()[seed % 10];
    stage.bias_place = Place::before;
    stage.activation_place = late ? Place::after : Place::before;
    stage.negative_shift = late ? 24 : random.between(0, 4);
    for (size_t c = 0; c < stage.bias.size(); ++c) {
      stage.bias[c] = random.between(-INT32_MAX + (1 << 16), INT32_MAX - (1 << 16));
      stage.multiplier[c] = wide(31);
      stage.negative_multiplier[c] = wide(late ? 24 : 31);
      stage.shift[c] = random.between(32, 62 - stage.negative_shift);
    }
    model.layers[1].stage = stage.steps();
    validate(model);
    const Tensor expected = reference::run_layer(model, 1, {&input});
    Tensor actual = unlike(expected);
    core.prepare(model, model.layers[1])({&input}, actual);
    REQUIRE(actual == expected);
  }
}

TEST_CASE("The core equals the reference on many more of both", "[.][rtl_sweep]") {
  check_random_layers(5000);
  check_random_networks(1000);
}

TEST_CASE("The core's registers behave as those that Vitis makes", "[rtl]") {
  const rtl::Design core({"", "goldvec_accelerator"}, false);
  rtl::Bench bench(core, {.output = "results"}, {.stall_percent = 50, .watchdog = 1000});
  CHECK(bench.read(pl::kControlOffset) == pl::kIdleMask);
  // With every register 0 there is nothing to do.
  bench.write({pl::kControlOffset, pl::kStartMask});
  for (int i = 0; i < 4; ++i) CHECK(bench.read(pl::kInterruptStatusOffset) == 0);
  CHECK(bench.read(pl::kControlOffset) == (pl::kDoneMask | pl::kReadyMask | pl::kIdleMask));
  CHECK(bench.read(pl::kControlOffset) == pl::kIdleMask);

  bench.write({pl::kGlobalInterruptEnableOffset, 1});
  bench.write({pl::kInterruptEnableOffset, 1});
  bench.write({pl::kControlOffset, pl::kStartMask});
  for (int i = 0; i < 4; ++i) CHECK(bench.read(pl::kInterruptEnableOffset) == 1);
  CHECK(bench.read(pl::kControlOffset) == (pl::kDoneMask | pl::kReadyMask | pl::kIdleMask | pl::kInterruptMask));
  CHECK(bench.read(pl::kInterruptStatusOffset) == 1);
  bench.write({pl::kInterruptStatusOffset, 1});
  CHECK(bench.read(pl::kInterruptStatusOffset) == 0);
  CHECK(bench.read(pl::kControlOffset) == pl::kIdleMask);

  for (uint32_t i = 0; i < pl::kRegisterCount; ++i)
    bench.write({pl::offset_of(static_cast<int>(i)), 0x89ABCDEF * (i + 1)});
  for (uint32_t i = 0; i < pl::kRegisterCount; ++i)
    CHECK(bench.read(pl::offset_of(static_cast<int>(i))) == 0x89ABCDEF * (i + 1));
}

TEST_CASE("Streams that always want memory get its rate, descriptors included", "[rtl]") {
  const double rate = GENERATE(0.3, 1.05);
  rtl::Flow first{false, 3000, {0, 1000, 2000}};
  rtl::Flow second{false, 3000, {0}};
  rtl::Ddr ddr(rate);
  int cycles = 0;
  for (; !first.finished() || !second.finished(); ++cycles) {
    ddr.serve(std::array{&first, &second});
    for (rtl::Flow* flow : {&first, &second}) flow->at_port += flow->lets_port_move() ? 1 : 0;
  }
  const double least = (6000 + 4 * pl::kDescriptorWords) / rate;
  CHECK(cycles >= least);
  CHECK(cycles < least + 4);
}

}  // namespace goldvec::testing
