#include "accelerator.hpp"

#include "array.hpp"
#include "load.hpp"
#include "store.hpp"

namespace goldvec {
namespace pl {

Sizes built_sizes() { return kSizes; }

static void run_stages(Stream& pixels, Stream& parameters, Stream& results, const Registers registers) {
#pragma HLS DATAFLOW
  GOLDVEC_DATAFLOW
  hls::stream_of_blocks<CellBuffer> cells;
  hls::stream_of_blocks<WeightBuffer> weights;
  hls::stream_of_blocks<SumBuffer> sums;
  hls::stream<uint64_t> constants("constants");
#pragma HLS BIND_STORAGE variable = weights type = ram_s2p impl = lutram
#pragma HLS BIND_STORAGE variable = sums type = ram_t2p impl = bram
#pragma HLS STREAM variable = constants depth = kConstantDepth
  GOLDVEC_DEPTH(constants, kConstantDepth)
  GOLDVEC_STAGE(load_cells, pixels, registers, cells);
  GOLDVEC_STAGE(load_weights, parameters, registers, weights, constants);
  GOLDVEC_STAGE(run_array, cells, weights, registers, sums);
  GOLDVEC_STAGE(store_outputs, sums, constants, registers, results);
  GOLDVEC_JOIN
}

}  // namespace pl
}  // namespace goldvec

void goldvec_accelerator(goldvec::pl::Stream& pixels, goldvec::pl::Stream& parameters, goldvec::pl::Stream& results,
                         uint32_t mode, uint32_t counts, uint32_t input_size, uint32_t padding, uint32_t output_size,
                         uint32_t kernel_size, uint32_t stride, uint32_t zero_points, uint32_t tile_size) {
#pragma HLS INTERFACE axis port = pixels
#pragma HLS INTERFACE axis port = parameters
#pragma HLS INTERFACE axis port = results
#pragma HLS INTERFACE s_axilite port = mode bundle = control offset = 0x20
#pragma HLS INTERFACE s_axilite port = counts bundle = control offset = 0x28
#pragma HLS INTERFACE s_axilite port = input_size bundle = control offset = 0x30
#pragma HLS INTERFACE s_axilite port = padding bundle = control offset = 0x38
#pragma HLS INTERFACE s_axilite port = output_size bundle = control offset = 0x40
#pragma HLS INTERFACE s_axilite port = kernel_size bundle = control offset = 0x48
#pragma HLS INTERFACE s_axilite port = stride bundle = control offset = 0x50
#pragma HLS INTERFACE s_axilite port = zero_points bundle = control offset = 0x58
#pragma HLS INTERFACE s_axilite port = tile_size bundle = control offset = 0x60
#pragma HLS INTERFACE s_axilite port = return bundle = control
  goldvec::pl::run_stages(
      pixels, parameters, results,
      {{mode, counts, input_size, padding, output_size, kernel_size, stride, zero_points, tile_size}});
}
