// What must hold before a kernel may run, and what its results say about the input.
#pragma once

#include <algorithm>
#include <cmath>

#include "api.hpp"

namespace lightdal {

inline std::string sentence_name(Index s) { return "sentence " + std::to_string(s); }

template <class T>
void check_scores(const char* name, const T* scores, Index size) {
  Index invalid = 0;
  for (Index i = 0; i < size; ++i) invalid += !(scores[i] < kInfinity<T>);
  if (invalid) throw InputError(std::string(name) + " must not contain NaN or +inf");
}

inline void check_offsets(const std::vector<Index>& offsets, Index tokens) {
  if (offsets.empty() || offsets.front() != 0 || offsets.back() != tokens)
    throw InputError("offsets must start at 0 and end at the number of tokens, " +
                     std::to_string(tokens));
  // No thread can help with these loops, so the one that always runs has no branch.
  std::uint64_t bits = 0;
  for (std::size_t s = 0; s + 1 < offsets.size(); ++s)
    bits |= std::uint64_t(offsets[s + 1]) - offsets[s];
  for (std::size_t s = 0; bits >> 31 && s + 1 < offsets.size(); ++s) {
    if (offsets[s + 1] < offsets[s])
      throw InputError("offsets must not decrease, but do at " + sentence_name(s));
    if (offsets[s + 1] - offsets[s] > std::numeric_limits<std::int32_t>::max())
      throw InputError(sentence_name(s) + " has 2^31 tokens or more");
  }
}

// Rounds the sentences' log-partitions or best scores to T, or reports the first fault among them.
template <class T>
void round_totals(const double* totals, Index sentences, T* rounded) {
  int faulty = 0;
  for (Index s = 0; s < sentences; ++s)
    faulty |= !(std::abs(rounded[s] = T(totals[s])) < kInfinity<T>);
  for (Index s = 0; faulty && s < sentences; ++s) {
    if (std::isnan(totals[s]))
      throw InputError("emissions must not contain NaN or +inf, but do in " + sentence_name(s));
    if (totals[s] == -kInfinity<double>)
      throw InputError(sentence_name(s) + " has no allowed path");
    if (std::isinf(rounded[s]))
      throw InputError("the scores of " + sentence_name(s) +
                       " add up to more than their dtype holds");
  }
}

inline void check_tag(Index tag, Index lowest, Index K, Index s, Index position) {
  if (tag < lowest || tag >= K)
    throw InputError("tags must be between " + std::to_string(lowest) + " and " +
                     std::to_string(K - 1) + ", but position " + std::to_string(position) + " of " +
                     sentence_name(s) + " has " + std::to_string(tag));
}

// Some allowed path must agree with the labels of sentence s, which starts at token `first`.
inline void check_labels(const Chain<float>& chain, const Labels& labels, Index first, Index length,
                         Index s) {
  const Index K = chain.K;
  std::vector<Index> before, now;
  for (Index t = 0; t < length; ++t, before.swap(now)) {
    check_tag(labels.tags[first + t], -1, K, s, t);
    if (const float w = labels.weight(first + t); !(w >= 0 && w <= 1e6f))
      throw InputError("a token's weight must be between 0 and a million, but position " +
                       std::to_string(t) + " of " + sentence_name(s) + " has " + std::to_string(w));
    now.clear();
    for (Index j = 0; j < K; ++j) {
      if (!labels.allows(first + t, j)) continue;
      auto leads_here = [&](Index i) { return std::isfinite(chain.transitions[i * K + j]); };
      const bool reached =
          t ? std::any_of(before.begin(), before.end(), leads_here) : std::isfinite(chain.start[j]);
      if (reached && (t + 1 < length || std::isfinite(chain.end[j]))) now.push_back(j);
    }
    if (now.empty())
      throw InputError("no allowed path agrees with the tags of " + sentence_name(s) +
                       " at position " + std::to_string(t));
  }
}

}  // namespace lightdal
