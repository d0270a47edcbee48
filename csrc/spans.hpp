// The probability of each span of a path, from the marginals of single tags and of pairs.
//
// A span is a longest run of tags in which each joins the one before. Since the tags are a Markov
// chain, the chance that exactly the tokens i to j form a span with the path's tags y is
//
//   P(y_i, not joined to i - 1) * prod_t P(y_t | y_{t-1}) * P(j + 1 does not join | y_j).
#pragma once

#include <algorithm>

#include "api.hpp"

namespace lightdal {

// What the tags on both sides of the gap before a token say about the path's.
struct Gap {
  double before = 0;  // P(y_{t-1})
  double along = 0;   // P(y_{t-1}, y_t)
  double closes = 0;  // P(y_{t-1}, and t does not join it)
  double opens = 0;   // P(y_t, not joined to t - 1)

  // pair(a, b) is the probability of tag a before the gap and tag b after it.
  template <class Pair>
  static Gap of(Index K, const std::uint8_t* joins, Index left, Index right, const Pair& pair) {
    Gap gap;
    gap.along = pair(left, right);
    for (Index k = 0; k < K; ++k) {
      const double from_left = pair(left, k);
      gap.before += from_left;
      if (!joins[left * K + k]) gap.closes += from_left;
      if (!joins[k * K + right]) gap.opens += pair(k, right);
    }
    return gap;
  }
};

// Gives each token the probability of its span. gap(t) is for 0 < t < length, and `first` is
// P(y_0).
template <class T, class Gaps>
void span_probabilities(Index K, const std::uint8_t* joins, const Index* y, Index length,
                        double first, const Gaps& gap, T* out) {
  double p = first;
  Index begin = 0;
  for (Index t = 1; t < length; ++t) {
    const Gap here = gap(t);
    const bool joined = joins[y[t - 1] * K + y[t]];
    p = here.before > 0 ? p * ((joined ? here.along : here.closes) / here.before) : 0;
    if (joined) continue;
    for (; begin < t; ++begin) out[begin] = T(std::min(p, 1.0));
    p = here.opens;
  }
  for (; begin < length; ++begin) out[begin] = T(std::min(p, 1.0));
}

}  // namespace lightdal
