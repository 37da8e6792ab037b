// Host stand-in for Vitis HLS's AXI4-Stream beat, without side channels.
#pragma once

#include <ap_int.h>

template <int kData, int kUser, int kId, int kDestination>
struct ap_axiu {
  static_assert(kData % 8 == 0 && kUser == 0 && kId == 0 && kDestination == 0, "the stand-in has no side channels");

  ap_uint<kData> data;
  ap_uint<kData / 8> keep;
  ap_uint<kData / 8> strb;
  ap_uint<1> last;
};
