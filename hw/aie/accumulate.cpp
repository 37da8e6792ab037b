#include "kernels.hpp"

namespace goldvec::aie_ml {

template <class Pixel>
void accumulate(adf::input_buffer<Pixel>& pixels, adf::input_buffer<int8>& weights, adf::input_buffer<int32>& sums_in,
                adf::output_buffer<int32>& sums_out, const int32 (&settings)[kWindowSettings]) {
  using Product = aie::mmul<4, 8, 8, Pixel, int8>;
  const int32* __restrict earlier = sums_in.data();
  int32* __restrict out = sums_out.data();
  const auto start = [&] {
    const int32* tile = earlier;
    earlier += Product::size_C;
    return Product(settings[kContinues] != 0 ? aie::load_v<Product::size_C>(tile)
                                             : aie::zeros<int32, Product::size_C>());
  };
  const int stride_x = settings[kStrideX];
  const int phase_bytes = settings[kLineBytes] / stride_x;
  for (int row = 0; row < settings[kRows]; ++row) {
    for (int column = 0; column < settings[kColumns]; column += kPixelStep) {
      // Two pixel tiles share each weight load, which keeps the multiplier busy.
      Product left_low = start();
      Product left_high = start();
      Product right_low = start();
      Product right_high = start();
      const int8* __restrict weight = weights.data();
      for (int ky = 0; ky < settings[kKernelRows]; ++ky) {
        const int line = (row * settings[kStrideY] + settings[kFirstKernelRow] + ky) * settings[kLineBytes];
        for (int kx = 0; kx < settings[kKernelColumns]; ++kx) {
          int cell = line + kx % stride_x * phase_bytes + (column + kx / stride_x) * kBlock;
          for (int block = 0; block < settings[kBlocks]; ++block, cell += settings[kBlockBytes])
            chess_prepare_for_pipelining {
              const auto left = aie::load_unaligned_v<Product::size_A>(pixels.data() + cell, kBlock);
              const auto right = aie::load_unaligned_v<Product::size_A>(pixels.data() + cell + Product::size_A, kBlock);
              const auto low = aie::load_v<Product::size_B>(weight);
              const auto high = aie::load_v<Product::size_B>(weight + Product::size_B);
              weight += 2 * Product::size_B;
              left_low.mac(left, low);
              left_high.mac(left, high);
              right_low.mac(right, low);
              right_high.mac(right, high);
            }
        }
      }
      const auto finish = [&](const Product& product) {
        aie::store_v(out, product.template to_vector<int32>());
        out += Product::size_C;
      };
      finish(left_low);
      finish(left_high);
      finish(right_low);
      finish(right_high);
    }
  }
}

template void accumulate(adf::input_buffer<int8>&, adf::input_buffer<int8>&, adf::input_buffer<int32>&,
                         adf::output_buffer<int32>&, const int32 (&)[kWindowSettings]);
template void accumulate(adf::input_buffer<uint8>&, adf::input_buffer<int8>&, adf::input_buffer<int32>&,
                         adf::output_buffer<int32>&, const int32 (&)[kWindowSettings]);

}  // namespace goldvec::aie_ml
