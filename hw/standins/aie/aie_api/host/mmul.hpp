// The 8-bit matrix multiplier.
#pragma once

#include "vector.hpp"

namespace aie {

/// The dense 8-bit shapes of AIE-ML whose operands are whole vectors.
template <unsigned M, unsigned K, unsigned N>
concept LegalShape = (K == 8 && N == 8 && (M == 2 || M == 4 || M == 8)) ||
                     (K == 16 && N == 8 && (M == 1 || M == 2 || M == 4)) ||
                     (N == 4 && ((K == 8 && (M == 4 || M == 8)) || (K == 16 && M == 4)));

/// C (M x N) += A (M x K) B (K x N), each one row-major vector.
template <unsigned M, unsigned K, unsigned N, class TypeA, class TypeB>
requires LegalShape<M, K, N> &&(sizeof(TypeA) == 1 && sizeof(TypeB) == 1) class mmul {
 public:
  static constexpr unsigned size_A = M * K;
  static constexpr unsigned size_B = K * N;
  static constexpr unsigned size_C = M * N;

  mmul() = default;

  explicit mmul(const accum<acc32, size_C>& sums) : sums_(sums), defined_(true) {}

  void mul(const vector<TypeA, size_A>& a, const vector<TypeB, size_B>& b) {
    sums_ = {};
    mac(a, b);
  }

  void mac(const vector<TypeA, size_A>& a, const vector<TypeB, size_B>& b) {
    defined_ = true;
    for (unsigned m = 0; m < M; ++m) {
#pragma GCC unroll 1
      for (unsigned n = 0; n < N; ++n) {
        int32_t dot = 0;
        for (unsigned k = 0; k < K; ++k) dot += int16_t{a.host_lanes[m * K + k]} * int16_t{b.host_lanes[k * N + n]};
        int32_t& sum = sums_.host_lanes[m * N + n];
        sum = static_cast<int32_t>(static_cast<uint32_t>(sum) + static_cast<uint32_t>(dot));
      }
    }
  }

  accum<acc32, size_C> to_accum() const {
    if (!defined_) host::refuse("an mmul was read before its first operation");
    return sums_;
  }

  template <class T>
  auto to_vector(int shift = 0) const {
    return to_accum().template to_vector<T>(shift);
  }

 private:
  accum<acc32, size_C> sums_{};
  bool defined_ = false;
};

}  // namespace aie
