// Tables of bytes.

#include "goldvec/sim/engine/bytes/byte_layers.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::engine {
namespace {

class Lookup final : public PreparedLayer {
 public:
  using PreparedLayer::PreparedLayer;

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const auto* values = reinterpret_cast<const uint8_t*>(inputs.front());
    const auto* others = reinterpret_cast<const uint8_t*>(inputs.back());
    const int tasks = tasks_for(static_cast<int64_t>(layer.shape.size()));
    parallel_ranges(static_cast<int>(layer.shape.pixels()), tasks, [&](int first, int last) {
      if (shapes.back() != layer.shape) return look_up_repeated(values, others, first, last, to.bytes);
      const size_t channels = layer.shape.channels;
      look_up(values, others, first * channels, last * channels, to.bytes);
    });
  }

 private:
  void look_up(const uint8_t* values, const uint8_t* others, size_t first, size_t last, int8_t* out) const {
    const auto& [entries, listed] = layer.get<LookupTable>();
    const int8_t* table = entries.data();
    const size_t channels = layer.shape.channels;
    if (shapes.size() == 2) {
#pragma GCC unroll 8
      for (size_t i = first; i < last; ++i) out[i] = table[others[i] << 8 | values[i]];
    } else if (!listed.empty()) {
      const int32_t* rows = listed.data();
      for (size_t i = first; i < last; ++i) out[i] = table[static_cast<size_t>(rows[i]) << 8 | values[i]];
    } else if (entries.size() == 256) {
#pragma GCC unroll 8
      for (size_t i = first; i < last; ++i) out[i] = table[values[i]];
    } else {
      for (size_t i = first; i < last; i += channels) {
#pragma GCC unroll 8
        for (size_t c = 0; c < channels; ++c) out[i + c] = table[c << 8 | values[i + c]];
      }
    }
  }

  /// For a second input that is repeated along some side. The range is of pixels.
  void look_up_repeated(const uint8_t* values, const uint8_t* others, int first, int last, int8_t* out) const {
    const int8_t* table = layer.get<LookupTable>().entries.data();
    const Shape other = shapes[1];
    const size_t channels = layer.shape.channels;
    const size_t step = other.channels == 1 ? 0 : 1;
    for (int pixel = first; pixel < last; ++pixel) {
      const Position at{pixel / layer.shape.width, pixel % layer.shape.width, 0};
      const uint8_t* rows = others + other.index(broadcast_cell(other, at));
      const size_t start = pixel * channels;
#pragma GCC unroll 8
      for (size_t c = 0; c < channels; ++c) out[start + c] = table[rows[c * step] << 8 | values[start + c]];
    }
  }
};

}  // namespace

std::unique_ptr<PreparedLayer> make_byte_lookup(const LayerSource& source) { return std::make_unique<Lookup>(source); }

}  // namespace goldvec::engine
