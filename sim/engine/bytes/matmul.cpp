#include "goldvec/sim/engine/bytes/byte_stage.hpp"

namespace goldvec::engine {
namespace {

/// Packs the second matrix as the weights of a convolution are packed, and multiplies pairs of 16-bit values.
class MatMul final : public PreparedLayer {
 public:
  explicit MatMul(const LayerSource& source)
      : PreparedLayer(source),
        words_(ceil_div(shapes[0].channels, 2)),
        panel_columns_(2 * kernels.lanes),
        stage_(source, padded_columns(layer.shape.channels, 1, 1), std::vector<int64_t>(layer.shape.channels)) {
    for (int row = 0; row < kBlock; ++row) row_offsets_.push_back(row * words_ * 4);
  }

  void run(std::span<const int8_t* const> inputs, const Destination& to) const override {
    const Shape out = layer.shape;
    const int panels = ceil_div(out.channels, panel_columns_);
    const auto cycles = static_cast<int64_t>(out.size()) * (words_ + 4) / kernels.lanes;
    parallel_ranges(out.height * panels, tasks_for(cycles), [&](int first, int last) {
      const int16_t* left = nullptr;
      for (int task = first; task < last; ++task) {
        if (task == first || task % panels == 0) left = widen_rows(inputs[0], task / panels);
        multiply_panel(left, inputs[1], task / panels, task % panels * panel_columns_, to);
      }
    });
  }

 private:
  static constexpr int kBlock = 64;

  /// A row of odd length ends in a value that meets a weight of 0.
  const int16_t* widen_rows(const int8_t* input, int matrix) const {
    const Shape in = shapes[0];
    const auto zero_point = static_cast<int16_t>(signed_zero_point(formats[0]));
    auto* rows = Scratch::local().image.reserve<int16_t>(size_t{2} * words_ * in.width);
    for (int x = 0; x < in.width; ++x) {
      int16_t* row = rows + ptrdiff_t{2} * words_ * x;
      row[2 * words_ - 1] = 0;
      kernels.widen_flipped(input + in.index({matrix, x, 0}), flip_to_signed(formats[0]), in.channels, row);
      for (int k = 0; k < in.channels; ++k) row[k] = static_cast<int16_t>(row[k] - zero_point);
    }
    return rows;
  }

  const int32_t* pack_panel(const int8_t* input, int matrix, int first_column, int columns) const {
    const Shape in = shapes[1];
    const uint8_t flip = flip_to_signed(formats[1]);
    const int zero_point = signed_zero_point(formats[1]);
    const size_t size = size_t{1} * words_ * panel_columns_;
    auto* packed = Scratch::local().words.reserve<uint32_t>(size);
    std::fill_n(packed, size, 0);
    for (int k = 0; k < in.width; ++k) {
      const int8_t* row = input + in.index({matrix, k, first_column});
      uint32_t* words = packed + ptrdiff_t{k / 2} * panel_columns_;
      for (int i = 0; i < columns; ++i)
        words[i] |= uint32_t{static_cast<uint16_t>(static_cast<int8_t>(row[i] ^ flip) - zero_point)} << (k % 2 * 16);
    }
    return reinterpret_cast<const int32_t*>(packed);
  }

  void multiply_panel(const int16_t* left, const int8_t* right, int matrix, int first_column,
                      const Destination& to) const {
    constexpr int32_t kOnlySegment = 0;
    const Shape out = layer.shape;
    const int columns = std::min(panel_columns_, out.channels - first_column);
    const int32_t* weights = pack_panel(right, matrix, first_column, columns);
    auto* sums = Scratch::local().sums.reserve<int32_t>(size_t{kBlock} * panel_columns_);
    for (int x = 0; x < out.width; x += kBlock) {
      const int rows = std::min(kBlock, out.width - x);
      const auto* image = reinterpret_cast<const uint8_t*>(left + ptrdiff_t{2} * words_ * x);
      kernels.multiply_pairs(
          {image, row_offsets_.data(), rows, &kOnlySegment, 1, words_, weights, panel_columns_, sums, image, 0});
      stage_.write(
          {sums, panel_columns_, rows, first_column, columns, out.index({matrix, x, first_column}), out.channels}, to);
    }
  }

  int words_;  ///< in a row of the first matrix
  int panel_columns_;
  ByteStage stage_;
  std::vector<int32_t> row_offsets_;
};

}  // namespace

std::unique_ptr<PreparedLayer> make_byte_matmul(const LayerSource& source) { return std::make_unique<MatMul>(source); }

}  // namespace goldvec::engine
