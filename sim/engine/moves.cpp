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
    const int first_channel = ChannelPadding::of(layer).before;
    // Unless channels are added, a whole row is one run.
    const int run = in.channels == layer.shape.channels ? in.width : 1;
    visit_storage(layer.storage(), [&]<class T>(T) {
      const auto* cells = reinterpret_cast<const T*>(inputs[0]);
      auto* out = reinterpret_cast<T*>(to.bytes);
      std::fill_n(out, layer.shape.size(), static_cast<T>(layer.quantization.zero_point));
      for (int y = 0; y < in.height; ++y) {
        for (int x = 0; x < in.width; x += run) {
          const Position corner{y + layer.window.y.pad_before, x + layer.window.x.pad_before, first_channel};
          std::copy_n(cells + in.index({y, x, 0}), in.index({0, run, 0}), out + layer.shape.index(corner));
        }
      }
    });
  }
};

class Concat final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const size_t lines = layer.get<Joining>().side == PictureAxis::columns ? layer.shape.height : 1;
    int8_t* out = to.bytes;
    for (size_t line = 0; line < lines; ++line) {
      for (size_t i = 0; i < inputs.size(); ++i) {
        const size_t bytes = shapes[i].size() / lines * layer.storage().bytes;
        out = std::copy_n(inputs[i] + line * bytes, bytes, out);
      }
    }
  }
};

class Extreme final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    visit_storage(layer.storage(), [&]<class T>(T) {
      const auto* first = reinterpret_cast<const T*>(inputs[0]);
      const auto choose_by = [&](auto choose) {
        std::transform(first, first + layer.shape.size(), reinterpret_cast<const T*>(inputs[1]),
                       reinterpret_cast<T*>(to.bytes), choose);
      };
      if (layer.is(ops::maximum)) return choose_by([](T a, T b) { return a < b ? b : a; });
      choose_by([](T a, T b) { return b < a ? b : a; });
    });
  }
};

/// Copies runs of one length, whose elements lie one step apart in the input.
class RunCopy final : public PreparedLayer {
 public:
  RunCopy(const LayerSource& source, const Strides& loops) : PreparedLayer(source), starts_{loops.first} {
    for (size_t i = 0; i < loops.counts.size(); ++i) {
      std::vector<int32_t> inner;
      for (const int32_t start : starts_) {
        for (int k = 0; k < length_; ++k) inner.push_back(static_cast<int32_t>(start + k * step_));
      }
      starts_ = std::move(inner);
      length_ = loops.counts[i];
      step_ = loops.steps[i];
    }
  }

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    constexpr int kShortestCopy = 12;
    const bool copies = step_ == 1 && length_ >= kShortestCopy;
    const int64_t cycles = std::ssize(starts_) * (copies ? 8 + length_ / 32 : length_);
    visit_storage(layer.storage(), [&]<class T>(T) {
      parallel_ranges(static_cast<int>(starts_.size()), tasks_for(cycles), [&](int first, int last) {
        const ptrdiff_t length = length_;
        const ptrdiff_t step = step_;
        T* out = reinterpret_cast<T*>(to.bytes) + first * length;
        for (const int32_t start : std::span(starts_).subspan(first, last - first)) {
          const T* cells = reinterpret_cast<const T*>(inputs[0]) + start;
          if (copies) std::copy_n(cells, length, out);
          for (ptrdiff_t i = 0; !copies && i < length; ++i) out[i] = cells[i * step];
          out += length;
        }
      });
    });
  }

 private:
  std::vector<int32_t> starts_;
  int length_ = 1;
  ptrdiff_t step_ = 0;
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
  const std::vector<int32_t>& origins = source.layer.get<Origins>().values;
  const std::optional<Strides> loops = Strides::match(origins);
  if (loops && !loops->steps.empty() && loops->steps.back() == 1) return std::make_unique<RunCopy>(source, *loops);
  return std::make_unique<Shuffle>(source, origins);
}
std::unique_ptr<PreparedLayer> make_strided(const LayerSource& source) {
  return std::make_unique<RunCopy>(source, source.layer.get<Strides>());
}
std::unique_ptr<PreparedLayer> make_concat(const LayerSource& source) { return std::make_unique<Concat>(source); }
std::unique_ptr<PreparedLayer> make_extreme(const LayerSource& source) { return std::make_unique<Extreme>(source); }

}  // namespace goldvec::engine
