// The best tags of a fixed text under a linear tagger that keeps changing, from few emissions.
//
// A token keeps its emissions e from some earlier weights W', and its last best tag j. Now
//   e(k) - e(j) has risen by at most |x| |(W - W')(k) - (W - W')(j)|, plus the bias's change.
// Viterbi runs on these optimistic scores. They are exact for j and too high for every other tag,
// so a best path that keeps j on all old tokens is the best under the true scores too.

class Retagging {
 public:
  Retagging(Retagged& text, const Chain<float>& chain, const float* weights, const float* bias)
      : text_(text),
        chain_(chain),
        K(chain.K),
        stride_(ceil_div(K, kFloats) * kFloats),
        size_(Rows::padded(text.features.D) * K + K),
        now_(text.calls++ % Retagged::kVersions) {
    text.versions.resize(Retagged::kVersions * size_);
    float* version = &text.versions[now_ * size_];
    interleave(weights, text.features.D, K, version);
    std::copy_n(bias, K, version + size_ - K);
    text.emissions.resize(text.features.tokens * K + kFloats);
    text.hoped.resize(text.emissions.size());
  }

  void operator()(Index* tags, int threads) {
    if (text_.norms.empty()) measure_norms();
    renew(hope(), threads);
    const Index N = text_.offsets.size() - 1;
    decode({text_.hoped.data(), text_.offsets.data(), N}, tags, threads);
    redo(surprises(tags), tags, threads);
    text_.tags.assign(tags, tags + text_.features.tokens);
  }

 private:
  // An old token whose tag leads by less than this is likely to surprise, which costs more.
  static constexpr float kLead = 0.5f, kRounding = 1e-3f;

  void measure_norms() {
    Rows rows(text_.features);
    for (Index t = 0; t < text_.features.tokens; ++t) {
      rows.fetch(nullptr, t, 1);
      Floats squares{};
      for (Index d = 0; d < rows.width; d += kFloats)
        squares = fma(load(rows.row[0] + d), load(rows.row[0] + d), squares);
      text_.norms.push_back(root_of_sum(squares));
    }
    text_.tags.assign(text_.norms.size(), 0);
    text_.version_of.assign(text_.norms.size(), std::uint8_t(now_));
  }

  // For each version and tag j, two rows: the bound's factor of |x|, and the bias's change.
  std::vector<float> bounds() const {
    std::vector<float> table(Retagged::kVersions * K * 2 * stride_), moved(size_ + kFloats);
    const float* current = &text_.versions[now_ * size_];
    for (Index v = 0; v < Retagged::kVersions; ++v) {
      for (Index i = 0; i < size_; ++i) moved[i] = current[i] - text_.versions[v * size_ + i];
      auto row = [&](Index j) { return &table[(v * K + j) * 2 * stride_]; };
      for (Index j = 0; j < K; ++j) {
        for (Index k = 0; k < j; ++k) row(j)[k] = row(k)[j] = distance(moved.data(), j, k);
        for (Index k = 0; k < K; ++k)
          row(j)[stride_ + k] = moved[size_ - K + k] + (k == j ? 0 : kRounding);
      }
    }
    return table;
  }

  // Between two tags' columns of interleaved weights.
  float distance(const float* weights, Index j, Index k) const {
    Floats squares{};
    for (Index at = 0; at < size_ - K; at += K * kFloats) {
      const Floats gap = load(weights + at + j * kFloats) - load(weights + at + k * kFloats);
      squares = fma(gap, gap, squares);
    }
    return root_of_sum(squares);
  }

  // A little too large, so that rounding cannot break the bound.
  static float root_of_sum(Floats squares) {
    float sum = 0;
    for (int i = 0; i < kFloats; ++i) sum += squares[i];
    return std::sqrt(sum) * (1 + kRounding);
  }

  // Writes the optimistic scores. Returns the tokens that are close calls, or whose version is
  // gone.
  std::vector<Index> hope() {
    const std::vector<float> table = bounds();
    std::vector<float> ignored(K * stride_, -kInfinity<float>);  // Tag j itself, and the padding.
    for (Index j = 0; j < K; ++j)
      for (Index k = 0; k < K; ++k) ignored[j * stride_ + k] = k == j ? -kInfinity<float> : 0;
    std::vector<Index> doubtful(text_.features.tokens + 1);
    Index count = 0;
    for (Index t = 0; t < text_.features.tokens; ++t) {
      const Index j = text_.tags[t], v = text_.version_of[t];
      const float *bound = &table[(v * K + j) * 2 * stride_], *old = &text_.emissions[t * K];
      Floats rival = splat(-kInfinity<float>);
      // A row's last vector spills into the next row, which is written after it.
      for (Index k = 0; k < K; k += kFloats) {
        const Floats hoped =
            fma(splat(text_.norms[t]), load(bound + k), load(old + k) + load(bound + stride_ + k));
        store(&text_.hoped[t * K + k], hoped);
        rival = max(rival, hoped + load(&ignored[j * stride_ + k]));
      }
      doubtful[count] = t;
      count += (v == now_) | !(lane_max(rival)[0] + kLead < old[j] + bound[stride_ + j]);
    }
    doubtful.resize(count);
    return doubtful;
  }

  // Gives these tokens their true emissions.
  void renew(const std::vector<Index>& tokens, int threads) {
    constexpr Index kTokensPerTask = 512;
    const Index count = tokens.size();
    const float* current = &text_.versions[now_ * size_];
    const int workers = threads_for(double(count) * size_ / kFloats, threads);
    std::vector<Scratch> scratch(2 * workers + 1);
    float* weights = scratch.back().take<float>(size_);
    std::copy_n(current, size_, weights);
    parallel_for(ceil_div(count, kTokensPerTask), workers, [&](Index task, int worker) {
      const FlushSubnormals flush;
      const Index first = task * kTokensPerTask, n = std::min(kTokensPerTask, count - first);
      float* fresh = scratch[2 * worker].take<float>(n * K);
      Rows rows(text_.features);
      project(rows, tokens.data(), first, n, weights, weights + size_ - K, K, fresh,
              scratch[2 * worker + 1]);
      for (Index i = 0; i < n; ++i) {
        const Index t = tokens[first + i];
        for (Index k = 0; k < K; ++k)
          text_.emissions[t * K + k] = text_.hoped[t * K + k] = fresh[i * K + k];
        text_.version_of[t] = std::uint8_t(now_);
      }
    });
    text_.renewed += count;
  }

  void decode(const Batch<float>& batch, Index* tags, int threads) const {
    std::vector<double> scores(batch.sentences);
    Outputs<float> out;
    out.scores = scores.data(), out.tags = tags;
    infer(chain_, batch, out, threads);
    for (const double score : scores)
      if (!std::isfinite(score)) throw InputError("a sentence has no path with a finite score");
  }

  // The sentences in which an old token lost its tag.
  std::vector<Index> surprises(const Index* tags) const {
    std::vector<Index> found;
    for (Index t = 0, s = 0; t < text_.features.tokens; ++t) {
      if (tags[t] == text_.tags[t] || text_.version_of[t] == now_) continue;
      while (text_.offsets[s + 1] <= t) ++s;
      if (found.empty() || found.back() != s) found.push_back(s);
    }
    return found;
  }

  // Decodes these sentences again, on true emissions alone.
  void redo(const std::vector<Index>& sentences, Index* tags, int threads) {
    std::vector<Index> tokens, old, offsets{0};
    for (const Index s : sentences) {
      for (Index t = text_.offsets[s]; t < text_.offsets[s + 1]; ++t) {
        tokens.push_back(t);
        if (text_.version_of[t] != now_) old.push_back(t);
      }
      offsets.push_back(tokens.size());
    }
    if (tokens.empty()) return;
    renew(old, threads);
    std::vector<float> emissions(tokens.size() * K);
    for (std::size_t i = 0; i < tokens.size(); ++i)
      std::copy_n(&text_.emissions[tokens[i] * K], K, &emissions[i * K]);
    std::vector<Index> best(tokens.size());
    decode({emissions.data(), offsets.data(), Index(sentences.size())}, best.data(), threads);
    for (std::size_t i = 0; i < tokens.size(); ++i) tags[tokens[i]] = best[i];
  }

  Retagged& text_;
  const Chain<float>& chain_;
  const Index K, stride_, size_, now_;
};

void retag(Retagged& text, const Chain<float>& chain, const float* weights, const float* bias,
           Index* tags, int threads) {
  Retagging(text, chain, weights, bias)(tags, threads);
}
