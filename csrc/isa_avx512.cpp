// The kernels on 512-bit vectors.
#if defined(__x86_64__)
#include "kernels/prelude.hpp"

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512f,avx512dq,fma"))), apply_to = function)
#else
#pragma GCC target("avx512f,avx512dq,fma")
#endif

namespace lightdal {
namespace {

constexpr int kBytes = 64, kRegisters = 32;
using Floats = float __attribute__((vector_size(kBytes)));
using Doubles = double __attribute__((vector_size(kBytes)));

LIGHTDAL_INLINE Floats fma(Floats a, Floats b, Floats c) { return _mm512_fmadd_ps(a, b, c); }
LIGHTDAL_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm512_fmadd_pd(a, b, c); }
LIGHTDAL_INLINE Floats max(Floats a, Floats b) { return _mm512_maskz_max_ps(0xffff, a, b); }
LIGHTDAL_INLINE Doubles max(Doubles a, Doubles b) { return _mm512_maskz_max_pd(0xff, a, b); }

LIGHTDAL_INLINE Floats load_words(const void* from, int words) {
  return _mm512_maskz_loadu_ps(__mmask16((1u << words) - 1), from);
}
LIGHTDAL_INLINE void store_words(void* to, Floats v, int words) {
  _mm512_mask_storeu_ps(to, __mmask16((1u << words) - 1), v);
}
LIGHTDAL_INLINE Floats load_halves(const void* from) {
  return _mm512_maskz_cvtph_ps(0xffff, _mm256_loadu_si256(static_cast<const __m256i_u*>(from)));
}

#include "kernels/all.hpp"

}  // namespace

const Kernels kAvx512{"avx512", infer<float>, infer<double>, emit,
                      refit,    retag,        convolve,      convolve_back};

}  // namespace lightdal

#if defined(__clang__)
#pragma clang attribute pop
#endif
#endif
