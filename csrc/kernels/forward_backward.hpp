// Forward-backward as multiply-adds on e = exp(x - max x) and M = exp(transitions - max).
//
// Scaling can lose paths to underflow, and a lost path may win later. Each forward value loses at
// most `leak`, and what that costs Z, relatively, is leak times the backward value of its place.
// The backward pass adds the most that it can itself have lost, so it never underestimates, and
// its values bound the error. A sentence whose bound is not negligible is redone in log space.

// to = base + sum_i from(i) matrix(i, .)
template <class Layout, class T>
LIGHTDAL_INLINE void propagate(const Layout& layout, const Vec<T>* from, const T* matrix,
                               Index stride, Vec<T> base, Vec<T>* to) {
  const Index K = layout.K;
  in_blocks<12>(layout.n, [=](auto size, Index first) {
    Vec<T> sum[size];
    LIGHTDAL_UNROLL for (int j = 0; j < size.value; ++j) sum[j] = base;
    for (Index i = 0; i < K; ++i) {
      const Vec<T> weight = Layout::tag(from, i);
      LIGHTDAL_UNROLL for (int j = 0; j < size.value; ++j) {
        sum[j] = fma(weight, Layout::shared(matrix + i * stride, first + j), sum[j]);
      }
    }
    LIGHTDAL_UNROLL for (int j = 0; j < size.value; ++j) to[first + j] = sum[j];
  });
}

// counts(i, j) = M(i, j) sum_t alpha_{t-1}(i) u_t(j), in runs short enough for float32 to sum.
template <class T, class Layout>
void count_transitions(const Layout& layout, const Tables<T>& tables, const Vec<T>* alpha,
                       const Vec<T>* u, Vec<T>* counts) {
  constexpr Index kRun = 256;
  const Index K = layout.K, n = layout.n;
  for (Index i = 0; i < K * n; ++i) counts[i] = Vec<T>{};
  for (Index begin = 1; begin < layout.steps; begin += kRun) {
    const Index end = std::min(begin + kRun, layout.steps);
    in_blocks<12>(n, [=, &tables](auto size, Index first) {
      for (Index i = 0; i < K; ++i) {
        Vec<T> sum[size] = {};
        for (Index t = begin; t < end; ++t) {
          const Vec<T> weight = Layout::tag(alpha + (t - 1) * n, i);
          LIGHTDAL_UNROLL for (int j = 0; j < size.value; ++j) {
            sum[j] = fma(weight, u[t * n + first + j], sum[j]);
          }
        }
        const T* row = tables.factors + i * tables.stride;
        LIGHTDAL_UNROLL for (int j = 0; j < size.value; ++j) {
          counts[i * n + first + j] += sum[j] * Layout::shared(row, first + j);
        }
      }
    });
  }
}

// The room that forward_backward works in, in vectors.
template <class V>
struct Trellis {
  V* x;          // (steps, n): emissions, then e, then u
  V* alpha;      // (steps, n)
  V* marginals;  // (steps, n); may be alpha unless counts or spans are wanted
  V* scale;      // (steps,)
  V* spare;      // (2, n)
  V* counts;     // (K, n), if wanted
};

// For the layout's sentence s, from P(y_{t-1} = a, y_t = b) = alpha_{t-1}(a) M(a, b) u_t(b).
template <class T, class Layout>
void weigh_spans(const Layout& layout, const Tables<T>& tables, const Outputs<T>& out,
                 const Trellis<Vec<T>>& trellis, int s) {
  const Index K = layout.K, n = layout.n, *y = out.tags + layout.first[s];
  auto gap = [&](Index t) {
    return Gap::of(K, out.joins, y[t - 1], y[t], [&](Index a, Index b) {
      return double(*Layout::at(trellis.alpha + (t - 1) * n, a, s)) *
             tables.factors[a * tables.stride + b] * *Layout::at(trellis.x + t * n, b, s);
    });
  };
  span_probabilities(K, out.joins, y, layout.length[s], *Layout::at(trellis.marginals, y[0], s),
                     gap, out.spans + layout.first[s]);
}

template <class T, class Layout>
void forward_backward(const Layout& layout, const Tables<T>& tables, const Batch<T>& batch,
                      const Outputs<T>& out, const Trellis<Vec<T>>& trellis) {
  using V = Vec<T>;
  using Int = typename Simd<T>::Int;
  using Sums = typename Simd<T>::Sums;
  const Index K = layout.K, n = layout.n, stride = tables.stride;
  const T *start = tables.factors + K * stride, *end = start + stride;
  const T leak = 2 * K * Tables<T>::kUnderflow;
  const V zero{}, one = splat(T(1));
  Sums lowered{}, halvings{}, entropy{};

  // alpha_t = scale_t e_t (alpha_{t-1} M), where scale_t brings the maximum into [1, 2).
  for (Index t = 0; t < layout.steps; ++t) {
    V *e = trellis.x + t * n, *alpha = trellis.alpha + t * n, highest = e[0], top = zero;
    for (Index j = 1; j < n; ++j) highest = max(highest, e[j]);
    highest = Layout::top(highest);
    lowered += __builtin_convertvector(highest, Sums);
    for (Index j = 0; j < n; ++j) e[j] = exp(e[j] - highest);
    if (!out.scores) layout.prefetch(batch.emissions, K * sizeof(T), layout.following, t);

    if (t)
      propagate(layout, alpha - n, tables.factors, stride, zero, alpha);
    else
      for (Index j = 0; j < n; ++j) alpha[j] = Layout::shared(start, j);
    for (Index j = 0; j < n; ++j) top = max(top, alpha[j] *= e[j]);
    top = Layout::top(top);
    const V scale = trellis.scale[t] = inverse_power(top);
    for (Index j = 0; j < n; ++j) alpha[j] *= scale;
    if (out.marginals) layout.prefetch(out.marginals, K * sizeof(T), layout.first, t);
    halvings += __builtin_convertvector(layout.last >= Int(t) ? exponent(top) : zero, Sums);
  }

  // beta_{t-1} = M u_t, where u_t = scale_t e_t beta_t and beta_t is scaled to alpha_t . beta_t
  // = 1.
  V *beta = trellis.spare, *terms = beta + n, z = one, risk = zero;
  for (Index j = 0; j < n; ++j) beta[j] = zero;
  for (Index t = layout.steps - 1; t >= 0; --t) {
    V *u = trellis.x + t * n, *alpha = trellis.alpha + t * n, *p = trellis.marginals + t * n;
    if (t + 1 >= layout.length[layout.count - 1])
      for (Index j = 0; j < n; ++j)
        beta[j] = layout.last == Int(t) ? Layout::shared(end, j) : beta[j];
    V top = zero;
    for (Index j = 0; j < n; ++j) p[j] = alpha[j] * beta[j], top = max(top, beta[j]);
    const V total = layout.sum(p), inverse = layout.last >= Int(t) ? one / total : zero;
    const V scale = inverse * trellis.scale[t], reach = Layout::top(top) * scale;
    z = layout.last == Int(t) ? total : z;
    risk += reach + inverse;
    for (Index j = 0; j < n; ++j) p[j] *= inverse, u[j] *= beta[j] * scale;
    if (t) propagate(layout, u, tables.reverse, stride, reach * leak, beta);
    if (out.entropy) {
      for (Index j = 0; j < n; ++j) terms[j] = p[j] * log(p[j]);
      entropy -= __builtin_convertvector(layout.sum(terms), Sums);
    }
  }

  if (out.marginals) layout.write(trellis.marginals, out.marginals, layout.first, layout.length);
  if (out.counts) {
    count_transitions(layout, tables, trellis.alpha, trellis.x, trellis.counts);
    Index begin[kWidth<T>] = {}, size[kWidth<T>] = {};
    for (int s = 0; s < layout.count; ++s) begin[s] = layout.sentence[s] * K, size[s] = K;
    layout.write(trellis.counts, out.counts, begin, size);
  }

  const V log_z = log(z);
  for (int s = 0; s < layout.count; ++s) {
    const Index sentence = layout.sentence[s], length = layout.length[s];
    const double total = lowered[s] + double(tables.top_transition) * (length - 1) +
                         tables.top_start + tables.top_end + halvings[s] * kLn2 + log_z[s];
    // Beyond 1e10, a double no longer resolves the difference between log Z and a path's score.
    if (!(risk[s] * leak * K < std::numeric_limits<T>::epsilon() && std::abs(total) < 1e10)) {
      infer_in_log_space(tables.chain, batch, out, sentence);
      continue;
    }
    out.log_partition[sentence] = total;
    if (out.entropy) out.entropy[sentence] = T(std::max(entropy[s], 0.0));
    if (out.confidence)
      out.confidence[sentence] = std::exp(T(std::min(out.scores[sentence] - total, 0.0) / length));
    if (out.spans) weigh_spans(layout, tables, out, trellis, s);
  }
}
