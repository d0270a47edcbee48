// The kernels on 128-bit vectors: SSE2, NEON, or whatever the compiler makes of them elsewhere.
#include "kernels/prelude.hpp"

namespace lightdal {
namespace {

constexpr int kBytes = 16, kRegisters = 16;
using Floats = float __attribute__((vector_size(kBytes)));
using Doubles = double __attribute__((vector_size(kBytes)));

// a b + c, in one rounding where the CPU can.
#if defined(__aarch64__)
LIGHTDAL_INLINE Floats fma(Floats a, Floats b, Floats c) { return vfmaq_f32(c, a, b); }
LIGHTDAL_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return vfmaq_f64(c, a, b); }
#else
LIGHTDAL_INLINE Floats fma(Floats a, Floats b, Floats c) { return a * b + c; }
LIGHTDAL_INLINE Doubles fma(Doubles a, Doubles b, Doubles c) { return a * b + c; }
#endif

#if defined(__x86_64__)
LIGHTDAL_INLINE Floats max(Floats a, Floats b) { return _mm_max_ps(a, b); }
LIGHTDAL_INLINE Doubles max(Doubles a, Doubles b) { return _mm_max_pd(a, b); }
#else
LIGHTDAL_INLINE Floats max(Floats a, Floats b) { return a > b ? a : b; }
LIGHTDAL_INLINE Doubles max(Doubles a, Doubles b) { return a > b ? a : b; }
#endif

// The first 32-bit words of a vector, touching no memory beyond them. The rest loads as zero.
LIGHTDAL_INLINE Floats load_words(const void* from, int words) {
  float word[4] = {};
  LIGHTDAL_UNROLL for (int i = 0; i < 4; ++i) {
    if (i < words) std::memcpy(word + i, static_cast<const char*>(from) + 4 * i, 4);
  }
  return Floats{word[0], word[1], word[2], word[3]};
}
LIGHTDAL_INLINE void store_words(void* to, Floats v, int words) {
  LIGHTDAL_UNROLL for (int i = 0; i < 4; ++i) {
    const float word = v[i];
    if (i < words) std::memcpy(static_cast<char*>(to) + 4 * i, &word, 4);
  }
}

// float16 to float32: move the fields into place, then correct the exponent's bias.
LIGHTDAL_INLINE Floats load_halves(const void* from) {
  using Words = std::int32_t __attribute__((vector_size(kBytes)));
  std::uint16_t h[4];
  std::memcpy(h, from, sizeof h);
  const Words half{h[0], h[1], h[2], h[3]}, size = half & 0x7fff;
  const Floats normal = Floats((size << 13) + (size >= 0x7c00 ? 224 << 23 : 112 << 23));
  const Floats value = size < 0x400 ? __builtin_convertvector(size, Floats) * 0x1p-24f : normal;
  return half == size ? value : -value;
}

#include "kernels/all.hpp"

}  // namespace

const Kernels kBaseline{"baseline", infer<float>, infer<double>, emit,
                        refit,      retag,        convolve,      convolve_back};

}  // namespace lightdal
