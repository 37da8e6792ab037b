#include <numeric>

#include "goldvec/sim/engine/buffer.hpp"
#include "goldvec/sim/engine/bytes/byte_stage.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::engine {
namespace {

/// Takes the maximum down the columns, then along the line that gives.
class MaxPool final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const Shape in = shapes[0];
    const Shape out = layer.shape;
    const Window& window = layer.window;
    const size_t channels = in.channels;
    const size_t padded = (window.x.pad_before + in.width + window.x.pad_after) * channels;
    const uint8_t flip = flip_to_signed(formats[0]);
    parallel_ranges(out.height,
                    tasks_for(static_cast<int64_t>(out.height * padded * (window.y.size + window.x.size) / 32)),
                    [&](int first, int last) {
                      auto* line = Scratch::local().image.reserve<int8_t>(padded);
                      auto* pooled = Scratch::local().words.reserve<int8_t>(out.width * channels);
                      for (int row = first; row < last; ++row) {
                        std::fill_n(line, padded, INT8_MIN);
                        const int top = window.y.start(row);
                        for (int y = std::max(top, 0); y < std::min(top + window.y.size, in.height); ++y) {
                          kernels.max_flipped(inputs[0] + in.index({y, 0, 0}), flip, in.width * channels,
                                              line + window.x.pad_before * channels);
                        }
                        kernels.pool_line({line, in.channels, window.x.size, window.x.stride, out.width, pooled});
                        kernels.copy_flipped(pooled, flip, out.width * channels,
                                             reinterpret_cast<uint8_t*>(to.bytes + out.index({row, 0, 0})));
                      }
                    });
  }
};

/// For each output pixel, adds `term(byte read as signed)` over its window, in order, and calls
/// `done(sums, cells, index of the pixel's first output)`.
template <class Sum, class Term, class Done>
void sum_windows(const PreparedLayer& step, const int8_t* input, Term term, Done done) {
  const Shape in = step.shapes[0];
  const Shape out = step.layer.shape;
  const Window& window = step.layer.window;
  const uint8_t flip = flip_to_signed(step.formats[0]);
  Sum* sums = Scratch::local().sums.reserve<Sum>(in.channels);
  for_each_position({out.height, out.width, 1}, [&](Position at) {
    std::fill_n(sums, in.channels, 0);
    const int top = window.y.start(at.y);
    const int left = window.x.start(at.x);
    int cells = 0;
    for (int y = std::max(top, 0); y < std::min(top + window.y.size, in.height); ++y) {
      for (int x = std::max(left, 0); x < std::min(left + window.x.size, in.width); ++x, ++cells) {
        const int8_t* cell = input + in.index({y, x, 0});
        for (int c = 0; c < in.channels; ++c) sums[c] += term(static_cast<int8_t>(cell[c] ^ flip));
      }
    }
    done(sums, cells, out.index(at));
  });
}

class AveragePool final : public PreparedLayer {
 public:
  explicit AveragePool(const LayerSource& source)
      : PreparedLayer(source),
        stage_(source, padded_columns(layer.shape.channels, 1, 1), std::vector<int64_t>(layer.shape.channels)) {}

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    sum_windows<int32_t>(
        *this, inputs[0], [zero_point = signed_zero_point(formats[0])](int value) { return value - zero_point; },
        [&](const int32_t* sums, int, size_t at) {
          stage_.write({sums, 0, 1, 0, layer.shape.channels, at, 0}, to);
        });
  }

 private:
  ByteStage stage_;
};

class Mean final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    if (layer.is(ops::mean)) return run_in_integers(inputs[0], to.bytes);
    run_in_floats(inputs[0], to.bytes);
  }

 private:
  void run_in_integers(const int8_t* input, int8_t* output) const {
    sum_windows<double>(
        *this, input, [offset = flip_to_signed(formats[0])](int value) { return value + offset; },
        [output, channels = layer.shape.channels](const double* sums, int cells, size_t at) {
          for (int c = 0; c < channels; ++c)
            output[at + c] = static_cast<int8_t>(static_cast<int>(sums[c] / cells + std::copysign(0.5, sums[c])));
        });
  }

  void run_in_floats(const int8_t* input, int8_t* output) const {
    const Quantization& own = layer.quantization;
    const std::vector<double>& constants = layer.get<RealConstants>().values;
    const auto term = [zero_point = signed_zero_point(formats[0]), scale = static_cast<float>(constants[0])](
                          int value) { return scale * static_cast<float>(value - zero_point); };
    sum_windows<float>(*this, input, term, [&](const float* sums, int cells, size_t at) {
      const auto count = static_cast<float>(constants[1] != 0 ? layer.window.taps() : cells);
      const bool is_fused = constants.size() == 2;
      const auto factor = static_cast<float>(is_fused ? 1 : constants[2]);
      const auto late = static_cast<int>(is_fused ? 0 : own.zero_point);
      const auto [scale, early, lowest, highest] =
          std::array{static_cast<float>(own.scales[0]), static_cast<float>(own.zero_point - late),
                     static_cast<float>(own.lowest() - late), static_cast<float>(own.highest() - late)};
      int8_t* out = output + at;
      for (int c = 0, channels = layer.shape.channels; c < channels; ++c) {
        const float level = std::min(highest, std::max(lowest, sums[c] / count * factor / scale + early));
        out[c] = static_cast<int8_t>(static_cast<int>(level + kRounder - kRounder) + late);
      }
    });
  }
};

}  // namespace

std::unique_ptr<PreparedLayer> make_byte_maxpool(const LayerSource& source) {
  return std::make_unique<MaxPool>(source);
}
std::unique_ptr<PreparedLayer> make_byte_avgpool(const LayerSource& source) {
  return std::make_unique<AveragePool>(source);
}
std::unique_ptr<PreparedLayer> make_byte_mean(const LayerSource& source) { return std::make_unique<Mean>(source); }

}  // namespace goldvec::engine
