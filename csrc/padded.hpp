// A training step on a padded batch: pack, run the kernel, score the gold path, unpack.
#pragma once

#include <cstring>
#include <memory>
#include <type_traits>

#include "checks.hpp"
#include "path.hpp"

namespace lightdal {

// A (sentences, positions) or (sentences, positions, K) array with strides in bytes, or null.
template <class T>
struct Strided {
  const char* data = nullptr;
  Index strides[3] = {};

  T operator()(Index s, Index t, Index k = 0) const {
    std::conditional_t<std::is_same_v<T, bool>, char, T> value;  // NumPy's true is any nonzero.
    std::memcpy(&value, data + s * strides[0] + t * strides[1] + k * strides[2], sizeof value);
    return value;
  }
};

template <class T>
struct Padded {
  Index sentences, positions;
  Strided<T> emissions;
  Strided<Index> tags;
  Strided<bool> mask;
};

// losses (sentences,) = log Z - the score of the tags, or log Z alone without tags. Unless null,
// each loss's gradient goes to d_emissions (sentences, positions, K) and to d_chain (sentences,
// K + 2, K), whose rows are transitions, start and end. Masked positions are never read.
template <class T>
void padded_loss(const Kernels& kernels, const Chain<T>& chain, const Padded<T>& padded, T* losses,
                 T* d_emissions, T* d_chain, int threads) {
  const Index K = chain.K, N = padded.sentences;
  std::vector<Index> offsets{0}, places, tags;
  for (Index s = 0; s < N; ++s) {
    for (Index t = 0; t < padded.positions; ++t) {
      if (padded.mask.data && !padded.mask(s, t)) continue;
      places.push_back(t);
      if (padded.tags.data) check_tag(tags.emplace_back(padded.tags(s, t)), 0, K, s, t);
    }
    offsets.push_back(places.size());
  }
  check_offsets(offsets, places.size());

  const Index size = offsets[N] * K;
  const std::unique_ptr<T[]> x(new T[d_emissions ? 2 * size + N * K * K : size]);
  for (Index s = 0; s < N; ++s)
    for (Index i = offsets[s]; i < offsets[s + 1]; ++i)
      for (Index k = 0; k < K; ++k) x[i * K + k] = padded.emissions(s, places[i], k);
  std::vector<double> log_z(N);
  Outputs<T> out;
  out.log_partition = log_z.data();
  if (d_emissions) out.marginals = x.get() + size, out.counts = out.marginals + size;
  kernels.infer(chain, {x.get(), offsets.data(), N}, out, threads);
  round_totals(log_z.data(), N, losses);

  if (d_emissions) {
    std::fill_n(d_emissions, N * padded.positions * K, T(0));
    std::fill_n(d_chain, N * (K + 2) * K, T(0));
  }
  for (Index s = 0; s < N; ++s) {
    const Index first = offsets[s], length = offsets[s + 1] - first;

    if (length == 0) continue;
    if (padded.tags.data) {
      const double gold = path_score(chain, &x[first * K], &tags[first], length);
      if (gold == -kInfinity<double>)
        throw InputError("the tags of " + sentence_name(s) +
                         " take a forbidden path, such as an entity that opens with I-");
      losses[s] = T(std::max(log_z[s] - gold, 0.0));
    }
    if (!d_emissions) continue;
    T *delta = out.marginals + first * K, *counts = out.counts + s * K * K;
    if (padded.tags.data) subtract_path(K, &tags[first], length, delta, counts);
    for (Index t = 0; t < length; ++t)
      std::copy_n(delta + t * K, K, d_emissions + (s * padded.positions + places[first + t]) * K);
    T* row = std::copy_n(counts, K * K, d_chain + s * (K + 2) * K);
    std::copy_n(delta + (length - 1) * K, K, std::copy_n(delta, K, row));
  }
}

}  // namespace lightdal
