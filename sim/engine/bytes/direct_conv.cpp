#include <cstring>

#include "goldvec/sim/engine/bytes/byte_conv.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::engine {
namespace {

CellType direct_cells(const LayerSource& source) {
  if (!can_multiply_bytes(source)) return CellType::signed_halves;
  return source.kernels.unsigned_image ? CellType::unsigned_bytes : CellType::signed_bytes;
}

/// Any convolution, as a matrix product whose rows are read in place from the padded input.
class DirectConv final : public ByteConv {
 public:
  explicit DirectConv(const LayerSource& source)
      : ByteConv(source, direct_cells(source), source.layer.groups),
        image_columns_(layer.window.x.extent(layer.shape.width)) {
    const Window& window = layer.window;
    const int64_t cell = int64_t{shapes[0].channels} * cell_bytes();
    const int64_t line = image_columns_ * cell;
    constexpr int64_t kBandBytes = 192 << 10;
    band_rows_ = static_cast<int>(
        std::clamp<int64_t>(kBandBytes / (line * window.y.stride) / 2 * 2, 2, round_up(layer.shape.height, 2)));
    if (layer.shape.height <= 16) band_rows_ = round_up(layer.shape.height, 2);
    require(line * window.y.extent(band_rows_) <= INT32_MAX, "layer {} is too wide for the fast engine", layer.name);
    // Without groups, a whole kernel row is adjacent in memory.
    const int taps_per_segment = layer.groups == 1 ? window.x.size : 1;
    for (int tap = 0; tap < window.taps(); tap += taps_per_segment) {
      segments_.push_back(static_cast<int32_t>(tap / window.x.size * line + tap % window.x.size * cell));
    }
    segment_terms_ = taps_per_segment * weights_of(layer).group_channels();
    words_ = ceil_div(segment_terms_ * cell_bytes(), 4);
    const auto offset = [&](int64_t y, int64_t x) {
      return static_cast<int32_t>(y * window.y.stride * line + x * window.x.stride * cell);
    };
    for_each_position({band_rows_, layer.shape.width, 1}, [&](Position at) { pixels_.push_back(offset(at.y, at.x)); });
    for_each_position({pools_exactly() ? band_rows_ / 2 : 0, layer.shape.width / 2, 4}, [&](Position at) {
      pooled_pixels_.push_back(offset(2 * at.y + at.channel / 2, 2 * at.x + at.channel % 2));
    });
    pack_weights();
  }

  bool can_pool() const override { return pools_exactly(); }
  std::string_view method() const override { return cell_bytes() == 1 ? "direct, 8-bit" : "direct, 16-bit"; }

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const int unit = to.pooled ? 2 : 1;
    const auto vectors = static_cast<int64_t>(layer.shape.pixels()) * ceil_div(layer.shape.channels, kernels.lanes);
    share_work(layer.shape.height / unit, vectors * (depth() / 2 + 4), weights_of(layer).values.size(),
               [&](int first, int last, std::span<const Panel> panels) {
                 for (int row = first * unit; row < last * unit; row += band_rows_)
                   run_band(inputs[0], row, std::min(band_rows_, last * unit - row), panels, to);
               });
  }

 private:
  /// Words in one filter.
  ptrdiff_t depth() const { return std::ssize(segments_) * words_; }

  void pack_weights() {
    const Panel& last = panels_.back();
    auto* packed = weights_.reserve<int32_t>((last.first_column + last.columns) * depth());
    std::vector<int32_t> filters(depth() * 2 * kernels.lanes);
    for (const Panel& panel : panels_) {
      for (int i = 0; i < panel.filters; ++i) {
        const NumberFormat type = weights_of(layer).format(panel.first_filter + i);
        const int8_t* from = weights_of(layer).filter_bytes(panel.first_filter + i).data();
        for (ptrdiff_t segment = 0; segment < std::ssize(segments_); ++segment, from += segment_terms_) {
          int32_t* words = &filters[i * depth() + segment * words_];
          if (cell_bytes() == 1) {
            std::memcpy(words, from, segment_terms_);
            continue;
          }
          for (int k = 0; k < segment_terms_; ++k) {
            const auto weight = static_cast<int16_t>(centred_byte(type, from[k]));
            std::memcpy(reinterpret_cast<char*>(words) + k * sizeof weight, &weight, sizeof weight);
          }
        }
      }
      for (ptrdiff_t word = 0; word < depth(); ++word) {
        for (int i = 0; i < panel.columns; ++i) *packed++ = filters[i * depth() + word];
      }
    }
  }

  void run_band(const int8_t* input, int first_row, int rows, std::span<const Panel> panels,
                const Destination& to) const {
    // Sums of this many pixels stay in the first-level cache until they are finished.
    constexpr int kBlock = 64;
    const uint8_t* image = stage_band(input, first_row, layer.window.y.extent(rows), image_columns_);
    const int pixels = rows * layer.shape.width;
    const int merged = to.pooled ? 4 : 1;
    const int32_t* offsets = to.pooled ? pooled_pixels_.data() : pixels_.data();
    auto* sums = Scratch::local().sums.reserve<int32_t>(size_t{kBlock} * 2 * kernels.lanes);
    const auto multiply = cell_bytes() == 1 ? kernels.multiply_bytes : kernels.multiply_pairs;
    const ptrdiff_t channels = layer.shape.channels;
    for (const Panel& panel : panels) {
      const ptrdiff_t group = panel.first_filter / (channels / layer.groups);
      const int32_t* weights = weights_.as<int32_t>() + panel.first_column * depth();
      // The next panel arrives from memory while this one is multiplied.
      const int step = &panel == &panels.back() ? 0 : 4 * (&panel + 1)->columns / ceil_div(pixels, kernels.tile_rows);
      const auto* upcoming = reinterpret_cast<const uint8_t*>(weights + panel.columns * depth());
      for (int pixel = 0; pixel < pixels; pixel += kBlock) {
        const int count = std::min(kBlock, pixels - pixel);
        multiply({image + group * weights_of(layer).group_channels() * cell_bytes(), offsets + pixel, count,
                  segments_.data(), static_cast<int>(segments_.size()), words_, weights, panel.columns, sums,
                  upcoming + pixel / kernels.tile_rows * depth() * step, step});
        const size_t first_output = (static_cast<size_t>(first_row) * layer.shape.width + pixel) / merged;
        const ptrdiff_t pool_right = to.pooled ? panel.columns : 0;
        stage_.write({sums, ptrdiff_t{merged} * panel.columns, count / merged, panel.first_column, panel.filters,
                      first_output * channels + panel.first_filter, channels, pool_right, 2 * pool_right},
                     to);
      }
    }
  }

  int image_columns_;
  int band_rows_ = 0;
  int segment_terms_ = 0;
  int words_ = 0;
  std::vector<int32_t> segments_;
  std::vector<int32_t> pixels_;         ///< where each window of a band starts
  std::vector<int32_t> pooled_pixels_;  ///< the same, with the four of each pooling window together
  Buffer weights_;
};

}  // namespace

std::unique_ptr<PreparedLayer> make_direct_conv(const LayerSource& source) {
  return std::make_unique<DirectConv>(source);
}

}  // namespace goldvec::engine
