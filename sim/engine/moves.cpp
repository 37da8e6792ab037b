#include "goldvec/sim/engine/prepared_layer.hpp"

namespace goldvec::engine {
namespace {

class Route final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const size_t value_bytes = layer.storage().bytes;
    const size_t pixel_bytes = layer.shape.channels * value_bytes;
    const size_t width = layer.shape.width;
    parallel_ranges(layer.shape.height,
                    tasks_for(static_cast<int64_t>(layer.shape.pixels() * inputs.size() * (8 + pixel_bytes / 32))),
                    [&](int first, int last) {
                      int8_t* out = to.bytes;
                      for (size_t i = 0; i < inputs.size(); ++i) {
                        const size_t pitch = shapes[i].channels * value_bytes;
                        const size_t slice = pitch / layer.groups;
                        const int8_t* in = inputs[i] + layer.group * slice;
                        for (size_t pixel = first * width; pixel < last * width; ++pixel)
                          std::copy_n(in + pixel * pitch, slice, out + pixel * pixel_bytes);
                        out += slice;
                      }
                    });
  }
};

class Upsample final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const Shape in = shapes[0];
    const size_t pixel_bytes = static_cast<size_t>(in.channels) * layer.storage().bytes;
    const size_t line = layer.shape.width * pixel_bytes;
    const int8_t* cell = inputs[0];
    int8_t* out = to.bytes;
    for (int y = 0; y < in.height; ++y) {
      for (int x = 0; x < in.width; ++x, cell += pixel_bytes) {
        for (int copy = 0; copy < layer.window.x.stride; ++copy) out = std::copy_n(cell, pixel_bytes, out);
      }
      for (int copy = 1; copy < layer.window.y.stride; ++copy) out = std::copy_n(out - line, line, out);
    }
  }
};

class Pad final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const Shape in = shapes[0];
    visit_storage(layer.storage(), [&]<class T>(T) {
      const auto* rows = reinterpret_cast<const T*>(inputs[0]);
      auto* out = reinterpret_cast<T*>(to.bytes);
      std::fill_n(out, layer.shape.size(), static_cast<T>(layer.quantization.zero_point));
      for (int y = 0; y < in.height; ++y) {
        const Position corner{y + layer.window.y.pad_before, layer.window.x.pad_before, 0};
        std::copy_n(rows + in.index({y, 0, 0}), in.index({1, 0, 0}), out + layer.shape.index(corner));
      }
    });
  }
};

class Shuffle final : public PreparedLayer {
 public:
  Shuffle(const LayerSource& source, std::vector<int32_t> origins)
      : PreparedLayer(source), origins_(std::move(origins)) {}

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    visit_storage(layer.storage(), [&]<class T>(T) {
      const auto* in = reinterpret_cast<const T*>(inputs[0]);
      std::transform(origins_.begin(), origins_.end(), reinterpret_cast<T*>(to.bytes),
                     [in](int32_t origin) { return in[origin]; });
    });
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

std::unique_ptr<PreparedLayer> make_route(const LayerSource& source) { return std::make_unique<Route>(source); }
std::unique_ptr<PreparedLayer> make_upsample(const LayerSource& source) { return std::make_unique<Upsample>(source); }
std::unique_ptr<PreparedLayer> make_pad(const LayerSource& source) { return std::make_unique<Pad>(source); }
std::unique_ptr<PreparedLayer> make_reorg(const LayerSource& source) {
  return std::make_unique<Shuffle>(source, reorg_origins(source.layer, source.shapes[0]));
}
std::unique_ptr<PreparedLayer> make_shuffle(const LayerSource& source) {
  return std::make_unique<Shuffle>(source, source.layer.get<Origins>().values);
}

}  // namespace goldvec::engine
