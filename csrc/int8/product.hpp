// The product, written once. Each ISA's unit defines before including this:
//   Floats, Ints       its vectors
//   Left, Right        the integers that hold x + kOffset and W
//   dot(sum, a, b)     adds to each lane the products of the kDepth integers in that lane
//   kRows, kVectors    the shape of the tile of sums that its registers hold
//
// Every row of x has a scale of its own and integer sums are exact, so a row's result depends
// neither on the other rows nor on the instruction set.

constexpr int kLanes = sizeof(Floats) / 4, kDepth = 4 / sizeof(Right);
constexpr int kColumns = kVectors * kLanes, kBlock = 128;

constexpr Index round_up(Index n, Index step) { return (n + step - 1) / step * step; }

template <class V>
inline V load(const void* from) {
  V v;
  std::memcpy(&v, from, sizeof v);
  return v;
}

// (a, b) -> (a + b, a - b) for the pairs of lanes that are 1, 2, 4, ... apart.
template <int Gap = 1, int... L>
inline Floats butterflies(Floats v, std::integer_sequence<int, L...> lanes) {
  if constexpr (Gap < kLanes)
    return butterflies<2 * Gap>(Floats{v[L ^ Gap]...} + v * Floats{(L & Gap ? -1.f : 1.f)...},
                                lanes);
  else
    return v;
}

// The Walsh-Hadamard transform H of a block. Transformers have a few huge dimensions, which would
// leave the others no digits. H spreads them evenly, and (H x)' (H w) = kBlock x' w.
inline void spread(Floats* block) {
  constexpr int n = kBlock / kLanes;
  for (int i = 0; i < n; ++i)
    block[i] = butterflies(block[i], std::make_integer_sequence<int, kLanes>{});
  _Pragma("GCC unroll 4") for (int gap = 1; gap < n; gap *= 2) {
    _Pragma("GCC unroll 16") for (int i = 0; i < n; ++i) {
      if (i & gap) continue;
      const Floats a = block[i], b = block[i + gap];
      block[i] = a + b, block[i + gap] = a - b;
    }
  }
}

// Rounds rows to integers from -127 to 127, padded with zeros to `width`.
class Rounder {
 public:
  const Index width;

  explicit Rounder(Index inputs)
      : width(round_up(inputs, kBlock)), inputs_(inputs), memory_(width / 16) {}

  // Returns the scale s for which H row = s (to - offset).
  template <class T>
  float operator()(const float* row, int offset, T* __restrict to) {
    float* __restrict x = reinterpret_cast<float*>(memory_.data());
    Floats* vectors = reinterpret_cast<Floats*>(x);
    std::memcpy(x, row, inputs_ * 4);
    std::memset(x + inputs_, 0, (width - inputs_) * 4);
    for (Index i = 0; i < width; i += kBlock) spread(vectors + i / kLanes);

    // Without their signs, floats are ordered as their bits are, with NaN on top.
    Ints highest{};
    for (Index i = 0; i < width / kLanes; ++i) {
      const Ints size = Ints(vectors[i]) & 0x7fffffff;
      highest = size > highest ? size : highest;
    }
    std::int32_t bits = 0;
    for (int i = 0; i < kLanes; ++i) bits = highest[i] > bits ? highest[i] : bits;
    const float scale = load<float>(&bits) / 127, inverse = scale > 1e-30f ? 1 / scale : 0;

    // Adding 1.5 * 2^23 rounds to a whole number and leaves it in the low bits.
    for (Index i = 0, n = width; i < n; ++i) {
      const float shifted = x[i] * inverse + 12582912.f;
      to[i] = T(load<std::uint32_t>(&shifted) + offset);
    }
    return scale;
  }

 private:
  const Index inputs_;
  std::vector<CacheLine> memory_;
};

// A panel holds kColumns outputs as (width / kDepth, kColumns, kDepth).
Weights pack(const float* weights, const float* bias, Index outputs, Index inputs) {
  Rounder round(inputs);
  const Index width = round.width, padded = round_up(outputs, kColumns);
  Weights packed{outputs, inputs, {}, {}, {}, {}};
  packed.panels.resize(padded * width * sizeof(Right) / 64);
  packed.scales.resize(padded), packed.bias.resize(padded), packed.sums.resize(padded);
  std::vector<Right> row(width);
  for (Index j = 0; j < outputs; ++j) {
    packed.scales[j] = round(weights + j * inputs, 0, row.data()) / kBlock;
    packed.bias[j] = bias[j];
    for (const Right weight : row) packed.sums[j] += weight;
    Right* column = reinterpret_cast<Right*>(packed.panels.data()) +
                    j / kColumns * kColumns * width + j % kColumns * kDepth;
    for (Index d = 0; d < width; d += kDepth) std::memcpy(column + d * kColumns, &row[d], 4);
  }
  return packed;
}

// tile (kRows, kVectors) = left (kRows, width) times a panel. Meanwhile width / kDepth cache lines
// are fetched from `ahead`: a model's weights do not fit in the cache.
__attribute__((noinline)) void sum_tile(const Left* left, const Right* panel, Index width,
                                        std::uintptr_t ahead, Ints* tile) {
  Ints sums[kRows * kVectors];
  _Pragma("GCC unroll 32") for (int i = 0; i < kRows * kVectors; ++i) sums[i] = Ints{};
  for (Index d = 0; d < width; d += kDepth, panel += kColumns * kDepth, ahead += 64) {
    __builtin_prefetch(reinterpret_cast<const void*>(ahead), 0, 2);
    _Pragma("GCC unroll 8") for (int r = 0; r < kRows; ++r) {
      const Ints a = load<std::int32_t>(left + r * width + d) + Ints{};
      _Pragma("GCC unroll 8") for (int v = 0; v < kVectors; ++v) {
        Ints& sum = sums[r * kVectors + v];
        sum = dot(sum, a, load<Ints>(panel + v * kLanes * kDepth));
      }
    }
  }
  _Pragma("GCC unroll 32") for (int i = 0; i < kRows * kVectors; ++i) tile[i] = sums[i];
}

// Writes the first `count` of the panel's outputs, from `first` on, for one row.
inline void scale_back(const Weights& w, const Ints* sums, float scale, Index first, Index count,
                       float* y) {
  Floats values[kVectors];
  for (int v = 0; v < kVectors; ++v) {
    const Index j = first + v * kLanes;
    const Ints exact = sums[v] - kOffset * load<Ints>(&w.sums[j]);
    values[v] = __builtin_convertvector(exact, Floats) * (scale * load<Floats>(&w.scales[j])) +
                load<Floats>(&w.bias[j]);
  }
  if (count >= kColumns)
    std::memcpy(y + first, values, sizeof values);
  else
    std::memcpy(y + first, values, count * 4);
}

void multiply(const Weights& w, const float* x, Index rows, float* y) {
  constexpr Index kRowsInCache = 24 * kRows;
  Rounder round(w.inputs);
  const Index width = round.width;
  std::vector<Left> left(round_up(std::min(rows, kRowsInCache), kRows) * width);
  float scales[kRowsInCache];
  for (Index done = 0; done < rows; done += kRowsInCache) {
    const Index count = std::min(kRowsInCache, rows - done);
    for (Index r = 0; r < count; ++r)
      scales[r] = round(x + (done + r) * w.inputs, kOffset, &left[r * width]);
    for (Index j = 0; j < w.outputs; j += kColumns) {
      const Right* panel = reinterpret_cast<const Right*>(w.panels.data()) + j * width;
      for (Index top = 0; top < count; top += kRows) {
        Ints tile[kRows * kVectors];
        const Index fetched = std::min<Index>(top / kRows, kColumns * 4 / 64 - 1);
        const std::uintptr_t next = std::uintptr_t(panel + kColumns * width);
        sum_tile(&left[top * width], panel, width, next + fetched * 64 * width / kDepth, tile);
        for (Index r = top; r < std::min(top + kRows, count); ++r)
          scale_back(w, tile + (r - top) * kVectors, scales[r], j, w.outputs - j,
                     y + (done + r) * w.outputs);
      }
    }
  }
}
