// Each ISA's unit includes this before its target pragma. Whatever is declared here is compiled
// for the baseline, so no symbol that the linker may share between units holds newer instructions.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstring>
#include <memory>
#include <new>
#include <numeric>
#include <type_traits>
#include <utility>
#if defined(__x86_64__)
#include <immintrin.h>
#elif defined(__aarch64__)
#include <arm_neon.h>
#endif

#include "../api.hpp"
#include "../path.hpp"
#include "../spans.hpp"
#include "../threads.hpp"

#define LIGHTDAL_INLINE inline __attribute__((always_inline))
#define LIGHTDAL_UNROLL _Pragma("GCC unroll 24")

namespace lightdal {

// Memory aligned to a cache line, which keeps its size between uses and not its contents.
class Scratch {
 public:
  template <class T>
  T* take(Index count) {
    const std::size_t bytes = count * sizeof(T) + 64;
    if (bytes > size_) {
      memory_.reset(new char[bytes]);
      size_ = bytes;
    }
    return reinterpret_cast<T*>(memory_.get() + (-std::uintptr_t(memory_.get()) & 63));
  }

 private:
  std::unique_ptr<char[]> memory_;
  std::size_t size_ = 0;
};

// Subnormal numbers cost some x86 cores a hundred cycles each, so this thread treats them as zero
// while the object lives.
struct FlushSubnormals {
#if defined(__x86_64__)
  const unsigned saved = _mm_getcsr();
  FlushSubnormals() { _mm_setcsr(saved | 0x8040); }
  ~FlushSubnormals() { _mm_setcsr(saved); }
#else
  FlushSubnormals() {}
#endif
};

// The sentences first to last, longest first. A counting sort, since comparing costs as much as
// tagging a short sentence.
inline std::vector<Index> longest_first(const Index* offsets, Index first, Index last) {
  constexpr Index kLong = 127;
  auto length = [&](Index s) { return offsets[s + 1] - offsets[s]; };
  auto bucket = [&](Index s) { return kLong - std::min(length(s), kLong); };
  Index next[kLong + 2] = {};
  for (Index s = first; s < last; ++s) ++next[bucket(s) + 1];
  std::partial_sum(next, next + kLong + 2, next);
  std::vector<Index> order(last - first);
  for (Index s = first; s < last; ++s) order[next[bucket(s)]++] = s;
  std::sort(order.begin(), order.begin() + next[0],
            [&](Index a, Index b) { return std::pair(length(b), a) < std::pair(length(a), b); });
  return order;
}

}  // namespace lightdal
