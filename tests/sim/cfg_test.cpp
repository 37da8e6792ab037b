#include "goldvec/sim/import/darknet/builtin.hpp"
#include "goldvec/sim/import/darknet/weights_file.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/tests/support/catch.hpp"
#include "goldvec/tests/support/random_model.hpp"

namespace goldvec::testing {
namespace {

darknet::Blueprint after_net(const std::string& sections) {
  return darknet::read_layers("[net]\nwidth=8\nheight=6\nchannels=4\n" + sections, {});
}

}  // namespace

TEST_CASE("What a cfg asks for and we lack is an error with its line", "[sim]") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"[lstm]", "line 5: [lstm]: this section is not implemented"},
      {"[conv]\ndilation=2", "dilation=2 (line 6) is not implemented"},
      {"[conv]\nfilers=2", "filers=2 (line 6) is not implemented"},
      {"[conv]\n\nactivation=plse", "activation (line 7): 'plse' is not one of"},
      {"[conv]\nfilters=1.5", "filters (line 6): '1.5' is not a whole number"},
      {"[conv]\nfilters=0", "is empty"},
      {"[conv]\nfilters=2000000000", "over the limit"},
      {"[conv]\nfilters=4\ngroups=3", "3 groups do not divide"},
      {"[conv]\nstride=0", "size and stride must lie"},
      {"[conv]\nsize=7", "a window of 7 does not fit"},
      {"[reorg]\nstride=2\nreverse=1", "reverse=1 (line 7)"},
      {"[reorg]\nstride=4", "reorg by 4 does not divide"},
      {"[upsample]\nscale=0.5", "scale=0.5 (line 6)"},
      {"[conv]\n[route]\nlayers=-2", "line 6: [route]: layer -2 does not exist"},
      {"[conv]\n[max]\nstride=2\n[route]\nlayers=0,1", "cannot join 1x6x8 and 1x3x4"},
      {"[conv]\n[upsample]\n[shortcut]\nfrom=-2", "a shortcut from 1x6x8 cannot be added to 1x12x16"},
      {"[conv]\n[conv]\n[scale_channels]\nfrom=-2", "must have one pixel"},
      {"[conv]\nfilters=7\n[yolo]\nclasses=3\nanchors=1,1",
       "1 anchors and 3 classes need 8 filters, but the layer before has 7"},

      {"[conv]\n[softmax]\ntree=9k.tree", "tree=9k.tree (line 7)"},
      {"filters 3", "line 5: 'filters 3' is neither"}};
  for (const auto& entry : cases) {
    const std::string message = rejection([&] { after_net(entry.first); });
    INFO(message);
    CHECK(mentions(message, entry.second));
  }
}

TEST_CASE("A cfg reads the same however it was saved, and training keys are ignored", "[sim]") {
  const Network network =
      darknet::read_layers(
          "\xEF\xBB\xBF; mine\r\n[Net]\r\n Width\t= 8\r\nheight=6 # rows\r\nchannels=4\r\nmosaic=1\r\n\r\n"
          "[CONVOLUTIONAL]\rfilters=5\rfilters=9\rActivation=Leaky\rstopbackward=1\rdilation=1\r[route]\nlayers=-1, "
          "0,\n",
          {})
          .network;
  CHECK(network.layers[1].activation == Activation::leaky);
  CHECK(network.layers[2].shape == Shape{6, 8, 10});
}

TEST_CASE("The built-in networks have the published sizes", "[sim]") {
  const auto check = [](const std::string& cfg, int64_t macs, int64_t bytes) {
    const darknet::Blueprint blueprint = darknet::read_layers(cfg, {});
    int64_t total = 0;
    for (const FloatLayer& layer : blueprint.network.layers)
      total += count_macs(layer, blueprint.network.input_shapes(layer));
    CHECK(total == macs);
    CHECK(4 * count_parameters(blueprint) == bytes);
  };
  check(darknet::yolov2_cfg(), 14'732'084'224, 203'934'244);
  check(darknet::yolov2_tiny_cfg(), 2'703'221'248, 44'948'580);
}

TEST_CASE("Reorg is Darknet's permutation", "[sim]") {
  const Shape shape{2, 4, 4};
  Tensor input(shape, {});
  for_each_position(shape, [&](Position at) { input.put(at, at.x + 4 * at.y + 8 * at.channel); });
  Random random(0);
  Model model = start_model(shape, {});
  append_layer(random, model, after_net("[reorg]\nstride=2").network.layers[1], input);
  const Tensor output = reference::run(model, list_of(input))[1];
  std::vector<int> planar;
  for_each_position({16, 1, 2}, [&](Position at) {
    planar.push_back(static_cast<int>(output.at({0, at.channel, at.y})));
  });
  CHECK(planar == std::vector{0, 2,  4,  6,  16, 18, 20, 22, 1, 3,  5,  7,  17, 19, 21, 23,
                              8, 10, 12, 14, 24, 26, 28, 30, 9, 11, 13, 15, 25, 27, 29, 31});
}

}  // namespace goldvec::testing
