// Plays the part of the graph and the memory tiles around the matrix kernels: it runs the planned tiles one by one.

#include <numeric>

#include "goldvec/golden/targets/aie.hpp"

namespace goldvec {
namespace {

using aie_ml::Gemm;
using aie_ml::Memory;

class GemmRun {
 public:
  GemmRun(const Gemm& gemm, const Layer& layer, const NumberFormat& type, TilePlace corner)
      : gemm_(gemm), mmul_(gemm.tiling.mmul), layer_(layer), type_(type), corner_(corner) {}

  /// Returns the first tile whose partial sums were wrong, if there was one.
  std::string run(const Tensor& input, Tensor& output) {
    for (size_t first = 0; first < layer_.shape.pixels(); first += gemm_.slice.rows) {
      for (size_t row = 0; row < gemm_.rows.size(); ++row) {
        if (row == 0 || gemm_.rows[row].first_channel != gemm_.rows[row - 1].first_channel)
          gather(input, first, gemm_.rows[row].first_channel);
        run_cascade(row, first, output);
      }
    }
    return wrong_;
  }

  std::string tile_name(size_t column, size_t row) const {
    return fmt::format("tile ({}, {})", corner_.column + column, corner_.row + row % aie_ml::kArrayRows);
  }

 private:
  size_t rows_from(size_t first) const { return std::min<size_t>(gemm_.slice.rows, layer_.shape.pixels() - first); }

  /// The windows from pixel `first` on: as plain rows, and as each tile's buffer.
  void gather(const Tensor& input, size_t first, int first_channel) {
    const size_t inputs = gemm_.slice.inputs;
    windows_.assign(gemm_.slice.rows * gemm_.terms(), static_cast<int8>(type_.zero_point));
    tiles_.resize(gemm_.tiling.columns, Memory<int8>(gemm_.slice.rows * inputs));
    for (size_t row = 0; row < rows_from(first); ++row) {
      for_each_tap(layer_.window, input.shape(), layer_.shape.position((first + row) * layer_.shape.channels),
                   [&](size_t ky, size_t kx, int y, int x) {
                     std::copy_n(input.address(input.shape().index({y, x, first_channel})), gemm_.channels,
                                 &windows_[row * gemm_.terms() + (ky * layer_.window.x.size + kx) * gemm_.channels]);
                   });
    }
    const int8* next = windows_.data();
    for (int row = 0; row < gemm_.slice.rows; ++row) {
      for (Memory<int8>& tile : tiles_) {
        int8* to = &tile[aie_ml::tiled_index(row, 0, inputs, mmul_.m, mmul_.k)];
        for (size_t k = 0; k < inputs; k += mmul_.k, next += mmul_.k) std::copy_n(next, mmul_.k, to + k * mmul_.m);
      }
    }
  }

  void run_cascade(size_t row, size_t first, Tensor& output) {
    const aie_ml::CascadeRow& cascade = gemm_.rows[row];
    const size_t outputs = gemm_.slice.outputs;
    const auto for_each_output = [&](auto visit) {
      for (size_t m = 0; m < rows_from(first); ++m) {
        for (size_t n = 0; n < std::min(outputs, layer_.shape.channels - row * outputs); ++n)
          visit(bytes_[aie_ml::tiled_index(m, n, outputs, mmul_.m, mmul_.n)],
                output.data()[(first + m) * layer_.shape.channels + row * outputs + n]);
      }
    };
    // The buffer starts as a copy of `output`, so that what the kernel leaves unwritten still shows.
    bytes_.resize(gemm_.slice.rows * outputs);
    for_each_output([](int8& byte, int8 element) { byte = element; });
    expected_.assign(bytes_.size(), 0);
    std::deque<int32> arriving;
    for (size_t column = 0; column < tiles_.size(); ++column) {
      // Each tile is fresh from reset, so a kernel that relies on another's modes fails every time.
      aie::host::tile = {};
      const adf::input_buffer<int8> a(tiles_[column]);
      const adf::input_buffer<int8> b(cascade.weights[column]);
      const adf::input_buffer<int32> constants(cascade.constants);
      const adf::output_buffer<int8> out(bytes_);
      std::deque<int32> leaving;
      input_cascade<acc32> west{arriving};
      output_cascade<acc32> east{leaving};
      const bool last = column + 1 == tiles_.size();
      try {
        run_tile(mmul_, type_.is_signed, gemm_.narrows_to_signed,
                 {a.data(), b.data(), gemm_.slice, column == 0 ? nullptr : &west, last ? nullptr : &east,
                  constants.data(), gemm_.stage, out.data()});
        if (!arriving.empty()) aie::host::refuse("data was left in a cascade");
      } catch (const aie::host::Violation& violation) {
        throw Violation(fmt::format("{}: {}", tile_name(column, row), violation.what()));
      }
      if (!last && wrong_.empty() && !partial_sums_agree(cascade, column, leaving))
        wrong_ = tile_name(column, row) + " is the first to pass wrong partial sums east";
      arriving = std::move(leaving);
    }
    for_each_output([](int8 byte, int8& element) { element = byte; });
  }

  /// Against plain dot products. The cascade carries 2 x 2 mmul tiles at a time.
  bool partial_sums_agree(const aie_ml::CascadeRow& cascade, size_t column, const std::deque<int32>& sums) {
    const size_t inputs = gemm_.slice.inputs;
    const size_t outputs = gemm_.slice.outputs;
    const std::vector<int16_t> weights = widened(cascade.plain_weights, column, {});
    const std::vector<int16_t> cells = widened(windows_, column, type_);
    for (size_t m = 0; m < static_cast<size_t>(gemm_.slice.rows); ++m) {
      for (size_t n = 0; n < outputs; ++n) {
        const size_t block =
            aie_ml::tiled_index(m - m % (2 * mmul_.m), n - n % (2 * mmul_.n), outputs, 2 * mmul_.m, 2 * mmul_.n);
        const size_t place =
            block + aie_ml::tiled_index(m % (2 * mmul_.m), n % (2 * mmul_.n), 2 * mmul_.n, mmul_.m, mmul_.n);
        expected_[place] +=
            std::inner_product(&cells[m * inputs], &cells[m * inputs] + inputs, &weights[n * inputs], 0);
      }
    }
    return std::equal(sums.begin(), sums.end(), expected_.begin(), expected_.end(),
                      [](uint32_t a, uint32_t b) { return a == b; });
  }

  /// One tile's terms of each row.
  std::vector<int16_t> widened(const std::vector<int8>& rows, size_t column, const NumberFormat& type) const {
    const size_t inputs = gemm_.slice.inputs;
    std::vector<int16_t> values(rows.size() / gemm_.terms() * inputs);
    for (size_t row = 0; row * inputs < values.size(); ++row) {
      const int8* from = &rows[row * gemm_.terms() + column * inputs];
      std::transform(from, from + inputs, &values[row * inputs], [is_signed = type.is_signed](int8 byte) -> int16_t {
        return is_signed ? int16_t{byte} : int16_t{static_cast<uint8_t>(byte)};
      });
    }
    return values;
  }

  const Gemm& gemm_;
  aie_ml::Mmul mmul_;
  const Layer& layer_;
  NumberFormat type_;
  TilePlace corner_;
  std::vector<int8> windows_;
  std::vector<Memory<int8>> tiles_;
  Memory<int8> bytes_;
  std::vector<uint32_t> expected_;
  std::string wrong_;
};

}  // namespace

DeviceLayer run_on_tiles(const Model& model, const Layer& layer, Gemm planned, TilePlace corner) {
  return [&layer, corner, gemm = std::move(planned), type = model.input_formats(layer)[0]](const Inputs& inputs,
                                                                                           Tensor& output) {
    const auto run = std::make_shared<GemmRun>(gemm, layer, type, corner);
    const auto last_tile = [run, &gemm](Position at) {
      return run->tile_name(gemm.tiling.columns - 1, at.channel / gemm.slice.outputs) + " made the first wrong byte";
    };
    return DeviceTrace{run->run(*inputs[0], output), last_tile};
  };
}

}  // namespace goldvec
