// Two ways to fill the lanes of a vector. The recurrences are written once against either, and do
// the same operations in the same order in both, so a sentence's result does not depend on which.
//
// A step is the K values of one position, in `n` vectors. A layout offers:
//   read, write       between steps and packed rows of K
//   tag(step, i)      value i of a step, lined up with any vector of a step
//   shared(row, j)    vector j of a padded row of K values that all sentences share
//   at(step, k, s)    where value k of the layout's sentence s lies
//   top(v), sum(step) a maximum and a sum over tags, for each sentence

// One sentence in each lane, longest first. Every lane does useful work whatever K is.
template <class T>
struct SentencesInLanes {
  using V = Vec<T>;
  static constexpr int W = kWidth<T>;
  Index K, n, steps;
  int count;
  Index sentence[W], first[W], length[W];
  Index following[W];           // Where the sentences of the next group start.
  typename Simd<T>::Ints last;  // Each lane's last position.

  SentencesInLanes(Index K, const Index* offsets, const Index* chosen, Index left)
      : K(K), n(K), count(int(std::min<Index>(left, W))) {
    for (int s = 0; s < W; ++s) {
      sentence[s] = chosen[s < count ? s : 0];
      first[s] = offsets[sentence[s]];
      length[s] = s < count ? offsets[sentence[s] + 1] - first[s] : 0;
      last[s] = typename Simd<T>::Int(length[s] - 1);
      following[s] = W + s < left ? offsets[chosen[W + s]] : first[s];
    }
    steps = length[0];
  }

  static LIGHTDAL_INLINE V tag(const V* step, Index i) { return step[i]; }
  static LIGHTDAL_INLINE V shared(const T* row, Index j) { return splat(row[j]); }
  static LIGHTDAL_INLINE V top(V v) { return v; }
  static LIGHTDAL_INLINE const T* at(const V* step, Index k, int s) {
    return reinterpret_cast<const T*>(step + k) + s;
  }
  LIGHTDAL_INLINE V sum(const V* step) const {
    V total = step[0];
    for (Index k = 1; k < K; ++k) total += step[k];
    return total;
  }

  // Sorting scatters a group over memory in runs too short for the hardware to foresee. So step t
  // asks for the cache lines that begin in row t of each run.
  LIGHTDAL_INLINE void prefetch(const void* rows, std::size_t bytes, const Index* begin,
                                Index t) const {
    for (std::size_t at = (t * bytes + 63) & -64; at < (t + 1) * bytes + 64 * (t + 1 == steps);
         at += 64) {
      LIGHTDAL_UNROLL for (int s = 0; s < W; ++s) {
        __builtin_prefetch(
            reinterpret_cast<const void*>(std::uintptr_t(rows) + at + begin[s] * bytes));
      }
    }
  }

  // A sentence's rows are one run of memory, so transposing W runs yields the steps in order.
  // Lanes are zero past their end, and up to W spare vectors are written. Returns a vector that is
  // nonzero in the lanes that met NaN or +inf.
  V read(const T* rows, V* to) const {
    V invalid{}, v[W];
    for (Index i = 0; i < steps * K; i += W) {
      if (i + W <= length[W - 1] * K) {
        LIGHTDAL_UNROLL for (int s = 0; s < W; ++s) v[s] = load(rows + first[s] * K + i);
      } else {
        LIGHTDAL_UNROLL for (int s = 0; s < W; ++s) {
          v[s] = load(rows + first[s] * K, i, length[s] * K);
        }
      }
      transpose(v);
      LIGHTDAL_UNROLL for (int s = 0; s < W; ++s) {
        to[i + s] = v[s];
        invalid = v[s] < kInfinity<T> ? invalid : v[s];
      }
    }
    return invalid;
  }

  // Sentence s gets size[s] rows, from row begin[s] on.
  void write(const V* from, T* rows, const Index* begin, const Index* size) const {
    V v[W];
    for (Index i = 0; i < size[0] * K; i += W) {
      LIGHTDAL_UNROLL for (int s = 0; s < W; ++s) v[s] = from[i + s];
      transpose(v);
      if (i + W <= size[W - 1] * K) {
        LIGHTDAL_UNROLL for (int s = 0; s < W; ++s) store(rows + begin[s] * K + i, v[s]);
      } else {
        LIGHTDAL_UNROLL for (int s = 0; s < W; ++s) {
          store(rows + begin[s] * K, i, size[s] * K, v[s]);
        }
      }
    }
  }
};

// One sentence with its tags across the lanes, for sentences with no company of similar length.
template <class T>
struct TagsInLanes {
  using V = Vec<T>;
  static constexpr int W = kWidth<T>, count = 1;
  Index K, n, steps;
  Index sentence[1], first[1], length[1], following[1] = {};
  typename Simd<T>::Ints last{};

  TagsInLanes(Index K, const Index* offsets, Index s)
      : K(K), n(ceil_div(K, W)), steps(offsets[s + 1] - offsets[s]) {
    sentence[0] = s, first[0] = offsets[s], length[0] = steps;
    last += typename Simd<T>::Int(steps - 1);
  }

  static LIGHTDAL_INLINE V tag(const V* step, Index i) { return splat(*at(step, i, 0)); }
  static LIGHTDAL_INLINE V shared(const T* row, Index j) { return load(row + j * W); }
  static LIGHTDAL_INLINE V top(V v) { return lane_max(v); }
  static LIGHTDAL_INLINE const T* at(const V* step, Index k, int) {
    return reinterpret_cast<const T*>(step) + k;
  }
  LIGHTDAL_INLINE V sum(const V* step) const {
    T total = *at(step, 0, 0);
    for (Index k = 1; k < K; ++k) total += *at(step, k, 0);
    return splat(total);
  }

  static void prefetch(const void*, std::size_t, const Index*, Index) {}

  // The lanes beyond K are forbidden tags.
  V read(const T* rows, V* to) const {
    V invalid{}, padding{};
    for (Index k = K; k < n * W; ++k) padding[k % W] = -kInfinity<T>;
    for (Index t = 0; t < steps; ++t) {
      for (Index j = 0; j < n; ++j) {
        const V v = to[t * n + j] = load(rows + (first[0] + t) * K, j * W, K);
        invalid = v < kInfinity<T> ? invalid : splat(T(1));
      }
      to[t * n + n - 1] += padding;
    }
    return lane_max(invalid);
  }

  void write(const V* from, T* rows, const Index* begin, const Index* size) const {
    for (Index t = 0; t < size[0]; ++t)
      for (Index j = 0; j < n; ++j) store(rows + (begin[0] + t) * K, j * W, K, from[t * n + j]);
  }
};

// A chain's scores in the forms that the recurrences use, in rows padded to whole vectors.
template <class T>
struct Tables {
  const Chain<T>& chain;
  const Index stride;
  Scratch memory;
  T* scores;   // (K + 2, stride): the transitions, then start, then end
  T* factors;  // The same, each part lowered by its maximum and exponentiated.
  T* reverse;  // (K, stride): the transposed transition factors
  T top_transition, top_start, top_end;

  Tables(const Chain<T>& chain, bool need_factors)
      : chain(chain), stride(ceil_div(chain.K, kWidth<T>) * kWidth<T>) {
    const Index K = chain.K, size = (K + 2) * stride;
    scores = memory.take<T>(3 * size), factors = scores + size, reverse = factors + size;
    std::fill_n(scores, size, -kInfinity<T>);
    for (Index i = 0; i < K; ++i) std::copy_n(chain.transitions + i * K, K, scores + i * stride);
    std::copy_n(chain.start, K, scores + K * stride);
    std::copy_n(chain.end, K, scores + (K + 1) * stride);
    if (!need_factors) return;
    top_transition = exponentiate(0, K);
    top_start = exponentiate(K, K + 1);
    top_end = exponentiate(K + 1, K + 2);
    // The backward pass must never underestimate: see forward_backward.hpp.
    for (Index k = 0; k < K; ++k)
      if (chain.end[k] > -kInfinity<T>) factors[(K + 1) * stride + k] += kUnderflow;
    std::fill_n(reverse, K * stride, T(0));
    for (Index i = 0; i < K; ++i)
      for (Index j = 0; j < K; ++j) reverse[j * stride + i] = factors[i * stride + j];
  }

  // More than one exp or one product can lose by underflowing.
  static constexpr T kUnderflow = 8 * std::numeric_limits<T>::min();

 private:
  T exponentiate(Index first_row, Index last_row) {
    Vec<T> top = splat(std::numeric_limits<T>::lowest());
    for (Index i = first_row * stride; i < last_row * stride; i += kWidth<T>)
      top = max(top, load(scores + i));
    top = lane_max(top);
    for (Index i = first_row * stride; i < last_row * stride; i += kWidth<T>)
      store(factors + i, exp(load(scores + i) - top));
    return top[0];
  }
};
