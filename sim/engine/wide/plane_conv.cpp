// A convolution of 16-bit inputs on the kernel for 16-bit pairs. A single product of two 16-bit numbers fills that
// kernel's 32-bit sums, so the weights are split into planes of byte-sized digits, whose sums are joined in 64 bits.

#include <numeric>

#include "goldvec/sim/engine/wide/general_stage.hpp"
#include "goldvec/sim/engine/wide/wide_layers.hpp"

namespace goldvec::engine {
namespace {

/// A product of a cell and a digit is at most 2^22, so this many words of two add up within 32 bits.
constexpr int kMostWords = 255;
/// Pixels whose sums stay in the first-level cache until they are finished.
constexpr int kPixelsAtOnce = 64;

/// The digits of base 256, each in -128..128, that the largest weight needs.
int digits_needed(const Weights& weights) {
  const auto [lowest_zero, highest_zero] = std::minmax_element(weights.zero_points.begin(), weights.zero_points.end());
  const Bound values = weights.values.range();
  int64_t largest = Bound{values.low - *highest_zero, values.high - *lowest_zero}.magnitude();
  int digits = 1;
  for (; largest > 128; ++digits) largest = (largest + 128) >> 8;
  return digits;
}

class PlaneConv final : public PreparedLayer {
 public:
  explicit PlaneConv(const LayerSource& source)
      : PreparedLayer(source),
        image_{layer.window.y.extent(layer.shape.height), layer.window.x.extent(layer.shape.width), shapes[0].channels},
        cell_offset_(formats[0].highest() > INT16_MAX ? 1 << 15 : 0),
        planes_(digits_needed(weights_of(layer))),
        panel_width_(2 * kernels.lanes) {
    const Window& window = layer.window;
    // A kernel row is adjacent in memory. It is cut into equal segments, of which a job takes as many as it may.
    const int row_words = ceil_div(window.x.size * image_.channels, 2);
    segments_a_row_ = ceil_div(row_words, kMostWords);
    words_ = ceil_div(row_words, segments_a_row_);
    require(image_.size() + 2 * row_words <= INT32_MAX / 2, "layer {} is too large for the fast engine", layer.name);
    for_each_position({window.y.size, segments_a_row_, 1},
                      [&](Position at) { segments_.push_back(byte_offset(at.y, 0) + 4 * words_ * at.x); });
    for_each_position({layer.shape.height, layer.shape.width, 1}, [&](Position at) {
      pixels_.push_back(byte_offset(at.y * window.y.stride, at.x * window.x.stride));
    });
    pack_weights();
  }

  std::string_view method() const override { return "16-bit planes"; }

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    // The tasks share this, so it cannot be their scratch memory.
    thread_local Buffer padded;
    auto* image = padded.reserve<int16_t>(image_.size() + size_t{2} * segments_a_row_);
    visit_storage(formats[0].storage(), [&]<class T>(T) { pad_input(reinterpret_cast<const T*>(inputs[0]), image); });
    const int blocks = ceil_div(static_cast<int>(pixels_.size()), kPixelsAtOnce);
    const int panels = ceil_div(layer.shape.channels, panel_width_);
    // Whichever of the two is larger is read only once.
    const bool by_panel = weights_of(layer).values.size() * planes_ > image_.size();
    const int64_t cycles = std::ssize(pixels_) * panels * (planes_ * depth() + 4 * panel_width_);
    parallel_ranges(blocks * panels, tasks_for(cycles), [&](int first, int last) {
      for (int task = first; task < last; ++task) {
        const int block = by_panel ? task % blocks : task / panels;
        const int panel = by_panel ? task / blocks : task % panels;
        run_block(image, block * kPixelsAtOnce, panel * panel_width_, to);
      }
    });
  }

 private:
  int32_t byte_offset(int y, int x) const { return static_cast<int32_t>(sizeof(int16_t) * image_.index({y, x, 0})); }
  /// Words in one plane of one filter.
  ptrdiff_t depth() const { return std::ssize(segments_) * words_; }
  /// Of the panel that starts there: one vector or two.
  int columns_from(int filter) const {
    return std::min(panel_width_, round_up(layer.shape.channels - filter, kernels.lanes));
  }

  /// [panel][plane][segment][word][column]
  void pack_weights() {
    const Weights& weights = weights_of(layer);
    const size_t count = round_up(layer.shape.channels, kernels.lanes) * depth() * planes_ * 2;
    auto* packed = weights_.reserve<int16_t>(count);
    std::fill_n(packed, count, 0);
    const ptrdiff_t row_terms = ptrdiff_t{layer.window.x.size} * image_.channels;
    for (int filter = 0; filter < layer.shape.channels; ++filter) {
      const int first = filter / panel_width_ * panel_width_;
      const ptrdiff_t columns = columns_from(first);
      std::vector<int64_t> rest = weights.centred(filter);
      const int64_t total = std::accumulate(rest.begin(), rest.end(), int64_t{0});
      corrections_.push_back(wrapping_multiply(total, cell_offset_ - formats[0].zero_point));
      for (int plane = 0; plane < planes_; ++plane) {
        int16_t* column = packed + 2 * ((first * planes_ + plane * columns) * depth() + filter - first);
        const bool is_last = plane + 1 == planes_;
        for (ptrdiff_t row = 0; row < layer.window.y.size; ++row, column += 2 * columns * segments_a_row_ * words_) {
          for (ptrdiff_t term = 0; term < row_terms; ++term) {
            int64_t& weight = rest[row * row_terms + term];
            const int64_t digit = is_last ? weight : sign_extend(weight, 8);
            column[term / 2 * 2 * columns + term % 2] = static_cast<int16_t>(digit);
            weight = (weight - digit) >> 8;
          }
        }
      }
    }
  }

  template <class T>
  void pad_input(const T* input, int16_t* image) const {
    const Shape in = shapes[0];
    const auto padding = static_cast<int16_t>(formats[0].zero_point - cell_offset_);
    const size_t line = image_.index({1, 0, 0});
    const size_t left = std::min(line, in.index({0, layer.window.x.pad_before, 0}));
    const size_t middle = std::min(line - left, in.index({1, 0, 0}));
    const auto to_cell = [offset = cell_offset_](T value) { return static_cast<int16_t>(value - offset); };
    parallel_ranges(image_.height, tasks_for(static_cast<int64_t>(image_.size() / 4)), [&](int first, int last) {
      for (int row = first; row < last; ++row) {
        int16_t* cells = image + row * line;
        std::fill_n(cells, line, padding);
        const int y = row - layer.window.y.pad_before;
        if (!in.contains(y, 0)) continue;
        const T* values = input + in.index({y, 0, 0});
        std::transform(values, values + middle, cells + left, to_cell);
      }
    });
  }

  void run_block(const int16_t* image, int first_pixel, int first_filter, const Destination& to) const {
    const int rows = std::min(kPixelsAtOnce, static_cast<int>(pixels_.size()) - first_pixel);
    const int columns = columns_from(first_filter);
    const int filters = std::min(columns, layer.shape.channels - first_filter);
    auto* partial = Scratch::local().products.reserve<int32_t>(size_t{kPixelsAtOnce} * columns);
    auto* sums = Scratch::local().sums.reserve<int64_t>(size_t{kPixelsAtOnce} * columns);
    for (ptrdiff_t row = 0; row < rows; ++row) std::copy_n(&corrections_[first_filter], filters, sums + row * columns);
    const int32_t* weights = weights_.as<int32_t>() + first_filter * depth() * planes_;
    const int segments_a_job = kMostWords / words_;
    for (int plane = 0; plane < planes_; ++plane) {
      for (int segment = 0; segment < std::ssize(segments_); segment += segments_a_job) {
        const int count = std::min(segments_a_job, static_cast<int>(segments_.size()) - segment);
        const int32_t* next = weights + ptrdiff_t{count} * words_ * columns;
        kernels.multiply_pairs({reinterpret_cast<const uint8_t*>(image), &pixels_[first_pixel], rows,
                                &segments_[segment], count, words_, weights, columns, partial,
                                reinterpret_cast<const uint8_t*>(next),
                                4 * columns / ceil_div(rows, kernels.tile_rows)});
        kernels.add_shifted(partial, 8 * plane, size_t{1} * rows * columns, sums);
        weights = next;
      }
    }
    const size_t first_output = static_cast<size_t>(first_pixel) * layer.shape.channels + first_filter;
    finish_block(*this, {sums, columns, rows, first_filter, filters, first_output}, to);
  }

  Shape image_;      ///< the input with its padding
  int cell_offset_;  ///< taken off each value, so that it fits in an int16
  int planes_;
  int panel_width_;
  int segments_a_row_ = 0;
  int words_ = 0;  ///< in a segment
  std::vector<int32_t> segments_;
  std::vector<int32_t> pixels_;
  std::vector<int64_t> corrections_;  ///< for multiplying by the cell, and not by the value less its zero point
  Buffer weights_;
};

}  // namespace

std::unique_ptr<PreparedLayer> make_plane_conv(const LayerSource& source) {
  const Layer& layer = source.layer;
  const bool adds_exactly = layer.accumulator.product_shift == 0 && !layer.accumulator.saturates();
  if (!adds_exactly || layer.groups != 1 || source.formats[0].bits > 16 || weights_of(layer).bits > 32) return nullptr;
  return std::make_unique<PlaneConv>(source);
}

}  // namespace goldvec::engine
