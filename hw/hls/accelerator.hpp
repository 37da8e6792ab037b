#pragma once

#include <ap_axi_sdata.h>
#include <ap_int.h>
#include <hls_stream.h>

#include "geometry.hpp"

namespace goldvec {
namespace pl {

using Beat = ap_axiu<64, 0, 0, 0>;
using Stream = hls::stream<Beat>;

/// Those of config.hpp when the accelerator was compiled.
Sizes built_sizes();

}  // namespace pl
}  // namespace goldvec

/// One start computes one convolution or max pool. The last result carries TLAST. docs/pynq.md gives each stream's
/// order.
void goldvec_accelerator(goldvec::pl::Stream& pixels, goldvec::pl::Stream& parameters, goldvec::pl::Stream& results,
                         uint32_t mode, uint32_t counts, uint32_t input_size, uint32_t padding, uint32_t output_size,
                         uint32_t kernel_size, uint32_t stride, uint32_t zero_points, uint32_t tile_size);
