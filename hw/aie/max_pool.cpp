#include "kernels.hpp"

namespace goldvec::aie_ml {

template <class Pixel>
void max_pool(adf::input_buffer<Pixel>& pixels, adf::output_buffer<Pixel>& out,
              const int32 (&settings)[kWindowSettings]) {
  Pixel* __restrict next = out.data();
  for (int row = 0; row < settings[kRows]; ++row) {
    for (int column = 0; column < settings[kColumns]; ++column, next += kPoolChannels) {
      const int corner = row * settings[kStrideY] * settings[kLineBytes] + column * settings[kStrideX] * kPoolChannels;
      auto largest = aie::load_v<kPoolChannels>(pixels.data() + corner);
      for (int ky = 0; ky < settings[kKernelRows]; ++ky) {
        for (int kx = 0; kx < settings[kKernelColumns]; ++kx) {
          const int cell = corner + ky * settings[kLineBytes] + kx * kPoolChannels;
          largest = aie::max(largest, aie::load_v<kPoolChannels>(pixels.data() + cell));
        }
      }
      aie::store_v(next, largest);
    }
  }
}

template void max_pool(adf::input_buffer<int8>&, adf::output_buffer<int8>&, const int32 (&)[kWindowSettings]);
template void max_pool(adf::input_buffer<uint8>&, adf::output_buffer<uint8>&, const int32 (&)[kWindowSettings]);

}  // namespace goldvec::aie_ml
