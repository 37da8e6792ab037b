#include <numeric>

#include "goldvec/sim/engine/buffer.hpp"
#include "goldvec/sim/engine/finisher.hpp"

namespace goldvec::engine {
namespace {

/// Takes the maximum down the columns, then along the line that gives.
class MaxPool final : public Step {
 public:
  using Step::Step;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const Shape in = shapes[0];
    const Shape out = layer.shape;
    const Window& window = layer.window;
    const size_t channels = in.channels;
    const size_t padded = (window.x.pad_before + in.width + window.x.pad_after) * channels;
    const uint8_t flip = flip_to_signed(types[0]);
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

class AveragePool final : public Step {
 public:
  explicit AveragePool(const StepSource& source)
      : Step(source),
        finisher_(source, padded_columns(layer.shape.channels, 1, 1), std::vector<int64_t>(layer.shape.channels)) {}

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const Shape in = shapes[0];
    const Window& window = layer.window;
    const uint8_t flip = flip_to_signed(types[0]);
    const int zero_point = signed_zero_point(types[0]);
    auto* sums = Scratch::local().sums.reserve<int32_t>(in.channels);
    for_each_position({layer.shape.height, layer.shape.width, 1}, [&](Position at) {
      std::fill_n(sums, in.channels, 0);
      const int top = window.y.start(at.y);
      const int left = window.x.start(at.x);
      for (int y = std::max(top, 0); y < std::min(top + window.y.size, in.height); ++y) {
        for (int x = std::max(left, 0); x < std::min(left + window.x.size, in.width); ++x) {
          const int8_t* cell = inputs[0] + in.index({y, x, 0});
          for (int c = 0; c < in.channels; ++c) sums[c] += static_cast<int8_t>(cell[c] ^ flip) - zero_point;
        }
      }
      finisher_.write({sums, 0, 1, 0, in.channels, layer.shape.index(at), 0}, to);
    });
  }

 private:
  Finisher finisher_;
};

}  // namespace

std::unique_ptr<Step> make_maxpool(const StepSource& source) { return std::make_unique<MaxPool>(source); }
std::unique_ptr<Step> make_avgpool(const StepSource& source) { return std::make_unique<AveragePool>(source); }

}  // namespace goldvec::engine
