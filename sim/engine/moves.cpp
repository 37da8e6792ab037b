#include "goldvec/sim/engine/step.hpp"

namespace goldvec::engine {
namespace {

class Route final : public Step {
 public:
  using Step::Step;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const size_t channels = layer.shape.channels;
    const size_t width = layer.shape.width;
    parallel_ranges(layer.shape.height,
                    tasks_for(static_cast<int64_t>(layer.shape.pixels() * inputs.size() * (8 + channels / 32))),
                    [&](int first, int last) {
                      int8_t* out = to.bytes;
                      for (size_t i = 0; i < inputs.size(); ++i) {
                        const size_t pitch = shapes[i].channels;
                        const size_t slice = pitch / layer.groups;
                        const int8_t* in = inputs[i] + layer.group * slice;
                        for (size_t pixel = first * width; pixel < last * width; ++pixel)
                          std::copy_n(in + pixel * pitch, slice, out + pixel * channels);
                        out += slice;
                      }
                    });
  }
};

class Upsample final : public Step {
 public:
  using Step::Step;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const Shape in = shapes[0];
    const size_t line = static_cast<size_t>(layer.shape.width) * in.channels;
    const int8_t* cell = inputs[0];
    int8_t* out = to.bytes;
    for (int y = 0; y < in.height; ++y) {
      for (int x = 0; x < in.width; ++x, cell += in.channels) {
        for (int copy = 0; copy < layer.window.x.stride; ++copy) out = std::copy_n(cell, in.channels, out);
      }
      for (int copy = 1; copy < layer.window.y.stride; ++copy) out = std::copy_n(out - line, line, out);
    }
  }
};

class Shuffle final : public Step {
 public:
  Shuffle(const StepSource& source, std::vector<int32_t> origins) : Step(source), origins_(std::move(origins)) {}

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    std::transform(origins_.begin(), origins_.end(), to.bytes, [in = inputs[0]](int32_t origin) { return in[origin]; });
  }

 private:
  std::vector<int32_t> origins_;
};

/// Darknet reads the planar input as C/s^2 planes of sH x sW, and writes each of their s^2 phases in turn.
std::vector<int32_t> reorg_origins(const Layer& layer, Shape in) {
  const size_t stride = layer.window.x.stride;
  const auto interleaved = [](Shape shape, size_t planar) {
    return planar % shape.pixels() * shape.channels + planar / shape.pixels();
  };
  std::vector<int32_t> origins(layer.shape.size());
  size_t written = 0;
  for (size_t phase = 0; phase < stride * stride; ++phase) {
    for (size_t row = phase / stride; row < static_cast<size_t>(in.channels) * in.height / stride; row += stride) {
      for (size_t column = phase % stride; column < in.width * stride; column += stride) {
        origins[interleaved(layer.shape, written++)] =
            static_cast<int32_t>(interleaved(in, row * in.width * stride + column));
      }
    }
  }
  return origins;
}

}  // namespace

std::unique_ptr<Step> make_route(const StepSource& source) { return std::make_unique<Route>(source); }
std::unique_ptr<Step> make_upsample(const StepSource& source) { return std::make_unique<Upsample>(source); }
std::unique_ptr<Step> make_reorg(const StepSource& source) {
  return std::make_unique<Shuffle>(source, reorg_origins(source.layer, source.shapes[0]));
}
std::unique_ptr<Step> make_shuffle(const StepSource& source) {
  return std::make_unique<Shuffle>(source, source.layer.origins);
}

}  // namespace goldvec::engine
