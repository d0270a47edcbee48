// The kernels on 256-bit vectors.
#if defined(__x86_64__)
#include "kernels/prelude.hpp"

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2,fma,f16c"))), apply_to = function)
#else
#pragma GCC target("avx2,fma,f16c")
#endif

namespace lightdal {
namespace {

constexpr int kBytes = 32, kRegisters = 16;
using Floats = float __attribute__((vector_size(kBytes)));
using Doubles = double __attribute__((vector_size(kBytes)));

LIGHTDAL_INLINE Floats fma(Floats a, Floats b, Floats c) { return _mm256_fmadd_ps(a, b, c); }
LIGHTDAL_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return _mm256_fmadd_pd(a, b, c); }
LIGHTDAL_INLINE Floats max(Floats a, Floats b) { return _mm256_max_ps(a, b); }
LIGHTDAL_INLINE Doubles max(Doubles a, Doubles b) { return _mm256_max_pd(a, b); }

LIGHTDAL_INLINE __m256i first_words(int words) {
  return _mm256_cmpgt_epi32(_mm256_set1_epi32(words), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}
LIGHTDAL_INLINE Floats load_words(const void* from, int words) {
  return _mm256_maskload_ps(static_cast<const float*>(from), first_words(words));
}
LIGHTDAL_INLINE void store_words(void* to, Floats v, int words) {
  _mm256_maskstore_ps(static_cast<float*>(to), first_words(words), v);
}
LIGHTDAL_INLINE Floats load_halves(const void* from) {
  return _mm256_cvtph_ps(_mm_loadu_si128(static_cast<const __m128i_u*>(from)));
}

#include "kernels/all.hpp"

}  // namespace

const Kernels kAvx2{"avx2", infer<float>, infer<double>, emit,
                    refit,  retag,        convolve,      convolve_back};

}  // namespace lightdal

#if defined(__clang__)
#pragma clang attribute pop
#endif
#endif
