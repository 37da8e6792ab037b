#include "goldvec/sim/engine/bytes/byte_conv.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::engine {
namespace {

/// One filter per channel: a vector holds adjacent channels, and a dot product covers adjacent taps.
class DepthwiseConv final : public ByteConv {
 public:
  DepthwiseConv(const LayerSource& source, bool bytes)
      : ByteConv(source, bytes && !source.kernels.unsigned_image ? CellType::signed_bytes : CellType::unsigned_bytes,
                 1),
        terms_(bytes ? 4 : 2),
        kernel_words_(ceil_div(layer.window.x.size, terms_)),
        weights_(round_up(layer.shape.channels, kernels.lanes) * depth()) {
    const int bits = 32 / terms_;
    for_each_position({layer.window.y.size, layer.window.x.size, layer.shape.channels}, [&](Position at) {
      const int lane = at.channel % kernels.lanes;
      const Weights& given = weights_of(layer);
      const int64_t centred = given.values[given.index(at.channel, at.y, at.x)] - given.zero_points[at.channel];
      const auto weight = static_cast<uint32_t>(centred & low_bits_mask(bits));
      const ptrdiff_t word = at.y * kernel_words_ + at.x / terms_;
      weights_[(at.channel - lane) * depth() + word * kernels.lanes + lane] |=
          static_cast<int32_t>(weight << (at.x % terms_ * bits));
    });
  }

  std::string_view method() const override { return terms_ == 4 ? "depthwise, 8-bit" : "depthwise, 16-bit"; }

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const Window& window = layer.window;
    const Shape out = layer.shape;
    const int lanes = kernels.lanes;
    const int image_columns = window.x.extent(out.width);
    // A band's words should stay in the first-level cache, but the rows that bands share are gathered twice.
    const int fitting_rows = (32 << 10) / (image_columns * lanes * 4);
    const int band_rows = std::max((fitting_rows - window.y.size) / window.y.stride + 1, 4);
    const auto vectors = static_cast<int64_t>(out.pixels()) * ceil_div(out.channels, lanes);
    parallel_ranges(out.height, tasks_for(vectors * (depth() + 6)), [&](int first, int last) {
      Scratch& scratch = Scratch::local();
      for (int row = first; row < last; row += band_rows) {
        const int rows = std::min(band_rows, last - row);
        const int image_rows = window.y.extent(rows);
        const uint8_t* image = stage_band(inputs[0], row, image_rows, image_columns);
        auto* words = scratch.words.reserve<int32_t>(static_cast<size_t>(image_rows) * image_columns * lanes);
        auto* sums = scratch.sums.reserve<int32_t>(static_cast<size_t>(rows) * out.width * lanes);
        for (int c = 0; c < out.channels; c += lanes) {
          (terms_ == 4 ? kernels.depthwise_bytes : kernels.depthwise_pairs)(
              {image + c, image_rows, image_columns, out.channels, window.y.size, kernel_words_, window.y.stride,
               window.x.stride, rows, out.width, &weights_[c * depth()], words, sums});
          stage_.write({sums, lanes, rows * out.width, c, std::min(lanes, out.channels - c), out.index({row, 0, c}),
                        out.channels},
                       to);
        }
      }
    });
  }

 private:
  ptrdiff_t depth() const { return ptrdiff_t{layer.window.y.size} * kernel_words_; }

  int terms_;
  int kernel_words_;
  std::vector<int32_t> weights_;
};

}  // namespace

std::unique_ptr<PreparedLayer> make_depthwise_conv(const LayerSource& source) {
  const Layer& layer = source.layer;
  if (layer.groups != layer.shape.channels || layer.groups != source.shapes[0].channels) return nullptr;
  return std::make_unique<DepthwiseConv>(source, can_multiply_bytes(source));
}

}  // namespace goldvec::engine
