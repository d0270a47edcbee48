// The safety net under the scaled kernels: one sentence, in log space and in double.
#include <algorithm>
#include <cmath>

#include "api.hpp"
#include "spans.hpp"

namespace lightdal {
namespace {

// Sentences come here because their scores are far apart, so most terms need no exp at all.
double exp_or_zero(double x) { return x == 0 ? 1 : x > -45 ? std::exp(x) : 0; }

double largest(const double* v, Index K) { return *std::max_element(v, v + K); }

double log_sum_exp(const double* v, Index K) {
  const double top = largest(v, K);
  if (std::isinf(top)) return top;
  double sum = 0;
  for (Index k = 0; k < K; ++k) sum += exp_or_zero(v[k] - top);
  return sum == 1 ? top : top + std::log(sum);
}

// Moves the maximum to zero, so that a huge score cannot swallow the small ones added next.
double lower(double* v, Index K) {
  const double top = largest(v, K);
  for (Index k = 0; k < K; ++k) v[k] -= top;
  return top;
}

void log_softmax(double* v, Index K) {
  lower(v, K);
  const double total = log_sum_exp(v, K);
  for (Index k = 0; k < K; ++k) v[k] -= total;
}

// alpha_t(j) = x_t(j) + log sum_i exp(alpha_{t-1}(i) + transitions(i, j)). Returns log Z.
template <class T>
double forward(const Chain<T>& chain, const T* x, Index length, double* alpha) {
  const Index K = chain.K;
  std::vector<double> terms(K);
  double total = 0;
  for (Index t = 0; t < length; ++t) {
    double* now = alpha + t * K;
    double top = -kInfinity<double>;
    for (Index j = 0; j < K; ++j) {
      for (Index i = 0; t && i < K; ++i) terms[i] = now[i - K] + chain.transitions[i * K + j];
      now[j] = t ? log_sum_exp(terms.data(), K) : chain.start[j];
      top = std::max(top, now[j] + x[t * K + j]);
    }
    if (std::isinf(top)) return top;
    for (Index j = 0; j < K; ++j) now[j] += x[t * K + j] - top;
    total += top + lower(now, K);
    if (std::isinf(total)) return total;
  }
  for (Index k = 0; k < K; ++k) terms[k] = alpha[(length - 1) * K + k] + chain.end[k];
  return total + log_sum_exp(terms.data(), K);
}

}  // namespace

// Read backwards, the tags are a Markov chain with P(i | j) = softmax_i(alpha_{t-1}(i) +
// transitions(i, j)). Summing over it gives the marginals and maximising gives the best path's
// probability, and neither subtracts one huge total from another.
template <class T>
void infer_in_log_space(const Chain<T>& chain, const Batch<T>& batch, const Outputs<T>& out,
                        Index s) {
  const Index K = chain.K, first = batch.offsets[s], length = batch.offsets[s + 1] - first;
  std::vector<double> alpha(length * K), terms(K), counts(out.counts ? K * K : 0);
  std::vector<double> pairs(out.spans ? K * K : 0);
  std::vector<Gap> gaps(out.spans ? length : 0);
  const Index* y = out.spans ? out.tags + first : nullptr;
  out.log_partition[s] = forward(chain, batch.emissions + first * K, length, alpha.data());
  if (!std::isfinite(out.log_partition[s])) return;

  std::vector<double> p(K), p_before(K), best(K), best_before(K);
  for (Index k = 0; k < K; ++k) best[k] = alpha[(length - 1) * K + k] + chain.end[k];
  log_softmax(best.data(), K);
  std::transform(best.begin(), best.end(), p.begin(), exp_or_zero);
  double entropy = 0;
  for (Index t = length - 1;; --t, p.swap(p_before), best.swap(best_before)) {
    for (Index j = 0; j < K; ++j) {
      if (out.marginals) out.marginals[(first + t) * K + j] = T(std::min(p[j], 1.0));
      if (out.entropy && p[j] > 0 && p[j] < 1) entropy -= p[j] * std::log(p[j]);
    }
    if (t == 0) break;
    std::fill(p_before.begin(), p_before.end(), 0.0);
    std::fill(pairs.begin(), pairs.end(), 0.0);
    std::fill(best_before.begin(), best_before.end(), -kInfinity<double>);
    for (Index j = 0; j < K; ++j) {
      if (out.confidence ? std::isinf(best[j]) : p[j] == 0) continue;
      for (Index i = 0; i < K; ++i)
        terms[i] = alpha[(t - 1) * K + i] + chain.transitions[i * K + j];
      log_softmax(terms.data(), K);
      for (Index i = 0; i < K; ++i) {
        const double pair = p[j] * exp_or_zero(terms[i]);
        p_before[i] += pair;
        best_before[i] = std::max(best_before[i], best[j] + terms[i]);
        if (out.counts) counts[i * K + j] += pair;
        if (out.spans) pairs[i * K + j] = pair;
      }
    }
    auto pair = [&](Index i, Index j) { return pairs[i * K + j]; };
    if (out.spans) gaps[t] = Gap::of(K, out.joins, y[t - 1], y[t], pair);
  }
  auto gap = [&](Index t) { return gaps[t]; };
  if (out.spans) span_probabilities(K, out.joins, y, length, p[y[0]], gap, out.spans + first);
  if (out.entropy) out.entropy[s] = T(entropy);
  if (out.confidence) out.confidence[s] = T(std::exp(largest(best.data(), K) / length));
  if (out.counts) std::copy(counts.begin(), counts.end(), out.counts + s * K * K);
}

template void infer_in_log_space(const Chain<float>&, const Batch<float>&, const Outputs<float>&,
                                 Index);
template void infer_in_log_space(const Chain<double>&, const Batch<double>&, const Outputs<double>&,
                                 Index);

}  // namespace lightdal
