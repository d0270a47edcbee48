// A transformer's dense layers in 8-bit integers: y = x W' + bias.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <utility>
#include <vector>
#if defined(__x86_64__)
#include <immintrin.h>
#endif

namespace lightdal::int8 {

using Index = std::int64_t;

struct alignas(64) CacheLine {
  char bytes[64];
};

// W (outputs, inputs), rounded and laid out for one instruction set.
struct Weights {
  Index outputs, inputs;
  std::vector<CacheLine> panels;
  std::vector<float> scales, bias;  // For each output, padded to whole panels.
  std::vector<std::int32_t> sums;   // Of each output's rounded weights.
};

struct Kernels {
  const char* name;
  Weights (*pack)(const float* weights, const float* bias, Index outputs, Index inputs);
  void (*multiply)(const Weights&, const float* x, Index rows, float* y);
};

extern const Kernels kAvx2, kVnni;

}  // namespace lightdal::int8
