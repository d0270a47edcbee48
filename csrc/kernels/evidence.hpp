// What the labels say, as terms of the loss, in blocks of sentences.
//
// A token's label is a set of allowed tags, and a weight. A sentence whose labelled tokens have the
// distinct weights w_1 > w_2 > ... > w_n (and w_{n+1} = 0) has the loss
//   sum_i (w_i - w_{i+1}) (log Z - log Z(paths that agree with the labels of weight >= w_i)).
// By the chain rule, each label then counts its weight times, given the heavier labels.

struct Term {
  Index sentence;  // Its place in the block.
  float level;     // w_i
  float share;     // w_i - w_{i+1}
};

// Sentences of similar length, few enough for their features to stay in cache between the product
// that gives their emissions and the one that gives their gradient.
struct Block {
  std::vector<Index> offsets{0};  // Into the next two.
  std::vector<Index> tokens, tags;
  std::vector<float> heaviest;        // Each sentence's w_1.
  std::vector<Term> paths;            // The terms that one path agrees with,
  std::vector<Term> sums;             // and those that need forward-backward,
  std::vector<Index> sum_offsets{0};  // on copies of their sentences.

  Index size() const { return heaviest.size(); }
};

// Whether the tokens of weight >= level leave a single path.
bool is_one_path(const Labels& labels, Index first, Index last, float level) {
  for (Index t = first; t < last; ++t)
    if (labels.tags[t] < 0 || labels.weight(t) < level) return false;
  return true;
}

std::vector<float> levels_of(const Labels& labels, Index first, Index last) {
  std::vector<float> levels;
  for (Index t = first; t < last; ++t)
    if (const float w = labels.weight(t); labels.tells(t) && (levels.empty() || w != levels.back()))
      levels.push_back(w);
  std::sort(levels.rbegin(), levels.rend());
  levels.erase(std::unique(levels.begin(), levels.end()), levels.end());
  return levels;
}

void add_sentence(Block& block, const Labels& labels, Index first, Index last,
                  const std::vector<float>& levels) {
  for (std::size_t i = 0; i < levels.size(); ++i) {
    const Term term{block.size(), levels[i],
                    levels[i] - (i + 1 < levels.size() ? levels[i + 1] : 0)};
    if (is_one_path(labels, first, last, term.level)) {
      block.paths.push_back(term);
    } else {
      block.sums.push_back(term);
      block.sum_offsets.push_back(block.sum_offsets.back() + last - first);
    }
  }
  for (Index t = first; t < last; ++t)
    block.tokens.push_back(t), block.tags.push_back(labels.tags[t]);
  block.offsets.push_back(block.tokens.size());
  block.heaviest.push_back(levels.front());
}

// Partly labelled sentences have blocks of their own, so that their copies fill the lanes too.
std::vector<Block> make_blocks(const RefitProblem& problem) {
  constexpr Index kTokens = 256;
  const std::vector<Index> order = longest_first(problem.offsets, 0, problem.sentences);
  std::vector<Block> blocks;
  for (const bool partial : {false, true}) {
    bool full = true;
    for (const Index s : order) {
      const Index first = problem.offsets[s], last = problem.offsets[s + 1];
      const std::vector<float> levels = levels_of(problem.labels, first, last);
      if (levels.empty() || is_one_path(problem.labels, first, last, levels[0]) == partial)
        continue;
      if (full) blocks.emplace_back();
      add_sentence(blocks.back(), problem.labels, first, last, levels);
      full = blocks.back().offsets.back() >= kTokens && blocks.back().size() % kFloats == 0;
    }
  }
  return blocks;
}
