// The content filters of PAL's Q-network: out(s, f) = max over windows i of x_i . weights(f).
//
// Only the best window of each sentence and filter has a gradient, so the backward pass does a
// sentence's work once, where a dense one would do it for every window.

// sums (kRows, 2 vectors) = windows times a panel of (size, 2 vectors).
template <int kRows>
LIGHTDAL_INLINE void filter_tile(const float* windows, Index step, Index size, const float* panel,
                                 float* out) {
  Floats left[kRows] = {}, right[kRows] = {};
  for (Index d = 0; d < size; ++d, panel += 2 * kFloats) {
    const Floats a = load(panel), b = load(panel + kFloats);
    LIGHTDAL_UNROLL for (int r = 0; r < kRows; ++r) {
      const Floats x = splat(windows[r * step + d]);
      left[r] = fma(x, a, left[r]), right[r] = fma(x, b, right[r]);
    }
  }
  LIGHTDAL_UNROLL for (int r = 0; r < kRows; ++r) {
    store(out + 2 * r * kFloats, left[r]), store(out + (2 * r + 1) * kFloats, right[r]);
  }
}

void convolve(const Windows& x, const float* weights, Index F, float* largest, Index* where) {
  using Ints = Simd<float>::Ints;
  constexpr Index kPanel = 2 * kFloats;
  const Index windows = x.starts[x.sentences];
  Scratch memory;
  float *panel = memory.take<float>((x.size + windows) * kPanel), *sums = panel + x.size * kPanel;
  for (Index first = 0; first < F; first += kPanel) {
    const Index count = std::min(kPanel, F - first);
    for (Index f = 0; f < kPanel; ++f)
      for (Index d = 0; d < x.size; ++d)
        panel[d * kPanel + f] = f < count ? weights[(first + f) * x.size + d] : 0;
    in_blocks<kTagsPerBlock>(windows, [&](auto size, Index i) {
      filter_tile<size>(x.values + i * x.step, x.step, x.size, panel, sums + i * kPanel);
    });
    for (Index s = 0; s < x.sentences; ++s) {
      for (Index lane = 0; lane < count; lane += kFloats) {
        Floats best = splat(-kInfinity<float>);
        Ints place{};
        for (Index i = x.starts[s]; i < x.starts[s + 1]; ++i) {
          const Floats sum = load(sums + i * kPanel + lane);
          place = sum > best ? Ints{} + std::int32_t(i - x.starts[s]) : place;
          best = max(sum, best);
        }
        for (Index f = 0; f < std::min<Index>(kFloats, count - lane); ++f) {
          largest[s * F + first + lane + f] = best[f];
          where[s * F + first + lane + f] = x.starts[s] + place[f];
        }
      }
    }
  }
}

// gradient(f) = sum_s upstream(s, f) x_where(s, f)
void convolve_back(const Windows& x, const Index* where, const float* upstream, Index F,
                   float* gradient) {
  std::fill_n(gradient, F * x.size, 0.0f);
  for (Index f = 0; f < F; ++f) {
    float* __restrict row = gradient + f * x.size;
    for (Index s = 0; s < x.sentences; ++s) {
      const float weight = upstream[s * F + f], *window = x.values + where[s * F + f] * x.step;
      if (weight == 0) continue;
      for (Index d = 0; d < x.size; ++d) row[d] += weight * window[d];
    }
  }
}
