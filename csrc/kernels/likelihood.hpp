// A linear CRF's objective: the loss of evidence.hpp + l2 / 2 gap' P gap, for gap = theta - prior.
// P is the coupling for each feature's K weights, and the identity for all other parameters.

// Here theta is the interleaved weights, then bias, transitions, start and end, then padding.
// Forbidden entries are zero in theta, in the prior and in every gradient, so they never move.
class Likelihood {
 public:
  const Index K, D, bias, transitions, start, end, size;
  std::vector<float> prior;
  std::vector<float> barrier;  // Like theta from `transitions` on: -inf where forbidden, else 0.

  Likelihood(const RefitProblem& problem, int threads)
      : K(problem.labels.K),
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

    const double loss = penalty(theta, gradient);
    add_scaled(gradient, gradients, problem_.l2, gradient, size);
    for (Index shard = 1; shard < shards_; ++shard)
      add_scaled(gradient, gradient, 1, gradients + shard * size, size);
    return std::accumulate(losses.begin(), losses.end(), loss);
  }

  // 1 / (l2 + c sum_t x_t^2), where c stands for a marginal's typical variance.
  std::vector<float> inverse_curvature() const {
    constexpr double kVariance = 0.02;
    const std::vector<float> squares = summed_squares();
    std::vector<float> diagonal(size);
    double tokens = 0, sentences = 0;
    for (const Block& block : blocks_) tokens += block.offsets.back(), sentences += block.size();
    const double floor = std::max(problem_.l2, 1e-3);
    for (Index d = 0; d < D; ++d) {
      if (!std::isfinite(squares[d])) throw InputError("features contain NaN or infinite values");
      for (Index k = 0; k < K; ++k) {
        const double own = problem_.coupling ? problem_.coupling[k * K + k] : 1;
        diagonal[interleaved(d, k, K)] = float(1 / (floor * own + kVariance * squares[d]));
      }
    }
    for (Index i = bias; i < end + K; ++i) {
      const double uses = i < transitions ? tokens : i < start ? tokens / K : sentences;
      diagonal[i] = float(1 / (floor + kVariance * uses));
    }
    return diagonal;
  }

 private:
  struct Memory {
    Scratch floats, doubles;
  };
  struct Worker {
    Scratch kernels;
    Memory all, agreeing;
  };

  // Room for the emissions x of N sentences with T tokens, and for forward-backward on them.
  struct Pass : Outputs<float> {
    float* x;

    Pass(Memory& memory, Index N, Index T, Index K)
        : x(memory.floats.take<float>(2 * T * K + N * K * K)) {
      marginals = x + T * K, counts = marginals + T * K;
      log_partition = memory.doubles.take<double>(N);
    }
  };

  // sum_t x_t^2 for each feature, over the sentences that have labels.
  std::vector<float> summed_squares() const {
    Rows rows(problem_.features);
    std::vector<float> squares(rows.width);
    for (const Block& block : blocks_) {
      const Index count = block.offsets.back();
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
    return squares;
  }

  // Returns l2 / 2 gap' P gap, and leaves P gap in `pull`.
  double penalty(const float* theta, float* pull) {
    float* gap = gap_.take<float>(size);
    add_scaled(gap, theta, -1, prior.data(), size);
    std::copy_n(gap, size, pull);
    for (Index at = 0; problem_.coupling && at < bias; at += K * kFloats) {
      for (Index k = 0; k < K; ++k) {
        Floats sum{};
        for (Index j = 0; j < K; ++j)
          sum = fma(splat(problem_.coupling[k * K + j]), load(gap + at + j * kFloats), sum);
        store(pull + at + k * kFloats, sum);
      }
    }
    double loss = 0;
    for (Index i = 0; i < size; i += 2 * kFloats)
      loss += problem_.l2 / 2 * dot(gap + i, pull + i, 2 * kFloats);
    return loss;
  }

  // Adds the block's gradient and returns its loss.
  double add(const Block& block, const float* theta, const Tables<float>& tables, float* gradient,
             Worker& worker) const {
    const Index N = block.size(), T = block.offsets.back(), *offsets = block.offsets.data();
    Rows rows(problem_.features);
    const Pass all(worker.all, N, T, K);
    project(rows, block.tokens.data(), 0, T, theta, theta + bias, K, all.x, worker.kernels);
    infer_range(tables, Batch<float>{all.x, offsets, N}, all, 0, N, worker.kernels);

    // From here on, `all` holds each sentence's loss and its gradients: expected minus observed.
    weigh(block, all);
    subtract_paths(block, tables.chain, all);
    if (!block.sums.empty()) subtract_sums(block, tables, all, worker);
    add_chain_gradient(block, all, gradient);
    back_project(rows, block.tokens.data(), T, all.marginals, K, gradient);
    return std::accumulate(all.log_partition, all.log_partition + N, 0.0);
  }

  // Every term has log Z, and the terms' shares add up to w_1.
  void weigh(const Block& block, const Pass& all) const {
    for (Index s = 0; s < block.size(); ++s) {
      const float w = block.heaviest[s];
      if (w == 1) continue;
      all.log_partition[s] *= w;
      for (Index i = block.offsets[s] * K; i < block.offsets[s + 1] * K; ++i) all.marginals[i] *= w;
      for (Index i = s * K * K; i < (s + 1) * K * K; ++i) all.counts[i] *= w;
    }
  }

  // For all parameters but the weights: sums of counts, and of first, last and all marginals.
  void add_chain_gradient(const Block& block, const Pass& all, float* gradient) const {
    for (Index s = 0; s < block.size(); ++s) {
      add_rows(gradient + transitions, all.counts + s * K * K, 1, K * K);
      add_rows(gradient + start, all.marginals + block.offsets[s] * K, 1, K);
      add_rows(gradient + end, all.marginals + (block.offsets[s + 1] - 1) * K, 1, K);
    }
    add_rows(gradient + bias, all.marginals, block.offsets.back(), K);
  }

  // loss -= share score(the one path that agrees with the labels)
  void subtract_paths(const Block& block, const Chain<float>& chain, const Pass& all) const {
    for (const auto [s, level, share] : block.paths) {
      const Index first = block.offsets[s], length = block.offsets[s + 1] - first;
      const Index* tags = &block.tags[first];
      all.log_partition[s] -= share * path_score(chain, all.x + first * K, tags, length);
      subtract_path(K, tags, length, all.marginals + first * K, all.counts + s * K * K, share);
    }
  }

  // loss -= share log Z(paths that agree), from emissions in which other tags are forbidden
  void subtract_sums(const Block& block, const Tables<float>& tables, const Pass& all,
                     Worker& worker) const {
    const Index N = block.sums.size(), *offsets = block.sum_offsets.data();
    const Labels& labels = problem_.labels;
    const Pass agreeing(worker.agreeing, N, offsets[N], K);
    for (Index i = 0; i < N; ++i) {
      Index t = block.offsets[block.sums[i].sentence];
      for (Index row = offsets[i]; row < offsets[i + 1]; ++row, ++t) {
        const Index token = block.tokens[t];
        const bool counts = labels.weight(token) >= block.sums[i].level;
        for (Index k = 0; k < K; ++k)
          agreeing.x[row * K + k] =
              counts && !labels.allows(token, k) ? -kInfinity<float> : all.x[t * K + k];
      }
    }
    infer_range(tables, Batch<float>{agreeing.x, offsets, N}, agreeing, 0, N, worker.kernels);
    for (Index i = 0; i < N; ++i) {
      const auto [s, level, share] = block.sums[i];
      all.log_partition[s] -= share * agreeing.log_partition[i];
      subtract(all.marginals + block.offsets[s] * K, share, agreeing.marginals + offsets[i] * K,
               (offsets[i + 1] - offsets[i]) * K);
      subtract(all.counts + s * K * K, share, agreeing.counts + i * K * K, K * K);
    }
  }

  static void subtract(float* from, float share, const float* values, Index count) {
    for (Index i = 0; i < count; ++i) from[i] -= share * values[i];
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
  Scratch gradients_, gap_;
};
