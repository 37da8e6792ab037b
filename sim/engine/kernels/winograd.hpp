#pragma once

#include "goldvec/sim/engine/kernels/vector.hpp"

/// The input and output transforms of F(4x4, 3x3), in integers. See winograd_conv.cpp for why they are exact.
namespace goldvec::engine::GOLDVEC_PATH {

/// B^T along one axis: reads in(0..5), writes out(0..5, value).
template <class In, class Out>
HWY_INLINE void spread_six(In in, Out out) {
  const auto d1 = in(1);
  const auto d2 = in(2);
  const auto d3 = in(3);
  const auto d4 = in(4);
  const auto even = hn::Sub(d4, d2);
  const auto odd = hn::Sub(d3, d1);
  const auto even4 = hn::Sub(d4, hn::ShiftLeft<2>(d2));
  const auto odd4 = hn::Sub(d3, hn::ShiftLeft<2>(d1));
  out(0, hn::Add(hn::ShiftLeft<2>(hn::Sub(in(0), d2)), even));
  out(1, hn::Add(even4, odd4));
  out(2, hn::Sub(even4, odd4));
  out(3, hn::Add(even, hn::Add(odd, odd)));
  out(4, hn::Sub(even, hn::Add(odd, odd)));
  out(5, hn::Sub(hn::Sub(in(5), d3), hn::ShiftLeft<2>(odd)));
}

/// A^T diag(1, 2, 2, 1, 1, 4) along one axis. Those factors would not fit in the 16-bit weights.
template <class In, class Out>
HWY_INLINE void fold_six(In in, Out out) {
  const Words sum12 = hn::ShiftLeft<1>(hn::Add(in(1), in(2)));
  const Words difference12 = hn::ShiftLeft<1>(hn::Sub(in(1), in(2)));
  const Words sum34 = hn::Add(in(3), in(4));
  const Words difference34 = hn::Sub(in(3), in(4));
  out(0, hn::Add(hn::Add(in(0), sum12), sum34));
  out(1, hn::Add(difference12, hn::Add(difference34, difference34)));
  out(2, hn::Add(sum12, hn::ShiftLeft<2>(sum34)));

  out(3, hn::Add(difference12, hn::Add(hn::ShiftLeft<3>(difference34), hn::ShiftLeft<2>(in(5)))));
}

inline void winograd_input(const WinogradInputJob& given) {
  const WinogradInputJob job = given;
  constexpr hn::ScalableTag<int16_t> kHalves;
  using Halves = hn::Vec<decltype(kHalves)>;
  const ptrdiff_t cell = job.channels;
  const ptrdiff_t line = job.image_columns * cell;
  int16_t* tile = job.transformed;
  for (ptrdiff_t y = 0; y < job.tile_rows; ++y) {
    for (ptrdiff_t x = 0; x < job.tile_columns; ++x, tile += job.tile_pitch) {
      for (ptrdiff_t c = 0; c < cell; c += static_cast<ptrdiff_t>(hn::MaxLanes(kHalves))) {
        const int16_t* corner = job.image + 4 * (y * line + x * cell) + c;
        Halves half_done[6][6];
        for (int j = 0; j < 6; ++j) {
          spread_six([&](int i) { return hn::LoadU(kHalves, corner + i * line + j * cell); },
                     [&](int i, Halves value) { half_done[i][j] = value; });
        }
        for (int i = 0; i < 6; ++i) {
          spread_six(
              [&](int j) { return half_done[i][j]; },
              [&](int j, Halves value) { hn::StoreU(value, kHalves, tile + (i * 6 + j) * job.position_pitch + c); });
        }
      }
    }
  }
}

inline void winograd_output(const WinogradOutputJob& given) {
  const WinogradOutputJob job = given;
  // The result is 576 = 9 * 64 times the sum, modulo 2^32.
  const Words inverse_of_9 = hn::Set(kWords, 0x38E38E39);
  const ptrdiff_t cell = job.columns;
  const ptrdiff_t line = 4 * cell * job.tile_columns;
  const int32_t* tile = job.products;
  for (ptrdiff_t y = 0; y < job.tile_rows; ++y) {
    for (ptrdiff_t x = 0; x < job.tile_columns; ++x, tile += cell) {
      for (ptrdiff_t c = 0; c < cell; c += kLanes) {
        int32_t* corner = job.sums + 4 * (y * line + x * cell) + c;
        Words half_done[4][6];
        for (int j = 0; j < 6; ++j) {
          fold_six([&](int i) { return load(tile + (i * 6 + j) * job.position_pitch + c); },
                   [&](int i, Words value) { half_done[i][j] = value; });
        }
        for (int i = 0; i < 4; ++i) {
          fold_six([&](int j) { return half_done[i][j]; },
                   [&](int j, Words value) {
                     int32_t* to = corner + i * line + j * cell;
                     const Words sum = hn::ShiftRight<6>(hn::Mul(value, inverse_of_9));
                     store(job.add_to_sums ? hn::Add(sum, load(to)) : sum, to);
                   });
        }
      }
    }
  }
}

}  // namespace goldvec::engine::GOLDVEC_PATH
