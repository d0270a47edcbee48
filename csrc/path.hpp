// The score of one path, and its gradient.
#pragma once

#include "api.hpp"

namespace lightdal {

// start[y_0] + sum_t x[t, y_t] + sum_t transitions[y_{t-1}, y_t] + end[y_last], for length > 0.
template <class T>
inline double path_score(const Chain<T>& chain, const T* x, const Index* y, Index length) {
  const Index K = chain.K;
  double score = double(chain.start[y[0]]) + x[y[0]];
  for (Index t = 1; t < length; ++t)
    score += double(chain.transitions[y[t - 1] * K + y[t]]) + x[t * K + y[t]];
  return score + chain.end[y[length - 1]];
}

// Turns marginals (length, K) and counts (K, K) into the gradient of log Z - share path_score.
template <class T>
inline void subtract_path(Index K, const Index* y, Index length, T* marginals, T* counts,
                          T share = 1) {
  for (Index t = 0; t < length; ++t) marginals[t * K + y[t]] -= share;
  for (Index t = 1; t < length; ++t) counts[y[t - 1] * K + y[t]] -= share;
}

}  // namespace lightdal
