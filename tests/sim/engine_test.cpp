#include "goldvec/sim/engine/engine.hpp"

#include "goldvec/sim/engine/batch_engine.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/tests/support/catch.hpp"
#include "goldvec/tests/support/random_model.hpp"

namespace goldvec::testing {
namespace {

/// Forces each instruction set, with and without Winograd, and with and without the layers in between.
void require_all_paths_match(const Model& model, const Tensor& input) {
  const Activations expected = reference::run(model, list_of(input));
  const std::vector<int> last_reader = model.last_readers();
  std::vector<Tensor> sums(model.size());
  for (int i = 1; i < model.size(); ++i)
    sums[i] = reference::accumulate(model, i, inputs_of(model.layers[i], expected));
  for (const engine::Path& path : engine::available_paths()) {
    for (const Winograd winograd : {Winograd::never, Winograd::always}) {
      const Engine engine(model, {std::string(path.name), winograd});
      const Activations all = engine.run(list_of(input), Keep::all_layers);
      const Activations outputs = engine.run(list_of(input), Keep::outputs);
      for (int i = 1; i < model.size(); ++i) {
        INFO(path.name << ", " << model.layers[i].name << ", " << engine.layer(i).method());
        REQUIRE(all[i] == expected[i]);
        if (last_reader[i] == model.size()) REQUIRE(outputs[i] == expected[i]);
        if (!model.layers[i].op->accumulates()) continue;
        REQUIRE(engine.layer(i).run_sums(inputs_of(model.layers[i], expected)) == sums[i]);
      }
    }
  }
}

}  // namespace

TEST_CASE("The engine equals the reference on random layers", "[engine]") {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    INFO("seed " << seed);
    const RandomCase made = random_window_layer(seed);
    require_all_paths_match(made.model, made.input);
  }
}

TEST_CASE("The engine equals the reference at any width", "[engine]") {
  std::set<std::string> methods;
  for (uint64_t seed = 0; seed < 600; ++seed) {
    INFO("seed " << seed);
    const RandomCase made = random_layer_of_any_width(seed);
    require_all_paths_match(made.model, made.input);
    methods.emplace(Engine(made.model).layer(1).method());
  }
  INFO(fmt::format("{}", fmt::join(methods, "; ")));
  CHECK(methods.size() >= 5);
}

TEST_CASE("The engine equals the reference under other runtimes' products", "[engine]") {
  for (uint64_t seed = 0; seed < 400; ++seed) {
    INFO("seed " << seed);
    RandomCase made = random_window_layer(seed);
    Layer& layer = made.model.layers[1];
    if (!layer.op->accumulates()) continue;
    StandardStage stage = StandardStage::match(layer.stage).value();
    Random random(seed);
    stage.product = random.pick(all_values<Product>());
    if (!random.one_in(3))
      stage.rounding = stage.product == Product::gemmlowp ? Rounding::half_away : Rounding::half_even;
    // TFLite's multipliers fill 31 bits.
    const bool widens = stage.product == Product::gemmlowp && stage.activation_place == Place::before;
    for (size_t c = 0; c < stage.shift.size(); ++c) {
      const int extra = widens ? std::min(30 - std::ilogb(std::max(1, stage.multiplier[c])), 50 - stage.shift[c]) : 0;
      stage.multiplier[c] <<= extra;
      stage.negative_multiplier[c] <<= extra;
      stage.shift[c] += extra;
      if (stage.product == Product::exact && stage.bias_place == Place::before)
        stage.bias_fraction.push_back(random.between(0, (1 << 24) - 1));
    }
    layer.stage = stage.steps();
    validate(made.model);
    require_all_paths_match(made.model, made.input);
  }
}

TEST_CASE("The engine equals the reference on random networks, fused or not", "[engine]") {
  for (uint64_t seed = 0; seed < 120; ++seed) {
    INFO("seed " << seed);
    const RandomCase made = random_network(seed);
    require_all_paths_match(made.model, made.input);
  }
}

TEST_CASE("A batch gives what its inputs give one at a time", "[engine]") {
  const auto [shape, count] = GENERATE(std::pair{Shape{1, 1, 37}, 2 * 64 + 8 + 3}, std::pair{Shape{3, 2, 5}, 5});
  Random random(count);
  const Tensor all = random_tensor(random, {count * shape.height, shape.width, shape.channels}, {});
  Tensor input = random_tensor(random, shape, {});
  Model model = start_model(shape, {});
  for (const int filters : {19, 4}) append_layer(random, model, conv_node(model, filters, {}), input);
  const size_t size = model.layers.back().shape.size();
  std::vector<int8_t> outputs(count * size);
  BatchEngine(model).run(count, std::array{all.data()}, std::array{outputs.data()});
  for (size_t i = 0; i < static_cast<size_t>(count); ++i) {
    std::copy_n(all.data() + i * shape.size(), shape.size(), input.data());
    REQUIRE(
        std::equal(&outputs[i * size], &outputs[i * size] + size, reference::run(model, list_of(input)).back().data()));
  }
}

TEST_CASE("Winograd is exact on both sides of its bound", "[engine]") {
  // With weights of -128 and inputs of -128, 227 channels sum to just under 2^25 and 228 to just over.
  const int channels = GENERATE(227, 228, 700);
  const int value = GENERATE(-128, 127);
  INFO(channels << " channels of " << value);
  Random random(0);
  const Shape shape{5, 6, channels};
  Tensor input(shape, {});
  input.fill(value);
  Model model = start_model(shape, {});
  append_layer(random, model, conv_node(model, 3, {{3, 1, 1, 1}, {3, 1, 1, 1}}), input);
  set_filters(model.layers[1], std::array{-128, -128, -128});
  validate(model);
  CHECK(Engine(model, {.winograd = Winograd::always}).layer(1).method() ==
        (channels == 227 ? "Winograd" : "Winograd, in chunks"));
  require_all_paths_match(model, input);
}

TEST_CASE("Layers large enough to be shared among threads and bands are exact", "[engine]") {
  const auto [shape, filters, size] =
      GENERATE(std::tuple{Shape{90, 130, 40}, 24, 3}, std::tuple{Shape{6, 7, 300}, 200, 3},
               std::tuple{Shape{1, 9, 900}, 300, 1}, std::tuple{Shape{13, 13, 1280}, 40, 3});
  Random random(filters);
  const Tensor input = random_tensor(random, shape, {});
  Model model = start_model(shape, {});
  const WindowAxis axis{size, 1, size / 2, size / 2};
  append_layer(random, model, conv_node(model, filters, {axis, axis}), input);
  require_all_paths_match(model, input);
}

}  // namespace goldvec::testing
