// The layers that work from tables.

#include "goldvec/sim/arithmetic/softmax.hpp"
#include "goldvec/sim/engine/step.hpp"
#include "goldvec/sim/ops/operator.hpp"

namespace goldvec::engine {
namespace {

class Lookup final : public Step {
 public:
  using Step::Step;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const size_t channels = layer.shape.channels;
    parallel_ranges(static_cast<int>(layer.shape.pixels()), tasks_for(static_cast<int64_t>(layer.shape.size())),
                    [&](int first, int last) {
                      const int8_t* table = layer.table.data();
                      const auto* a = reinterpret_cast<const uint8_t*>(inputs.front()) + first * channels;
                      const auto* b = reinterpret_cast<const uint8_t*>(inputs.back()) + first * channels;
                      int8_t* out = to.bytes + first * channels;
                      const size_t count = (last - first) * channels;
                      if (inputs.size() == 2) {
#pragma GCC unroll 8
                        for (size_t i = 0; i < count; ++i) out[i] = table[b[i] << 8 | a[i]];
                      } else if (layer.table.size() == 256) {
#pragma GCC unroll 8
                        for (size_t i = 0; i < count; ++i) out[i] = table[a[i]];
                      } else {
                        for (size_t i = 0; i < count;) {
                          for (size_t c = 0; c < channels; ++c, ++i) out[i] = table[c << 8 | a[i]];
                        }
                      }
                    });
  }
};

class Softmax final : public Step {
 public:
  using Step::Step;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const size_t channels = layer.shape.channels;
    const auto softmax = layer.is(ops::softmax) ? fixed_softmax : float_softmax;
    for (size_t at = 0; at < layer.shape.size(); at += channels)
      softmax({inputs[0] + at, channels}, types[0], layer.constants, layer.quantization, to.bytes + at);
  }
};

}  // namespace

std::unique_ptr<Step> make_lookup(const StepSource& source) { return std::make_unique<Lookup>(source); }
std::unique_ptr<Step> make_softmax(const StepSource& source) { return std::make_unique<Softmax>(source); }

}  // namespace goldvec::engine
