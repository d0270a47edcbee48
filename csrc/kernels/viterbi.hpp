// delta_t(j) = x_t(j) + max_i(delta_{t-1}(i) + transitions(i, j)), with ties to the lowest i.
//
// x (steps, n) holds the emissions; back (steps, n) and delta (2, n) are room to work in.
template <class T, class Layout>
void viterbi(const Layout& layout, const Tables<T>& tables, const Batch<T>& batch,
             const Outputs<T>& out, const Vec<T>* x, Vec<T>* back, Vec<T>* delta) {
  using V = Vec<T>;
  using Int = typename Simd<T>::Int;
  using Ints = typename Simd<T>::Ints;
  const Index K = layout.K, n = layout.n, stride = tables.stride;
  const T *transitions = tables.scores, *start = transitions + K * stride;
  V *now = delta, *before = delta + n;
  Index final_tag[kWidth<T>] = {};
  int unfinished = layout.count;

  for (Index j = 0; j < n; ++j) now[j] = Layout::shared(start, j);
  for (Index t = 0;;) {
    // Keeping the maximum at zero keeps the precision, however long the sentence is. It comes off
    // x first, so that a huge score which all tags share cannot swallow the path so far.
    V top = splat(-kInfinity<T>);
    for (Index j = 0; j < n; ++j) top = max(top, now[j] + x[t * n + j]);
    top = Layout::top(top);
    for (Index j = 0; j < n; ++j) now[j] += x[t * n + j] - top;

    layout.prefetch(batch.emissions, K * sizeof(T), layout.following, t);
    layout.prefetch(out.tags, sizeof(Index), layout.first, t);

    if (layout.length[unfinished - 1] == t + 1) {
      V best = splat(-kInfinity<T>);
      Ints tag{};
      for (Index k = 0; k < K; ++k) {
        const V score = Layout::tag(now, k) + tables.chain.end[k];
        tag = score > best ? Ints{} + Int(k) : tag;
        best = max(score, best);
      }
      for (; unfinished && layout.length[unfinished - 1] == t + 1; --unfinished)
        final_tag[unfinished - 1] = tag[unfinished - 1];
    }
    if (++t == layout.steps) break;

    std::swap(now, before);
    in_blocks<kRegisters * 5 / 16>(n, [=](auto size, Index first) {
      V best[size];
      Ints from[size], tag{};
      LIGHTDAL_UNROLL for (int j = 0; j < size.value; ++j) {
        best[j] = Layout::tag(before, 0) + Layout::shared(transitions, first + j);
        from[j] = tag;
      }
      for (Index i = 1; i < K; ++i) {
        const V previous = Layout::tag(before, i);
        tag += 1;
        LIGHTDAL_UNROLL for (int j = 0; j < size.value; ++j) {
          const V score = previous + Layout::shared(transitions + i * stride, first + j);
          from[j] = score > best[j] ? tag : from[j];
          best[j] = max(score, best[j]);
        }
      }
      LIGHTDAL_UNROLL for (int j = 0; j < size.value; ++j) {
        now[first + j] = best[j];
        back[t * n + first + j] = V(from[j]);
      }
    });
  }

  // Following the pointers also adds up the path's score, in double.
  for (int s = 0; s < layout.count; ++s) {
    Index *y = out.tags + layout.first[s], tag = final_tag[s];
    const T *rows = batch.emissions + layout.first[s] * K, *moves = tables.chain.transitions;
    double score = tables.chain.end[tag];
    for (Index t = layout.length[s] - 1; t > 0; --t) {
      Int from;
      std::memcpy(&from, Layout::at(back + t * n, tag, s), sizeof from);
      score += double(rows[t * K + tag]) + moves[from * K + tag];
      y[t] = std::exchange(tag, from);
    }
    y[0] = tag;
    out.scores[layout.sentence[s]] = score + rows[tag] + start[tag];
  }
}
