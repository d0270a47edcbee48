// The product with AVX2. Its instruction for bytes saturates, so they are held in 16 bits.
#if defined(__x86_64__)
#include "api.hpp"

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx2"))), apply_to = function)
#else
#pragma GCC target("avx2")
#endif

namespace lightdal::int8 {
namespace {

using Floats = float __attribute__((vector_size(32)));
using Ints = std::int32_t __attribute__((vector_size(32)));
using Left = std::int16_t;
using Right = std::int16_t;
constexpr int kOffset = 0, kRows = 4, kVectors = 2;

inline Ints dot(Ints sum, Ints a, Ints b) {
  return sum + Ints(_mm256_madd_epi16(__m256i(a), __m256i(b)));
}

#include "product.hpp"

}  // namespace

const Kernels kAvx2{"avx2", pack, multiply};

}  // namespace lightdal::int8

#if defined(__clang__)
#pragma clang attribute pop
#endif
#endif
