// The kernels without Python, for a CPU that only a cross-compiler and an emulator reach.
// Inference is checked against enumeration of all paths, and the refit by its gradient.
#include <algorithm>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

#include "../../csrc/api.hpp"

using namespace lightdal;

namespace {

std::mt19937 generator(0);

template <class T>
std::vector<T> draw(Index count, double scale = 1) {
  std::vector<T> values(count);
  for (T& value : values) value = T(std::normal_distribution<>(0, scale)(generator));
  return values;
}

void expect(double found, double wanted, double tolerance, const char* what) {
  if (std::abs(found - wanted) <= tolerance * (1 + std::abs(wanted))) return;
  std::printf("%s: found %.9g, wanted %.9g\n", what, found, wanted);
  std::exit(1);
}

struct Truth {
  double log_partition, best;
  std::vector<Index> tags;
  std::vector<double> marginals;
};

template <class T>
Truth enumerate(const Chain<T>& chain, const T* x, Index n) {
  const Index K = chain.K, paths = std::llround(std::pow(K, n));
  Truth truth{0, -INFINITY, {}, std::vector<double>(n * K)};
  long double sum = 0;  // Wide enough for scores in the hundreds.
  std::vector<long double> mass(n * K);
  std::vector<Index> path(n);
  for (Index code = 0; code < paths; ++code) {
    for (Index t = 0, rest = code; t < n; ++t, rest /= K) path[t] = rest % K;
    double score = double(chain.start[path[0]]) + chain.end[path[n - 1]];
    for (Index t = 0; t < n; ++t)
      score += double(x[t * K + path[t]]) + (t ? chain.transitions[path[t - 1] * K + path[t]] : 0);
    if (score > truth.best) truth.best = score, truth.tags = path;
    const long double weight = std::exp((long double)score);
    sum += weight;
    for (Index t = 0; t < n; ++t) mass[t * K + path[t]] += weight;
  }
  truth.log_partition = std::log(sum);
  for (Index i = 0; i < n * K; ++i) truth.marginals[i] = mass[i] / sum;
  return truth;
}

template <class T>
void check_inference(const Kernels& kernels, Index K, Index longest, Index N, double scale) {
  std::vector<Index> offsets{0};
  for (Index s = 0; s < N; ++s) offsets.push_back(offsets.back() + longest - s % longest);
  const Index tokens = offsets.back();
  const std::vector<T> x = draw<T>(tokens * K, scale), edges = draw<T>(2 * K, scale);
  std::vector<T> transitions = draw<T>(K * K, scale), marginals(tokens * K), entropy(N);
  if (K > 1) transitions[1] = -kInfinity<T>;
  const Chain<T> chain{K, transitions.data(), &edges[0], &edges[K]};
  std::vector<double> log_partition(N), scores(N);
  std::vector<Index> tags(tokens);
  const Outputs<T> out{log_partition.data(), marginals.data(), entropy.data(), nullptr,
                       scores.data(),        tags.data()};
  kernels.infer(chain, {x.data(), offsets.data(), N}, out, 2);
  for (Index s = 0; s < N; ++s) {
    const Index first = offsets[s], n = offsets[s + 1] - first;
    const Truth truth = enumerate(chain, &x[first * K], n);
    double nats = 0;
    for (Index i = 0; i < n * K; ++i) {
      const double p = truth.marginals[i];
      expect(marginals[first * K + i], p, 1e-4, "marginal");
      if (p > 0) nats -= p * std::log(p);
    }
    for (Index t = 0; t < n; ++t) expect(tags[first + t], truth.tags[t], 0, "tag");
    expect(entropy[s], nats, 1e-3, "entropy");
    expect(log_partition[s], truth.log_partition, 1e-4, "log-partition");
    expect(scores[s], truth.best, 1e-4, "best score");
  }
}

// At the minimum, l2 weights + features' (marginals - gold) = 0.
void check_refit(const Kernels& kernels) {
  constexpr Index K = 3, D = 7, N = 40, n = 4, tokens = N * n;
  const std::vector<float> features = draw<float>(tokens * D), prior(D * K + K * K + 3 * K);
  std::vector<Index> offsets, tags;
  for (Index s = 0; s <= N; ++s) offsets.push_back(s * n);
  for (Index t = 0; t < tokens; ++t) tags.push_back((features[t * D] > 0) + generator() % 2);
  const Features matrix{reinterpret_cast<const char*>(features.data()), tokens, D, 4 * D, 4, false};
  std::vector<float> theta(prior), x(tokens * K);
  kernels.refit({matrix, offsets.data(), N, {K, tags.data()}, prior.data(), 1, 0, 300}, &theta[0], 1);
  const float *bias = &theta[D * K], *transitions = bias + K, *start = transitions + K * K;
  kernels.emit(matrix, theta.data(), bias, K, x.data(), 1);
  std::vector<double> gradient(theta.begin(), theta.begin() + D * K);
  for (Index s = 0; s < N; ++s) {
    const Truth truth = enumerate<float>({K, transitions, start, start + K}, &x[s * n * K], n);
    for (Index i = 0; i < n * K; ++i) {
      const Index t = s * n + i / K, k = i % K;
      for (Index d = 0; d < D; ++d)
        gradient[d * K + k] += features[t * D + d] * (truth.marginals[i] - (tags[t] == k));
    }
  }
  for (const double slope : gradient) expect(slope, 0, 2e-2, "gradient after the refit");
}

// Remembered emissions give the tags that fresh ones do.
void check_retag(const Kernels& kernels) {
  constexpr Index K = 9, D = 21, N = 50, n = 5, tokens = N * n;
  const std::vector<float> features = draw<float>(tokens * D), scores = draw<float>(K * K + 2 * K);
  const Chain<float> chain{K, &scores[0], &scores[K * K], &scores[K * K + K]};
  Retagged text{{reinterpret_cast<const char*>(features.data()), tokens, D, 4 * D, 4, false}, {}};
  for (Index s = 0; s <= N; ++s) text.offsets.push_back(s * n);
  std::vector<float> theta = draw<float>(D * K + K), x(tokens * K);
  std::vector<Index> found(tokens), wanted(tokens);
  std::vector<double> totals(N);
  for (int step = 0; step < 40; ++step) {
    const std::vector<float> change = draw<float>(theta.size(), 0.02);
    for (std::size_t i = 0; i < theta.size(); ++i) theta[i] += change[i];
    kernels.retag(text, chain, theta.data(), &theta[D * K], found.data(), 2);
    kernels.emit(text.features, theta.data(), &theta[D * K], K, x.data(), 1);
    Outputs<float> out;
    out.scores = totals.data(), out.tags = wanted.data();
    kernels.infer(chain, {x.data(), text.offsets.data(), N}, out, 1);
    for (Index t = 0; t < tokens; ++t) expect(found[t], wanted[t], 0, "remembered tag");
  }
}

// A filter's largest response is linear in its weights, so it is their product with its gradient.
void check_convolve(const Kernels& kernels) {
  constexpr Index F = 37, C = 5, size = 3 * C, starts[] = {0, 11};
  const std::vector<float> rows = draw<float>(13 * C), weights = draw<float>(F * size), ones(F, 1);
  std::vector<float> largest(F), gradient(F * size);
  std::vector<Index> where(F);
  const Windows windows{rows.data(), C, size, starts, 1};
  kernels.convolve(windows, weights.data(), F, largest.data(), where.data());
  kernels.convolve_back(windows, where.data(), ones.data(), F, gradient.data());
  for (Index f = 0; f < F; ++f) {
    double product = 0;
    for (Index d = f * size; d < (f + 1) * size; ++d) product += weights[d] * gradient[d];
    expect(largest[f], product, 1e-4, "largest response");
  }
}

}  // namespace

int main() {
  for (const Kernels* kernels : supported_kernels()) {
    for (const auto& [K, longest] : {std::pair{1, 6}, {2, 7}, {5, 4}, {9, 3}, {17, 2}, {70, 1}})
      for (const Index sentences : {1, 40})
        for (const double scale : {1, 60}) {
          check_inference<float>(*kernels, K, longest, sentences, scale);
          check_inference<double>(*kernels, K, longest, sentences, scale);
        }
    check_refit(*kernels);
    check_retag(*kernels);
    check_convolve(*kernels);
    std::printf("%s: correct\n", kernels->name);
  }
}
