// The product with AVX-512 VNNI, which multiplies unsigned by signed bytes.
#if defined(__x86_64__)
#include "api.hpp"

#if defined(__clang__)
#pragma clang attribute push(__attribute__((target("avx512f,avx512bw,avx512vnni"))), \
                             apply_to = function)
#else
#pragma GCC target("avx512f,avx512bw,avx512vnni")
#endif

namespace lightdal::int8 {
namespace {

using Floats = float __attribute__((vector_size(64)));
using Ints = std::int32_t __attribute__((vector_size(64)));
using Left = std::uint8_t;
using Right = std::int8_t;
constexpr int kOffset = 128, kRows = 6, kVectors = 4;

// With the intrinsic, GCC copies each sum to another register and back.
inline Ints dot(Ints sum, Ints a, Ints b) {
  asm("vpdpbusd %2, %1, %0" : "+v"(sum) : "v"(a), "v"(b));
  return sum;
}

#include "product.hpp"

}  // namespace

const Kernels kVnni{"vnni", pack, multiply};

}  // namespace lightdal::int8

#if defined(__clang__)
#pragma clang attribute pop
#endif
#endif
