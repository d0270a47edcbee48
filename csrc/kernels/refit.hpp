// Fits a linear CRF tagger: sum of sentences' negative log-likelihoods + l2 / 2 |theta - prior|^2.

// Sentences of similar length, few enough for their features to stay in cache between the product
// that gives their emissions and the one that gives their gradient.
struct Block {
  bool partial;                   // Whether the sentences have unknown tags.
  std::vector<Index> sentences;   // Their numbers in the problem.
  std::vector<Index> offsets{0};  // Into the next two.
  std::vector<Index> tokens, tags;
};

std::vector<Block> make_blocks(const RefitProblem& problem) {
  constexpr Index kTokens = 256;
  const Index *offsets = problem.offsets, *tags = problem.tags;
  const std::vector<Index> order = longest_first(offsets, 0, problem.sentences);
  std::vector<Block> blocks;
  for (const bool partial : {false, true}) {
    bool full = true;
    for (const Index s : order) {
      const Index first = offsets[s], last = offsets[s + 1],
                  unknown = std::count(tags + first, tags + last, -1);
      if (unknown == last - first || (unknown > 0) != partial) continue;
      if (full) blocks.emplace_back().partial = partial;
      Block& block = blocks.back();
      block.sentences.push_back(s);
      for (Index t = first; t < last; ++t) block.tokens.push_back(t), block.tags.push_back(tags[t]);
      block.offsets.push_back(block.tokens.size());
      full = block.offsets.back() >= kTokens && block.sentences.size() % kFloats == 0;
    }
  }
  return blocks;
}

// Here theta is the interleaved weights, then bias, transitions, start and end, then padding.
// Forbidden entries are zero in theta, in the prior and in every gradient, so they never move.
class Likelihood {
 public:
  const Index K, D, bias, transitions, start, end, size;
  std::vector<float> prior;
  std::vector<float> barrier;  // Like theta from `transitions` on: -inf where forbidden, else 0.

  Likelihood(const RefitProblem& problem, int threads)
      : K(problem.K),
        D(problem.features.D),
        bias(Rows::padded(D) * K),
        transitions(bias + K),
        start(transitions + K * K),
        end(start + K),
        size(Rows::padded(end + K)),
        prior(size),
        barrier(K * K + 2 * K),
        problem_(problem),
        blocks_(make_blocks(problem)),
        shards_(std::clamp<Index>(problem.features.tokens / 2048, 1, 32)),
        workers_(std::min<Index>(
            shards_, threads_for(double(problem.features.tokens) * size / kFloats, threads))) {}

  // Blocks are dealt to a number of shards that does not depend on the threads, and shards are
  // summed in order, so neither does the result.
  double operator()(const float* theta, float* gradient) {
    std::vector<float> scores(barrier);
    for (std::size_t i = 0; i < scores.size(); ++i) scores[i] += theta[transitions + i];
    const Chain<float> chain{K, scores.data(), &scores[K * K], &scores[K * K + K]};
    const Tables<float> tables(chain, true);
    float* gradients = gradients_.take<float>(shards_ * size);
    std::vector<double> losses(shards_);
    parallel_for(shards_, int(workers_.size()), [&](Index shard, int worker) {
      const FlushSubnormals flush;
      std::fill_n(gradients + shard * size, size, 0.0f);
      for (std::size_t b = shard; b < blocks_.size(); b += shards_)
        losses[shard] += add(blocks_[b], theta, tables, gradients + shard * size, workers_[worker]);
    });

    add_scaled(gradient, theta, -1, prior.data(), size);
    double loss = 0;
    for (Index i = 0; i < size; i += 2 * kFloats)
      loss += problem_.l2 / 2 * dot(gradient + i, gradient + i, 2 * kFloats);
    add_scaled(gradient, gradients, problem_.l2, gradient, size);
    for (Index shard = 1; shard < shards_; ++shard)
      add_scaled(gradient, gradient, 1, gradients + shard * size, size);
    return std::accumulate(losses.begin(), losses.end(), loss);
  }

  // 1 / (l2 + c sum_t x_t^2), where c stands for a marginal's typical variance.
  std::vector<float> inverse_curvature() const {
    constexpr double kVariance = 0.02;
    Rows rows(problem_.features);
    std::vector<float> squares(rows.width), diagonal(size);
    double tokens = 0, sentences = 0;
    for (const Block& block : blocks_) {
      const Index count = block.offsets.back();
      tokens += count, sentences += block.sentences.size();
      for (Index done = 0; done < count; done += Rows::kTile) {
        const Index tile = std::min<Index>(Rows::kTile, count - done);
        rows.fetch(block.tokens.data(), done, tile);
        for (Index d = 0; d < rows.width; d += kFloats) {
          Floats sum{};
          for (Index r = 0; r < tile; ++r) sum += load(rows.row[r] + d) * load(rows.row[r] + d);
          store(&squares[d], load(&squares[d]) + sum);
        }
      }
    }
    const double floor = std::max(problem_.l2, 1e-3);
    for (Index d = 0; d < D; ++d) {
      if (!std::isfinite(squares[d])) throw InputError("features contain NaN or infinite values");
      for (Index k = 0; k < K; ++k)
        diagonal[interleaved(d, k, K)] = float(1 / (floor + kVariance * squares[d]));
    }
    for (Index i = bias; i < end + K; ++i) {
      const double uses = i < transitions ? tokens : i < start ? tokens / K : sentences;
      diagonal[i] = float(1 / (floor + kVariance * uses));
    }
    return diagonal;
  }

 private:
  struct Worker {
    Scratch kernels, floats, doubles;
  };

  // Adds the block's gradient and returns its loss.
  double add(const Block& block, const float* theta, const Tables<float>& tables, float* gradient,
             Worker& worker) const {
    const Index N = block.sentences.size(), T = block.offsets.back(), *tags = block.tags.data();
    const Index *offsets = block.offsets.data(), each = T * K + N * K * K;
    float* x = worker.floats.take<float>(T * K + 2 * each);
    Outputs<float> all, agreeing;
    all.marginals = x + T * K, agreeing.marginals = all.marginals + each;
    all.counts = all.marginals + T * K, agreeing.counts = agreeing.marginals + T * K;
    all.log_partition = worker.doubles.take<double>(2 * N);
    agreeing.log_partition = all.log_partition + N;

    Rows rows(problem_.features);
    project(rows, block.tokens.data(), 0, T, theta, theta + bias, K, x, worker.kernels);
    const Batch<float> batch{x, offsets, N};
    infer_range(tables, batch, all, 0, N, worker.kernels);
    float* delta = all.marginals;
    if (block.partial) {
      for (Index t = 0; t < T; ++t)
        for (Index k = 0; tags[t] >= 0 && k < K; ++k)
          if (k != tags[t]) x[t * K + k] = -kInfinity<float>;
      infer_range(tables, batch, agreeing, 0, N, worker.kernels);
      for (Index i = 0; i < each; ++i) delta[i] -= agreeing.marginals[i];
    }

    double loss = 0;
    for (Index s = 0; s < N; ++s) {
      const Index first = offsets[s], length = offsets[s + 1] - first;
      float* counts = all.counts + s * K * K;
      if (!block.partial) {
        agreeing.log_partition[s] = path_score(tables.chain, x + first * K, tags + first, length);
        subtract_path(K, tags + first, length, delta + first * K, counts);
      }
      loss += all.log_partition[s] - agreeing.log_partition[s];
      add_rows(gradient + transitions, counts, 1, K * K);
      add_rows(gradient + start, delta + first * K, 1, K);
      add_rows(gradient + end, delta + (first + length - 1) * K, 1, K);
    }
    add_rows(gradient + bias, delta, T, K);
    back_project(rows, block.tokens.data(), T, delta, K, gradient);
    return loss;
  }

  static void add_rows(float* to, const float* rows, Index count, Index width) {
    for (Index i = 0; i < width; i += kFloats) {
      Floats sum{};
      for (Index r = 0; r < count; ++r) sum += load(rows + r * width, i, width);
      store(to, i, width, load(to, i, width) + sum);
    }
  }

  const RefitProblem& problem_;
  const std::vector<Block> blocks_;
  const Index shards_;
  std::vector<Worker> workers_;
  Scratch gradients_;
};

void refit(const RefitProblem& problem, float* parameters, int threads) {
  Likelihood objective(problem, threads);
  const Index K = problem.K, D = problem.features.D, n = objective.size;
  // place[i] is where parameter i lies in theta.
  std::vector<Index> place(D * K + K * K + 3 * K);
  for (Index d = 0; d < D; ++d)
    for (Index k = 0; k < K; ++k) place[d * K + k] = interleaved(d, k, K);
  std::iota(place.begin() + D * K, place.end(), objective.bias);

  Scratch memory;
  float *theta = memory.take<float>(2 * n), *gradient = theta + n;
  std::fill_n(theta, n, 0.0f);
  for (std::size_t i = 0; i < place.size(); ++i) {
    if (parameters[i] == -kInfinity<float>)
      objective.barrier[place[i] - objective.transitions] = parameters[i];
    else
      theta[place[i]] = parameters[i], objective.prior[place[i]] = problem.prior[i];
  }

  const std::vector<float> diagonal = objective.inverse_curvature();
  const double loss = objective(theta, gradient);
  if (!std::isfinite(loss)) throw InputError("the model's scores on these features overflow");
  minimise(objective, theta, loss, gradient, diagonal.data(), n, problem.iterations,
           problem.tolerance);
  for (std::size_t i = 0; i < place.size(); ++i)
    if (parameters[i] != -kInfinity<float>) parameters[i] = theta[place[i]];
}
