#include "kernels.hpp"

namespace goldvec::aie_ml {

template <class Pixel>
void max_pool(adf::input_buffer<Pixel>& pixels, adf::output_buffer<Pixel>& out, const PoolSettings& settings) {
  Pixel* __restrict next = out.data();
  for (int row = 0; row < settings.rows; ++row) {
    for (int column = 0; column < settings.columns; ++column, next += kPoolChannels) {
      const int corner = row * settings.stride_y * settings.line_bytes + column * settings.stride_x * kPoolChannels;
      auto largest = aie::load_v<kPoolChannels>(pixels.data() + corner);
      for (int ky = 0; ky < settings.kernel_rows; ++ky) {
        for (int kx = 0; kx < settings.kernel_columns; ++kx) {
          const int cell = corner + ky * settings.line_bytes + kx * kPoolChannels;
          largest = aie::max(largest, aie::load_v<kPoolChannels>(pixels.data() + cell));
        }
      }
      aie::store_v(next, largest);
    }
  }
}

template void max_pool(adf::input_buffer<int8>&, adf::output_buffer<int8>&, const PoolSettings&);
template void max_pool(adf::input_buffer<uint8>&, adf::output_buffer<uint8>&, const PoolSettings&);

}  // namespace goldvec::aie_ml
