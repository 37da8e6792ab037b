#include "accelerator.hpp"

#include "convolution.hpp"
#include "pooling.hpp"

void goldvec_accelerator(goldvec::pl::Stream& pixels, goldvec::pl::Stream& parameters, goldvec::pl::Stream& results,
                         uint32_t mode, uint32_t counts, uint32_t input_size, uint32_t padding, uint32_t output_size,
                         uint32_t kernel_size, uint32_t stride, uint32_t zero_points) {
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
#pragma HLS INTERFACE s_axilite port = return bundle = control
  using namespace goldvec::pl;
  const Registers registers{{mode, counts, input_size, padding, output_size, kernel_size, stride, zero_points}};
  uint64_t cells[kTileCells];
  if (registers[kPool] != 0) {
    pool_tile(pixels, registers, cells, results);
  } else {
    convolve_tile(pixels, parameters, registers, cells, results);
  }
}
