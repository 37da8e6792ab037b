// Winograd's F(4x4, 3x3) in integers: 36 products for 16 outputs, where the direct way takes 144.
//
// With the fractions of G cleared, inputs and weights still fit in 16 bits after their transforms, and the result is
// 576 times the true sum. Every step is a ring operation, so 32-bit wrap-around on the way does no harm. Multiplying
// by the inverse of 9 leaves 64 times the sum, which is recovered exactly if the sum lies in [-2^25, 2^25).
// The weights prove that bound at load; where they do not, the input channels are summed in chunks for which they do.

#include <cstring>

#include "goldvec/sim/engine/bytes/byte_conv.hpp"
#include "goldvec/sim/support/integers.hpp"

namespace goldvec::engine {
namespace {

constexpr int kPositions = 36;

/// G along one axis, times diag(24, 12, 12, 24, 24, 6). No row's magnitudes sum to more than 7.
/// The output transform supplies what is missing to 24: a factor of 2 on rows 1 and 2, and of 4 on row 5.
constexpr std::array<std::array<int16_t, 3>, 6> kWeightTransform{
    {{6, 0, 0}, {-2, -2, -2}, {-2, 2, -2}, {1, 2, 4}, {1, -2, 4}, {0, 0, 6}}};

/// The ends of the fewest even chunks of input channels over which no filter's sum can leave the exact range.
std::vector<int> exact_chunks(const Weights& weights) {
  const int channels = weights.group_channels();
  const auto is_exact = [&](int first, int last) {
    for (int filter = 0; filter < std::ssize(weights.zero_points); ++filter) {
      const NumberFormat type = weights.format(filter);
      int64_t magnitude = 0;
      for (ptrdiff_t tap = 0; tap < 9; ++tap) {
        const int8_t* values = weights.filter_bytes(filter).data() + tap * channels;
        int tap_magnitude = 0;
        for (int c = first; c < last; ++c) tap_magnitude += std::abs(centred_byte(type, values[c]));
        magnitude += tap_magnitude;
      }
      if (128 * magnitude >= 1 << 25) return false;
    }
    return true;
  };
  for (int count = 1;; ++count) {
    const int size = round_up(ceil_div(channels, count), 2);
    std::vector<int> ends;
    for (int first = 0; first < channels && is_exact(first, std::min(first + size, channels)); first += size)
      ends.push_back(std::min(first + size, channels));
    if (!ends.empty() && ends.back() == channels) return ends;
  }
}

class WinogradConv final : public ByteConv {
 public:
  explicit WinogradConv(const LayerSource& source)
      : ByteConv(source, CellType::signed_halves, 1),
        chunk_ends_(exact_chunks(weights_of(layer))),
        tile_rows_(ceil_div(layer.shape.height, 4)),
        tile_columns_(ceil_div(layer.shape.width, 4)),
        words_(ceil_div(shapes[0].channels, 2)),
        tile_pitch_(round_up(shapes[0].channels, 2 * kernels.lanes)) {
    // Every band reads all the weights, so large weights want large bands; small bands stay in cache.
    const int band_tiles = weight_bytes() > (1 << 20) ? 56 : 24;
    band_rows_ = ceil_div(tile_rows_, ceil_div(tile_rows_, ceil_div(band_tiles, tile_columns_)));
    const int tiles = round_up(band_rows_ * tile_columns_, 4);
    require(tiles * tile_pitch_ <= INT32_MAX / 2, "layer {} is too wide for the fast engine", layer.name);
    for (int tile = 0; tile < tiles; ++tile) tiles_.push_back(static_cast<int32_t>(tile * tile_pitch_ * 2));
    pack_weights();
  }

  bool can_pool() const override { return pools_exactly(); }
  std::string_view method() const override { return chunk_ends_.size() == 1 ? "Winograd" : "Winograd, in chunks"; }

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const int64_t cycles = int64_t{tile_rows_} * tile_columns_ * kPositions *
                           ceil_div(layer.shape.channels, kernels.lanes) * (words_ / 2 + 4);
    share_work(tile_rows_, cycles, weight_bytes() / 4, [&](int first, int last, std::span<const Panel> panels) {
      for (int row = first; row < last; row += band_rows_)
        run_band(inputs[0], row, std::min(band_rows_, last - row), panels, to);
    });
  }

 private:
  size_t weight_bytes() const {
    return sizeof(int32_t) * kPositions * words_ * round_up(layer.shape.channels, kernels.lanes);
  }

  /// G g G^T for every channel of a filter, as [position][channel].
  void transform_filter(int filter, int16_t* out) const {
    const ptrdiff_t channels = shapes[0].channels;
    const ptrdiff_t pitch = 2 * words_;
    const NumberFormat type = weights_of(layer).format(filter);
    auto* taps = Scratch::local().words.reserve<int16_t>(27 * channels);
    int16_t* half_done = taps + 9 * channels;
    std::ranges::transform(weights_of(layer).filter_bytes(filter), taps,
                           [type](int8_t byte) { return static_cast<int16_t>(centred_byte(type, byte)); });
    const auto combine = [](std::array<int16_t, 3> factors, const int16_t* in, ptrdiff_t count, int16_t* to) {
      for (ptrdiff_t i = 0; i < count; ++i)
        to[i] = static_cast<int16_t>(factors[0] * in[i] + factors[1] * in[count + i] + factors[2] * in[2 * count + i]);
    };
    for (ptrdiff_t i = 0; i < 6; ++i) {
      combine(kWeightTransform[i], taps, 3 * channels, half_done);
      for (ptrdiff_t j = 0; j < 6; ++j) combine(kWeightTransform[j], half_done, channels, out + (i * 6 + j) * pitch);
    }
  }

  /// [panel][chunk][position][word][column], the order in which they are read.
  void pack_weights() {
    auto* packed = weights_.reserve<int32_t>(weight_bytes() / sizeof(int32_t));
    // The odd pitch spreads the filters over the cache's sets.
    const ptrdiff_t filter_pitch = 2 * words_ * kPositions + 32;
    std::vector<int16_t> filters(filter_pitch * 2 * kernels.lanes);
    for (const Panel& panel : panels_) {
      for (int i = 0; i < panel.filters; ++i) transform_filter(panel.first_filter + i, &filters[i * filter_pitch]);
      for_each_chunk([&](int first_word, int words) {
        for (int position = 0; position < kPositions; ++position) {
          for (int word = first_word; word < first_word + words; ++word) {
            const int16_t* pair = &filters[2 * (position * words_ + word)];
            for (int i = 0; i < panel.columns; ++i) std::memcpy(packed++, pair + i * filter_pitch, sizeof(int32_t));
          }
        }
      });
    }
  }

  template <class Visit>
  void for_each_chunk(Visit visit) const {
    int first = 0;
    for (const int end : chunk_ends_) {
      visit(first / 2, ceil_div(end - first, 2));
      first = end;
    }
  }

  void run_band(const int8_t* input, int first_tile_row, int tile_rows, std::span<const Panel> panels,
                const Destination& to) const {
    Scratch& scratch = Scratch::local();
    const int image_columns = 4 * tile_columns_ + 2;
    const int tiles = tile_rows * tile_columns_;
    const ptrdiff_t padded_tiles = round_up(tiles, 4);
    const ptrdiff_t position_pitch = padded_tiles * tile_pitch_ + 32;
    const auto* image =
        reinterpret_cast<const int16_t*>(stage_band(input, 4 * first_tile_row, 4 * tile_rows + 2, image_columns));
    auto* transformed = scratch.words.reserve<int16_t>(kPositions * position_pitch);
    kernels.winograd_input(
        {image, image_columns, shapes[0].channels, tile_rows, tile_columns_, transformed, position_pitch, tile_pitch_});

    const ptrdiff_t product_pitch = padded_tiles * 2 * kernels.lanes + 16;
    auto* products = scratch.products.reserve<int32_t>(kPositions * product_pitch);
    auto* sums = scratch.sums.reserve<int32_t>(16 * product_pitch);
    for (const Panel& panel : panels) {
      const int32_t* weights = weights_.as<int32_t>() + panel.first_column * words_ * kPositions;
      const int step = 4 * panel.columns / ceil_div(tiles, kernels.tile_rows);
      for_each_chunk([&](int first_word, int words) {
        const int32_t segment = 4 * first_word;
        for (int position = 0; position < kPositions; ++position) {
          const int32_t* next = weights + ptrdiff_t{words} * panel.columns;
          kernels.multiply_pairs({reinterpret_cast<const uint8_t*>(transformed + position * position_pitch),
                                  tiles_.data(), tiles, &segment, 1, words, weights, panel.columns,
                                  products + position * product_pitch, reinterpret_cast<const uint8_t*>(next), step});
          weights = next;
        }
        kernels.winograd_output(
            {products, product_pitch, tile_rows, tile_columns_, panel.columns, first_word > 0, sums});
      });
      write_band(sums, 4 * first_tile_row, 4 * tile_rows, panel, to);
    }
  }

  void write_band(const int32_t* sums, int first_row, int rows, const Panel& panel, const Destination& to) const {
    const int unit = to.pooled ? 2 : 1;
    const Shape out{layer.shape.height / unit, layer.shape.width / unit, layer.shape.channels};
    const ptrdiff_t line = ptrdiff_t{4} * tile_columns_ * panel.columns;
    for (int row = 0; row < std::min(rows, layer.shape.height - first_row); row += unit) {
      stage_.write({sums + row * line, ptrdiff_t{unit} * panel.columns, out.width, panel.first_column, panel.filters,
                    out.index({(first_row + row) / unit, 0, panel.first_filter}), out.channels,
                    to.pooled ? panel.columns : 0, to.pooled ? line : 0},
                   to);
    }
  }

  std::vector<int> chunk_ends_;
  int tile_rows_;
  int tile_columns_;
  ptrdiff_t words_;
  ptrdiff_t tile_pitch_;
  int band_rows_ = 0;
  std::vector<int32_t> tiles_;
  Buffer weights_;
};

/// Estimates both ways in vector operations, two of which issue per cycle.
bool winograd_is_faster(const LayerSource& source) {
  const Shape out = source.layer.shape;
  const double lanes = source.kernels.lanes;
  const double channels = source.shapes[0].channels;
  const double vectors = std::ceil(out.channels / lanes);
  const double tiles = round_up(ceil_div(out.height, 4) * ceil_div(out.width, 4), 4);
  const double direct =
      static_cast<double>(out.pixels()) * vectors * 3 * std::ceil(3 * channels / (can_multiply_bytes(source) ? 4 : 2));
  const double products = kPositions * vectors * std::ceil(channels / 2);
  // Memory delivers about two bytes per operation.
  const double fetching = products * lanes * 2;
  const double transforms = tiles * (150 * vectors + 150 * std::ceil(channels / (2 * lanes)));
  return 1.1 * std::max(tiles * products, fetching) + transforms < direct;
}

}  // namespace

std::unique_ptr<PreparedLayer> make_winograd_conv(const LayerSource& source) {
  const Window& window = source.layer.window;
  const bool possible = source.layer.groups == 1 && window.y.size == 3 && window.x.size == 3 && window.y.stride == 1 &&
                        window.x.stride == 1;
  if (!possible || source.winograd == Winograd::never ||
      (source.winograd == Winograd::automatic && !winograd_is_faster(source)))
    return nullptr;
  return std::make_unique<WinogradConv>(source);
}

}  // namespace goldvec::engine
