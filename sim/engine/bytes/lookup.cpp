// Tables of bytes.

#include "goldvec/sim/engine/bytes/byte_layers.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::engine {
namespace {

class Lookup final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const size_t channels = layer.shape.channels;
    const IntegerArray& entries = layer.get<LookupTable>().entries;
    parallel_ranges(static_cast<int>(layer.shape.pixels()), tasks_for(static_cast<int64_t>(layer.shape.size())),
                    [&](int first, int last) {
                      const int8_t* table = entries.data();
                      const auto* a = reinterpret_cast<const uint8_t*>(inputs.front()) + first * channels;
                      const auto* b = reinterpret_cast<const uint8_t*>(inputs.back()) + first * channels;
                      int8_t* out = to.bytes + first * channels;
                      const size_t count = (last - first) * channels;
                      if (inputs.size() == 2) {
#pragma GCC unroll 8
                        for (size_t i = 0; i < count; ++i) out[i] = table[b[i] << 8 | a[i]];
                      } else if (entries.size() == 256) {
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

}  // namespace

std::unique_ptr<PreparedLayer> make_byte_lookup(const LayerSource& source) { return std::make_unique<Lookup>(source); }

}  // namespace goldvec::engine
