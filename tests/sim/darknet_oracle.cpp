// The float network against Debian's libdarknet.

#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/import/darknet/load.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/random.hpp"
#include "goldvec/tests/support/catch.hpp"

extern "C" {
#include <darknet.h>
#include <unistd.h>
}

namespace goldvec::testing {
namespace {

FloatTensor from_planar(const float* planar, Shape shape) {
  FloatTensor tensor = make_tensor<float>(shape);
  for_each_position(shape, [&](Position at) {
    tensor(at.y, at.x, at.channel) = planar[(at.channel * shape.height + at.y) * shape.width + at.x];
  });
  return tensor;
}

::image darknet_fit(const Image& picture, Shape input, Resize mode) {
  const Shape shape = shape_of(picture);
  const ::image source = make_image(shape.width, shape.height, 3);
  for_each_position(shape, [&](Position at) {
    source.data[(at.channel * shape.height + at.y) * shape.width + at.x] =
        static_cast<float>(picture(at.y, at.x, at.channel) / 255.);
  });
  const ::image fitted =
      (mode == Resize::letterbox ? letterbox_image : resize_image)(source, input.width, input.height);
  free_image(source);
  return fitted;
}

void require_agreement(const fs::path& cfg, const fs::path& picture_file) {
  const darknet::Source source{.network = cfg.string(), .batch_norm = darknet::BatchNorm::darknet_cpu};
  const Network ours = darknet::load(source);
  const Image picture = read_image(picture_file);
  std::vector<FloatTensor> actual;
  run_float(ours, list_of(fit_image(picture, ours.only_input().shape, Resize::letterbox)), actual);

  ::network* theirs = load_network(cfg.string().data(), source.weights_path().string().data(), 0);
  set_batch_network(theirs, 1);
  const ::image input = darknet_fit(picture, ours.only_input().shape, Resize::letterbox);
  network_predict(theirs, input.data);
  std::vector<FloatTensor> expected{from_planar(input.data, ours.only_input().shape)};
  free_image(input);
  for (int i = 1; i < ours.size(); ++i) {
    const FloatLayer& layer = ours.layers[i];
    INFO(cfg.filename() << " " << layer.name);
    // A shortcut's other input is first cut or padded to its shape, in layers that Darknet does not have.
    if (layer.is(ops::strided) || layer.is(ops::pad)) {
      expected.push_back(make_tensor<float>(layer.shape));
      layer.op->run_float(layer, std::array<const FloatTensor*, 1>{&expected[layer.inputs[0]]}, expected.back());
      continue;
    }
    const ::layer& their_layer = theirs->layers[std::stoi(layer.name)];
    REQUIRE(static_cast<size_t>(their_layer.outputs) == layer.shape.size());
    expected.push_back(from_planar(their_layer.output, layer.shape));
    float largest = 0;
    float error = 0;
    for (size_t k = 0; k < layer.shape.size(); ++k) {
      largest = std::max(largest, std::abs(expected[i].flat(k)));
      error = std::max(error, std::abs(expected[i].flat(k) - actual[i].flat(k)));
    }
    CHECK(error < 1e-4F * largest);
    if (layer.is(ops::conv)) continue;
    // Given Darknet's own inputs, every other layer must give its very bits.
    std::vector<const FloatTensor*> inputs;
    for (const int index : layer.inputs) inputs.push_back(&expected[index]);
    FloatTensor alone = make_tensor<float>(layer.shape);
    layer.op->run_float(layer, inputs, alone);
    CHECK(std::equal(alone.begin(), alone.end(), expected[i].begin()));
  }
}

}  // namespace

TEST_CASE("Letterbox and stretch give Darknet's bits") {
  Random random(0);
  // A height of 240 meets the quirk that darkens the last row.
  std::vector<std::pair<Shape, Shape>> sizes{
      {{240, 200, 3}, {416, 416, 3}}, {{1, 1, 3}, {9, 9, 3}}, {{576, 768, 3}, {416, 416, 3}}};
  for (int i = 0; i < 60; ++i)
    sizes.push_back(
        {{random.between(20, 300), random.between(20, 300), 3}, {random.between(40, 200), random.between(40, 200), 3}});
  for (const auto& [from, to] : sizes) {
    Image picture = make_tensor<uint8_t>(from);
    for (uint8_t& value : elements(picture)) value = static_cast<uint8_t>(random.between(0, 255));
    for (const Resize mode : {Resize::letterbox, Resize::stretch}) {
      INFO(from.text() << " to " << to.text() << " by " << name_of(mode));
      const ::image theirs = darknet_fit(picture, to, mode);
      const FloatTensor ours = fit_image(picture, to, mode);
      CHECK(std::equal(ours.begin(), ours.end(), from_planar(theirs.data, to).begin()));
      free_image(theirs);
    }
  }
}

TEST_CASE("The bundled detector, with its reorg, agrees with Darknet") {
  require_agreement(GOLDVEC_SOURCE "/tools/shapes/shapes.cfg", GOLDVEC_SOURCE "/tools/shapes/samples/shapes00.jpg");
}

TEST_CASE("Unequal shortcuts and connected layers agree with Darknet") {
  const fs::path cfg = fs::temp_directory_path() / fmt::format("goldvec-oracle-{}.cfg", getpid());
  const fs::path weights = fs::path(cfg).replace_extension("weights");
  std::string text =
      "[net] width=12 height=8 channels=3 [conv] filters=4 activation=leaky [conv] filters=6 size=3 pad=1 stride=2 "
      "activation=linear "
      "[shortcut] from=0 [conv] filters=2 activation=linear [shortcut] from=2 activation=leaky "
      "[connected] output=5 batch_normalize=1 activation=leaky [connected] output=3 ";
  std::ranges::replace(text, ' ', '\n');
  write_file(cfg, text);
  // The header is zeros. Every other value is positive, as a variance must be.
  constexpr size_t kHeader = 4;
  std::vector<float> values(kHeader + size_t{4} * 4 + size_t{6} * 37 + size_t{2} * 7 + size_t{5} * (48 + 4) +
                            size_t{3} * 6);
  Random random(0);
  for (float& value : std::span(values).subspan(kHeader)) value = std::abs(random.bell()) / 8 + 0.01F;
  write_file(weights, {reinterpret_cast<const char*>(values.data()), sizeof(float) * values.size()});
  require_agreement(cfg, GOLDVEC_SOURCE "/tools/shapes/samples/shapes00.jpg");
  fs::remove(cfg);
  fs::remove(weights);
}

TEST_CASE("Real models agree with Darknet layer by layer", "[data]") {
  const fs::path data = outside_data();
  for (const fs::path& cfg : expand_folders(std::array{data / "models"}, name_list("cfg")))
    require_agreement(cfg, data / "images/dog.jpg");
}

}  // namespace goldvec::testing
