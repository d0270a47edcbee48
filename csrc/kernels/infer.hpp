// From a batch to groups of sentences, each in the layout that suits it.

template <class T, class Layout>
void infer_group(const Layout& layout, const Tables<T>& tables, const Batch<T>& batch,
                 const Outputs<T>& out, Scratch& scratch) {
  using V = Vec<T>;
  // Transposing works in squares, so it runs up to a vector's width past the end.
  const Index n = layout.n, size = layout.steps * n + kWidth<T>;
  const bool pairs = out.counts || out.spans;
  const Index for_pairs = pairs ? size + layout.K * n + kWidth<T> : 0;
  Trellis<V> trellis;
  trellis.x = reinterpret_cast<V*>(
      scratch.take<char>((2 * size + layout.steps + 2 * n + for_pairs) * kBytes));
  trellis.scale = trellis.x + size;
  trellis.spare = trellis.scale + layout.steps;
  trellis.alpha = trellis.spare + 2 * n;
  trellis.marginals = pairs ? trellis.alpha + size : trellis.alpha;
  trellis.counts = trellis.marginals + size;

  const V invalid = layout.read(batch.emissions, trellis.x);
  if (out.scores) viterbi(layout, tables, batch, out, trellis.x, trellis.alpha, trellis.spare);
  if (out.log_partition) forward_backward(layout, tables, batch, out, trellis);
  for (int s = 0; s < layout.count; ++s) {
    if (invalid[s] == 0) continue;
    if (out.scores) out.scores[layout.sentence[s]] = kNaN;
    if (out.log_partition) out.log_partition[layout.sentence[s]] = kNaN;
  }
}

template <class T>
void infer_empty(Index K, const Outputs<T>& out, Index s) {
  if (out.log_partition) out.log_partition[s] = 0;
  if (out.entropy) out.entropy[s] = 0;
  if (out.counts) std::fill_n(out.counts + s * K * K, K * K, T(0));
  if (out.scores) out.scores[s] = 0;
  if (out.confidence) out.confidence[s] = 1;
}

// Rough cycles for one step of each layout.
constexpr double cycles_with_sentences_in_lanes(double K) { return 40 + K * (K + 16); }
template <class T>
constexpr double cycles_with_tags_in_lanes(Index K) {
  return 70 + double(K) * (8 + 1.5 * ceil_div(K, kWidth<T>));
}

// Sentences first to last, on this thread.
template <class T>
void infer_range(const Tables<T>& tables, const Batch<T>& batch, const Outputs<T>& out, Index first,
                 Index last, Scratch& scratch) {
  constexpr Index kMostVectors = 1 << 16;  // A group's trellis stays within a few megabytes.
  const FlushSubnormals flush;
  const Index K = tables.chain.K, *offsets = batch.offsets;
  const std::vector<Index> order = longest_first(offsets, first, last);
  const Index *next = order.data(), *end = next + order.size();
  for (; end > next && offsets[end[-1]] == offsets[end[-1] + 1]; --end)
    infer_empty(K, out, end[-1]);

  while (next < end) {
    const int count = int(std::min<Index>(kWidth<T>, end - next));
    const Index steps = offsets[*next + 1] - offsets[*next];
    Index tokens = 0;
    for (int s = 0; s < count; ++s) tokens += offsets[next[s] + 1] - offsets[next[s]];
    if (steps * K <= kMostVectors &&
        steps * cycles_with_sentences_in_lanes(K) < tokens * cycles_with_tags_in_lanes<T>(K)) {
      infer_group(SentencesInLanes<T>(K, offsets, next, end - next), tables, batch, out, scratch);
      next += count;
    } else {
      infer_group(TagsInLanes<T>(K, offsets, *next++), tables, batch, out, scratch);
    }
  }
}

// Each task sorts and runs its own stretch of the batch, which keeps it in cache and leaves no
// serial work. How the batch is cut changes no result.
template <class T>
void infer(const Chain<T>& chain, const Batch<T>& batch, const Outputs<T>& out, int threads) {
  constexpr Index kSentencesPerTask = 1024;
  const Tables<T> tables(chain, out.log_partition);
  const Index N = batch.sentences, *offsets = batch.offsets, tokens = offsets[N];
  const int workers = threads_for(tokens * cycles_with_sentences_in_lanes(chain.K) / kWidth<T>,  //
                                  threads);
  const Index tasks = ceil_div(N, kSentencesPerTask * workers) * workers;
  std::vector<Index> cuts(tasks + 1, N);
  // When workers have several tasks each, the last are small, so that all finish together.
  const double taper = workers > 1 && tasks > 2 * workers ? 1.6 : 1;
  for (Index task = 0; task < tasks; ++task) {
    const Index done = Index(tokens * (1 - std::pow(1 - double(task) / tasks, taper)));
    cuts[task] = std::lower_bound(offsets, offsets + N, done) - offsets;
  }
  std::vector<Scratch> scratch(workers);
  parallel_for(tasks, workers, [&](Index task, int worker) {
    infer_range(tables, batch, out, cuts[task], cuts[task + 1], scratch[worker]);
  });
}
