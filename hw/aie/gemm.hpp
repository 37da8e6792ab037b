// One tile's share of a matrix product. Partial sums travel west to east over the cascade, and the last tile of each
// row makes the bytes. Every matrix lies mmul tile by mmul tile, and those row by row.
#pragma once

#include "output_stage.hpp"

namespace goldvec::aie_ml {

/// `west` is null in a row's first tile. `finish(product, row, column)` gets each tile of C, by its place in tiles.
template <unsigned M, unsigned K, unsigned N, class In, class Finish>
void multiply(const In* __restrict a, const int8* __restrict b, Slice slice, input_cascade<acc32>* west,
              Finish finish) {
  using Product = aie::mmul<M, K, N, In, int8>;
  const int depth = slice.inputs / K;
  const int columns = slice.outputs / N;
  const auto start = [&] { return west != nullptr ? Product(readincr_v<Product::size_C>(west)) : Product(); };
  // Unrolled 2 x 2 x 2, so that each load feeds two products.
  for (int row = 0; row < static_cast<int>(slice.rows / M); row += 2) {
    for (int column = 0; column < columns; column += 2) {
      Product upper_left = start();
      Product upper_right = start();
      Product lower_left = start();
      Product lower_right = start();
      const auto step = [&](int k) {
        const auto upper = aie::load_v<Product::size_A>(a + (row * depth + k) * Product::size_A);
        const auto lower = aie::load_v<Product::size_A>(a + ((row + 1) * depth + k) * Product::size_A);
        const auto left = aie::load_v<Product::size_B>(b + (k * columns + column) * Product::size_B);
        const auto right = aie::load_v<Product::size_B>(b + (k * columns + column + 1) * Product::size_B);
        upper_left.mac(upper, left);
        upper_right.mac(upper, right);
        lower_left.mac(lower, left);
        lower_right.mac(lower, right);
      };
      for (int k = 0; k < depth; k += 2) chess_prepare_for_pipelining {
          step(k);
          step(k + 1);
        }
      finish(upper_left, row, column);
      finish(upper_right, row, column + 1);
      finish(lower_left, row + 1, column);
      finish(lower_right, row + 1, column + 1);
    }
  }
}

template <unsigned M, unsigned K, unsigned N, class In>
void pass_east(const In* a, const int8* b, Slice slice, input_cascade<acc32>* west, output_cascade<acc32>* east) {
  multiply<M, K, N>(a, b, slice, west, [&](const auto& product, int, int) { writeincr(east, product.to_accum()); });
}

template <unsigned M, unsigned K, unsigned N, class In, class Out>
void finish_row(const In* a, const int8* b, Slice slice, input_cascade<acc32>* west, const int32* constants,
                const StageSettings& stage, Out* out) {
  static_assert(M * N % kStageLanes == 0, "the output stage takes 16 lanes at a time");
  set_modes(stage);
  multiply<M, K, N>(a, b, slice, west, [&](const auto& product, int row, int column) {
    const auto sums = product.to_accum();
    for (unsigned part = 0; part < M * N / kStageLanes; ++part) {
      const Lanes lanes = sums.template extract<kStageLanes>(part).template to_vector<int32>(0);
      store_bytes(scale(lanes, constants + kTableWords + column * kStageVectors * kStageLanes, stage),
                  out + row * M * slice.outputs + column * M * N + part * kStageLanes);
    }
  });
  if (stage.use_table) apply_table(constants, slice.rows * slice.outputs, out);
}

}  // namespace goldvec::aie_ml
