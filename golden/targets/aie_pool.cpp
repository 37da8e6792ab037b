// Feeds the max pool kernel, a rectangle of the output and kPoolChannels channels at a time.

#include "goldvec/golden/targets/aie.hpp"

namespace goldvec {
namespace {

using aie_ml::kPoolChannels;

template <class Pixel>
void pool_rectangle(const Layer& layer, compiler::Tile area, int first_channel, const Tensor& input, Tensor& output) {
  const auto& [y, x] = layer.window;
  const Shape cells{y.extent(area.rows), x.extent(area.columns), kPoolChannels};
  const Shape results{area.rows, area.columns, kPoolChannels};
  const int channels = std::min(kPoolChannels, layer.shape.channels - first_channel);
  aie_ml::Memory<Pixel> in(cells.size(), std::numeric_limits<Pixel>::lowest());
  for_each_position({cells.height, cells.width, 1}, [&](Position at) {
    const int row = layer.window.y.start(area.top) + at.y;
    const int column = layer.window.x.start(area.left) + at.x;
    if (input.shape().contains(row, column))
      std::copy_n(input.address(input.shape().index({row, column, first_channel})), channels, &in[cells.index(at)]);
  });
  // The buffer starts as a copy of `output`, so that what the kernel leaves unwritten still shows.
  aie_ml::Memory<Pixel> out(results.size());
  const auto element = [&](Position at) {
    return output.address(layer.shape.index({area.top + at.y, area.left + at.x, first_channel}));
  };
  for_each_position({area.rows, area.columns, 1},
                    [&](Position at) { std::copy_n(element(at), channels, &out[results.index(at)]); });
  aie::host::tile = {};
  adf::input_buffer<Pixel> pixels(in);
  adf::output_buffer<Pixel> bytes(out);
  try {
    aie_ml::max_pool(pixels, bytes,
                     {area.rows, area.columns, y.size, x.size, y.stride, x.stride, cells.width * kPoolChannels});
  } catch (const aie::host::Violation& violation) {
    throw Violation(violation.what());
  }
  for_each_position({area.rows, area.columns, 1},
                    [&](Position at) { std::copy_n(&out[results.index(at)], channels, element(at)); });
}

}  // namespace

DeviceLayer pool_on_tiles(const Model& model, const Layer& layer) {
  compiler::require_bytes(model, layer);
  const auto fits = [&](int rows, int columns) {
    return (int64_t{layer.window.y.extent(rows)} * layer.window.x.extent(columns) + int64_t{rows} * columns) *
               kPoolChannels <=
           aie_ml::kBankBytes;
  };
  return [&layer, areas = compiler::cover_with_tiles(layer.shape, fits)](const Inputs& inputs, Tensor& output) {
    for (const compiler::Tile& area : areas) {
      for (int channel = 0; channel < layer.shape.channels; channel += kPoolChannels)
        (layer.quantization.is_signed ? pool_rectangle<int8> : pool_rectangle<uint8>)(layer, area, channel, *inputs[0],
                                                                                      output);
    }
    return DeviceTrace{};
  };
}

}  // namespace goldvec
