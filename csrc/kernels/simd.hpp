// Vector helpers, so that the kernels read as maths.

template <class T>
struct Simd;
template <>
struct Simd<float> {
  using V = Floats;
  using Int = std::int32_t;
  using Ints = Int __attribute__((vector_size(kBytes)));
  using Bits = std::uint32_t __attribute__((vector_size(kBytes)));
  using Sums = double __attribute__((vector_size(2 * kBytes)));
  static constexpr int kMantissa = 23, kBias = 127, kExpDegree = 7, kLogTerms = 5;
};
template <>
struct Simd<double> {
  using V = Doubles;
  using Int = std::int64_t;
  using Ints = Int __attribute__((vector_size(kBytes)));
  using Bits = std::uint64_t __attribute__((vector_size(kBytes)));
  using Sums = Doubles;
  static constexpr int kMantissa = 52, kBias = 1023, kExpDegree = 13, kLogTerms = 11;
};

template <class T>
using Vec = typename Simd<T>::V;
template <class T>
constexpr int kWidth = kBytes / sizeof(T);
template <class V>
using Element = std::conditional_t<std::is_same_v<V, Floats>, float, double>;
constexpr double kLn2 = 0.693147180559945309417;

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

template <class T>
LIGHTDAL_INLINE Vec<T> splat(T x) {
  return x - Vec<T>{};
}
template <class T>
LIGHTDAL_INLINE Vec<T> load(const T* from) {
  Vec<T> v;
  std::memcpy(&v, from, kBytes);
  return v;
}
template <class T>
LIGHTDAL_INLINE void store(T* to, Vec<T> v) {
  std::memcpy(to, &v, kBytes);
}

// Elements at to at + width of an array of `size`, as far as they exist; the others are zero.
template <class T>
LIGHTDAL_INLINE Vec<T> load(const T* array, Index at, Index size) {
  const int count = int(std::clamp<Index>(size - at, 0, kWidth<T>));
  return Vec<T>(load_words(array + std::min(at, size), count * int(sizeof(T) / 4)));
}
template <class T>
LIGHTDAL_INLINE void store(T* array, Index at, Index size, Vec<T> v) {
  const int count = int(std::clamp<Index>(size - at, 0, kWidth<T>));
  store_words(array + std::min(at, size), Floats(v), count * int(sizeof(T) / 4));
}

// Seen as a 2 x 2 matrix of runs of S lanes, (a, b) transposed: row 0 or row 1 of the result.
template <int S, int Row, class V, int... L>
LIGHTDAL_INLINE V exchange(V a, V b, std::integer_sequence<int, L...>) {
  constexpr int W = sizeof...(L);
#if defined(__clang__)
  return __builtin_shufflevector(a, b, ((L & S ? W + L - S : L) + Row * S)...);
#else
  return __builtin_shuffle(a, b,
                           typename Simd<Element<V>>::Ints{((L & S ? W + L - S : L) + Row * S)...});
#endif
}
template <int S, int Row, class V>
LIGHTDAL_INLINE V exchange(V a, V b) {
  return exchange<S, Row>(a, b, std::make_integer_sequence<int, kWidth<Element<V>>>{});
}

// Transposes a square of `width` vectors.
template <class V, int S = 1>
LIGHTDAL_INLINE void transpose(V* v) {
  if constexpr (constexpr int W = kWidth<Element<V>>; S < W) {
    LIGHTDAL_UNROLL for (int i = 0; i < W; ++i) {
      if (i & S) continue;
      const V a = v[i], b = v[i + S];
      v[i] = exchange<S, 0>(a, b);
      v[i + S] = exchange<S, 1>(a, b);
    }
    transpose<V, 2 * S>(v);
  }
}

// Lane i of the result is the sum of the lanes of v[i].
template <class V, int Count = kWidth<Element<V>>>
LIGHTDAL_INLINE V lane_sums(const V* v) {
  if constexpr (Count == 1) {
    return *v;
  } else {
    constexpr int S = Count / 2;
    const V a = lane_sums<V, S>(v), b = lane_sums<V, S>(v + S);
    return exchange<S, 0>(a, b) + exchange<S, 1>(a, b);
  }
}

// The largest lane, in every lane.
template <class V, int S = 1>
LIGHTDAL_INLINE V lane_max(V v) {
  if constexpr (S < kWidth<Element<V>>)
    return lane_max<V, 2 * S>(max(exchange<S, 0>(v, v), exchange<S, 1>(v, v)));
  else
    return v;
}

constexpr double inverse_factorial(int n) { return n ? inverse_factorial(n - 1) / n : 1; }

// 1 / N! + r / (N + 1)! + r^2 / (N + 2)! + ...
template <int N, class V, class T = Element<V>>
LIGHTDAL_INLINE V exp_series(V r) {
  constexpr T coefficient = T(inverse_factorial(N));
  if constexpr (N == Simd<T>::kExpDegree)
    return splat(coefficient);
  else
    return fma(exp_series<N + 1>(r), r, splat(coefficient));
}

// exp(x) = 2^n exp(x - n ln 2) for x <= 0. Zero where that would be subnormal, and for NaN.
template <class V, class T = Element<V>>
LIGHTDAL_INLINE V exp(V x) {
  using S = Simd<T>;
  // Adding 1.5 * 2^mantissa rounds to a whole number and leaves it in the low bits.
  constexpr T magic = T(3ULL << (S::kMantissa - 1)) + S::kBias;
  constexpr T high = T(0.693145751953125), low = T(1.42860682030941723212e-6);
  const V shifted = fma(x, splat(T(1 / kLn2)), splat(magic)), n = shifted - magic;
  const V r = fma(n, splat(-low), fma(n, splat(-high), x));
  const V y = exp_series<0>(r) * V(typename S::Bits(shifted) << S::kMantissa);
  return x > T((2 - S::kBias) * kLn2) ? y : V{};
}

// floor(log2 x) for x >= 0, with -bias for zero.
template <class V, class T = Element<V>>
LIGHTDAL_INLINE V exponent(V x) {
  using S = Simd<T>;
  using Bits = typename S::Bits;
  constexpr T magic = T(1ULL << S::kMantissa);
  return V(Bits(x) >> S::kMantissa | Bits(splat(magic))) - (magic + S::kBias);
}

// 2^-exponent(x). Scaling by a power of two rounds nothing, and its logarithm is free.
template <class V, class T = Element<V>>
LIGHTDAL_INLINE V inverse_power(V x) {
  using S = Simd<T>;
  return V((2 * S::kBias - (typename S::Bits(x) >> S::kMantissa)) << S::kMantissa);
}

// log(2^n m) = n ln 2 + 2 atanh((m - 1) / (m + 1)), with m near 1. Finite at zero.
template <class V, class T = Element<V>>
LIGHTDAL_INLINE V log(V x) {
  const V raised = x * T(1.4142135623730951), m = x * inverse_power(raised);
  const V s = (m - 1) / (m + 1), square = s * s;
  V series = splat(T(2) / (2 * Simd<T>::kLogTerms - 1));
  LIGHTDAL_UNROLL for (int n = Simd<T>::kLogTerms - 2; n >= 0; --n) {
    series = fma(series, square, splat(T(2) / (2 * n + 1)));
  }
  return fma(exponent(raised), splat(T(kLn2)), s * series);
}

template <int Size, class Body>
LIGHTDAL_INLINE void with_size(Index size, Index first, const Body& body) {
  if (size == Size)
    body(std::integral_constant<int, Size>{}, first);
  else if constexpr (Size > 1)
    with_size<Size - 1>(size, first, body);
}

// Covers 0 to n with calls of body(size, first). The size is a compile-time constant of at most
// Most, so that the body can keep that many accumulators in registers.
template <int Most, class Body>
LIGHTDAL_INLINE void in_blocks(Index n, const Body& body) {
  for (Index first = 0, size; first < n; first += size) {
    size = n - first <= Most ? n - first : std::min<Index>(Most, (n - first + 1) / 2);
    with_size<Most>(size, first, body);
  }
}
