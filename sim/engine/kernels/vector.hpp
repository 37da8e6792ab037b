#pragma once

#include <hwy/highway.h>

#include <cstring>

#include "goldvec/sim/engine/kernels/kernels.hpp"

/// The vector types of the instruction set being compiled, and the dot products that Highway lacks.
namespace goldvec::engine::GOLDVEC_PATH {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_HAVE_SCALABLE
#error "The kernels need vectors of a fixed size"
#endif

constexpr hn::ScalableTag<int32_t> kWords;
using Words = hn::Vec<decltype(kWords)>;
constexpr ptrdiff_t kLanes = static_cast<ptrdiff_t>(hn::MaxLanes(kWords));

#if HWY_ARCH_ARM_A64 || (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3)
constexpr int kTileRows = 8;  // 32 registers
#else
constexpr int kTileRows = 4;
#endif

#if defined(__AVX512VNNI__) || defined(__AVXVNNI__) || defined(__ARM_FEATURE_DOTPROD)
#define GOLDVEC_BYTE_DOT 1
#endif
constexpr bool kUnsignedImage = HWY_ARCH_X86 != 0;

/// Adds to each lane of `sum` the products of that lane's `kTerms` bytes or 16-bit values, modulo 2^32.
template <int kTerms>
HWY_INLINE Words dot(Words sum, Words image, Words weights) {
#if defined(__AVX512VNNI__)
  // GCC 12 wraps the intrinsics in register copies that halve their speed.
  if constexpr (kTerms == 4) asm("vpdpbusd %2, %1, %0" : "+v"(sum.raw) : "v"(image.raw), "v"(weights.raw));
  if constexpr (kTerms == 2) asm("vpdpwssd %2, %1, %0" : "+v"(sum.raw) : "v"(image.raw), "v"(weights.raw));
#elif defined(__AVXVNNI__)
  if constexpr (kTerms == 4) asm("%{vex%} vpdpbusd %2, %1, %0" : "+x"(sum.raw) : "x"(image.raw), "x"(weights.raw));
  if constexpr (kTerms == 2) asm("%{vex%} vpdpwssd %2, %1, %0" : "+x"(sum.raw) : "x"(image.raw), "x"(weights.raw));
#elif HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
  asm("vpaddd %1, %0, %0" : "+v"(sum.raw) : "v"(_mm512_madd_epi16(image.raw, weights.raw)));
#elif HWY_ARCH_X86 && HWY_TARGET == HWY_AVX2
  asm("vpaddd %1, %0, %0" : "+x"(sum.raw) : "x"(_mm256_madd_epi16(image.raw, weights.raw)));
#else
  if constexpr (kTerms == 4) {
#ifdef __ARM_FEATURE_DOTPROD
    sum = Words(vdotq_s32(sum.raw, vreinterpretq_s8_s32(image.raw), vreinterpretq_s8_s32(weights.raw)));
#endif
  } else {
#if HWY_ARCH_ARM_A64 && HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128
    const int16x8_t a = vreinterpretq_s16_s32(image.raw);
    const int16x8_t b = vreinterpretq_s16_s32(weights.raw);
    sum = Words(vaddq_s32(sum.raw, vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b))));
#else
    const auto low = [](Words pair) { return hn::ShiftRight<16>(hn::ShiftLeft<16>(pair)); };
    sum = hn::Add(sum, hn::Add(hn::Mul(low(image), low(weights)),
                               hn::Mul(hn::ShiftRight<16>(image), hn::ShiftRight<16>(weights))));
#endif
  }
#endif
  return sum;
}

HWY_INLINE Words load(const int32_t* from) { return hn::LoadU(kWords, from); }
HWY_INLINE void store(Words value, int32_t* to) { hn::StoreU(value, kWords, to); }

}  // namespace goldvec::engine::GOLDVEC_PATH
