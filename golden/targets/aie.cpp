// Plays the part of the graph around the AI Engine kernels: it fills their buffers and calls them in order.

#include "goldvec/golden/targets/target.hpp"
#include "goldvec/hw/compiler/aie/plan.hpp"
#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

namespace ml = aie_ml;

template <class Pixel>
std::span<Pixel> as_pixels(ml::Memory<int8>& bytes) {
  return {reinterpret_cast<Pixel*>(bytes.data()), bytes.size()};
}

/// Lets `kernel` write a buffer of `size` bytes that holds `channels` channels of a tile, as `place` orders them.
/// The buffer starts as a copy of `output`, so that what the kernel leaves unwritten still shows.
template <class Pixel, class Place, class Kernel>
void write_tile(Tensor& output, compiler::Tile tile, int first_channel, int channels, int size, Place place,
                Kernel kernel) {
  const Shape part{tile.rows, tile.columns, std::min(channels, shape_of(output).channels - first_channel)};
  const auto element = [&](Position at) -> int8& {
    return output(tile.top + at.y, tile.left + at.x, first_channel + at.channel);
  };
  ml::Memory<int8> bytes(size);
  for_each_position(part, [&](Position at) { bytes[place(at)] = element(at); });
  adf::output_buffer<Pixel> buffer(as_pixels<Pixel>(bytes));
  kernel(buffer);
  for_each_position(part, [&](Position at) { element(at) = bytes[place(at)]; });
}

template <class Pixel>
ml::Memory<int32> sum_group(const ml::FilterGroup& group, ml::Memory<int8>& blocks,
                            ml::Settings<ml::kWindowSettings> settings) {
  auto& values = settings.values;
  const size_t block_bytes = values[ml::kBlockBytes];
  ml::Memory<int32> sums(size_t{ml::kFilters} * values[ml::kRows] * values[ml::kColumns]);
  ml::Memory<int32> earlier(sums.size());
  for (const ml::Slice& slice : group.slices) {
    sums.swap(earlier);
    values[ml::kBlocks] = slice.blocks;
    values[ml::kFirstKernelRow] = slice.first_kernel_row;
    values[ml::kKernelRows] = slice.kernel_rows;
    adf::input_buffer<Pixel> pixels(
        as_pixels<Pixel>(blocks).subspan(slice.first_block * block_bytes, slice.blocks * block_bytes));
    adf::input_buffer<int8> weights(slice.weights);
    adf::input_buffer<int32> sums_in(earlier);
    adf::output_buffer<int32> sums_out(sums);
    ml::accumulate(pixels, weights, sums_in, sums_out, values);
    values[ml::kContinues] = 1;
  }
  return sums;
}

template <class Pixel>
void convolve_tiles(const ml::Plan& plan, const Layer& layer, ByteType type, const Tensor& input, Tensor& output) {
  for (const compiler::Tile& tile : plan.tiles) {
    const auto window = ml::window_settings(layer, tile.rows, tile.columns);
    const int columns = window.values[ml::kColumns];
    auto stage = plan.stage;
    stage.values[ml::kPixels] = tile.rows * columns;
    const auto place = [&](Position at) {
      const int pixel = at.y * columns + at.x;
      return ((pixel / 4 * 2 + at.channel / ml::kBlock) * 4 + pixel % 4) * ml::kBlock + at.channel % ml::kBlock;
    };
    ml::Memory<int8> blocks = ml::gather_blocks(layer, input, type, tile);
    int first_filter = 0;
    for (const ml::FilterGroup& group : plan.groups) {
      const ml::Memory<int32> memory = (type.is_signed ? sum_group<int8> : sum_group<uint8>)(group, blocks, window);
      adf::input_buffer<int32> sums(memory);
      adf::input_buffer<int32> constants(group.constants);
      write_tile<Pixel>(output, tile, first_filter, ml::kFilters, static_cast<int>(memory.size()), place,
                        [&](auto& out) { ml::requantize(sums, constants, out, stage.values); });
      first_filter += ml::kFilters;
    }
  }
}

template <class Pixel>
void pool_tiles(const ml::Plan& plan, const Layer& layer, ByteType type, const Tensor& input, Tensor& output) {
  for (const compiler::Tile& tile : plan.tiles) {
    const auto window = ml::window_settings(layer, tile.rows, tile.columns);
    const Shape shape{tile.rows, tile.columns, ml::kPoolChannels};
    for (int channel = 0; channel < layer.shape.channels; channel += ml::kPoolChannels) {
      ml::Memory<int8> cells = ml::gather_pool(layer, input, type, tile, channel);
      adf::input_buffer<Pixel> pixels(as_pixels<Pixel>(cells));
      write_tile<Pixel>(
          output, tile, channel, ml::kPoolChannels, static_cast<int>(shape.size()),
          [&](Position at) { return shape.index(at); }, [&](auto& out) { ml::max_pool(pixels, out, window.values); });
    }
  }
}

}  // namespace

DeviceLayer prepare_aie(const Model& model, const Layer& layer) {
  if (!layer.is(ops::conv) && !layer.is(ops::maxpool)) return {};
  const bool is_signed = layer.quantization.is_signed;
  const auto run = layer.is(ops::conv) ? (is_signed ? convolve_tiles<int8> : convolve_tiles<uint8>)
                                       : (is_signed ? pool_tiles<int8> : pool_tiles<uint8>);
  return [run, &layer, plan = ml::compile(model, layer), type = model.input_types(layer)[0]](const Inputs& inputs,
                                                                                             Tensor& output) {
    // Each layer starts on a tile fresh from reset, so a kernel that relies on another's modes fails every time.
    aie::host::tile = {};
    run(plan, layer, type, *inputs[0], output);
  };
}

}  // namespace goldvec
