// The two products between a tall matrix of features and a few tags. Vectors run along the
// features, so no lane is wasted whatever K is, and a token's result does not depend on its place.

constexpr int kFloats = kWidth<float>;
constexpr int kTagsPerBlock = kRegisters * 3 / 8;

// Rows mostly follow each other, and the hardware alone does not look far enough ahead.
LIGHTDAL_INLINE void read_ahead(const void* from) {
  __builtin_prefetch(reinterpret_cast<const void*>(std::uintptr_t(from) + 4096));
}

// Hands out tiles of rows as float32, zero-padded to a whole number of vector pairs. Rows that are
// already so are read where they lie.
class Rows {
 public:
  static constexpr int kTile = 32;
  static constexpr Index padded(Index D) { return ceil_div(D, 2 * kFloats) * 2 * kFloats; }
  const Index width;
  const float* row[kTile];

  explicit Rows(const Features& features) : width(padded(features.D)), features_(features) {}

  // Tokens first to first + count, looked up in `tokens` if given. The last one fills the tile.
  void fetch(const Index* tokens, Index first, Index count) {
    const Features& f = features_;
    const bool in_place = !f.half && f.D == width && f.column_stride == 4 &&
                          (std::uintptr_t(f.data) | f.row_stride) % 4 == 0;
    float* stage = in_place ? nullptr : stage_.take<float>(kTile * width);
    for (Index r = 0; r < count; ++r) {
      const char* from = f.data + (tokens ? tokens[first + r] : first + r) * f.row_stride;
      row[r] = in_place ? reinterpret_cast<const float*>(from) : convert(from, stage + r * width);
    }
    std::fill(row + count, row + kTile, row[count - 1]);
  }

 private:
  const float* convert(const char* from, float* to) const {
    const Features& f = features_;
    const Index size = f.half ? 2 : 4;
    for (Index d = 0; d < width; d += kFloats) {
      char gathered[kBytes];
      const char* source = gathered;
      if (f.column_stride == size && d + kFloats <= f.D) {
        source = from + d * size;
        read_ahead(source);
      } else {
        std::memset(gathered, 0, kBytes);
        for (Index i = d; i < std::min(d + kFloats, f.D); ++i)
          std::memcpy(gathered + (i - d) * size, from + i * f.column_stride, f.half ? 2 : 4);
      }
      store(to + d, f.half ? load_halves(source) : load_words(source, kFloats));
    }
    return to;
  }

  const Features& features_;
  Scratch stage_;
};

// Weights are kept as (width / lanes, K) vectors: where weight (d, k) lies among them.
constexpr Index interleaved(Index d, Index k, Index K) {
  return (d / kFloats * K + k) * kFloats + d % kFloats;
}

// emissions (count, K) = rows weights + bias
void project(Rows& rows, const Index* tokens, Index first, Index count, const float* weights,
             const float* bias, Index K, float* emissions, Scratch& scratch) {
  Floats* partial = reinterpret_cast<Floats*>(scratch.take<float>(Rows::kTile * K * kFloats));
  const Index width = rows.width;
  for (Index done = 0; done < count; done += Rows::kTile) {
    const Index tile = std::min<Index>(Rows::kTile, count - done);
    rows.fetch(tokens, first + done, tile);
    in_blocks<kTagsPerBlock>(K, [=, &rows](auto size, Index tag) {
      for (Index r = 0; r < tile; r += 2) {
        const float *upper = rows.row[r], *lower = rows.row[r + 1];
        Floats a[size], b[size];
        LIGHTDAL_UNROLL for (int k = 0; k < size.value; ++k) a[k] = b[k] = Floats{bias[tag + k]};
        for (Index d = 0; d < width; d += kFloats) {
          const Floats x = load(upper + d), y = load(lower + d);
          read_ahead(upper + d), read_ahead(lower + d);
          LIGHTDAL_UNROLL for (int k = 0; k < size.value; ++k) {
            const Floats w = load(weights + d * K + (tag + k) * kFloats);
            a[k] = fma(x, w, a[k]), b[k] = fma(y, w, b[k]);
          }
        }
        LIGHTDAL_UNROLL for (int k = 0; k < size.value; ++k) {
          partial[r * K + tag + k] = a[k], partial[(r + 1) * K + tag + k] = b[k];
        }
      }
    });
    for (Index i = 0; i < tile * K; i += kFloats)
      store(emissions + done * K, i, tile * K, lane_sums(partial + i));
  }
}

// gradient += rows^T delta, for delta (count, K) and a gradient laid out like the weights.
void back_project(Rows& rows, const Index* tokens, Index count, const float* delta, Index K,
                  float* gradient) {
  const Index width = rows.width;
  for (Index done = 0; done < count; done += Rows::kTile) {
    const Index tile = std::min<Index>(Rows::kTile, count - done);
    rows.fetch(tokens, done, tile);
    in_blocks<kTagsPerBlock>(K, [=, &rows](auto size, Index tag) {
      for (Index d = 0; d < width; d += 2 * kFloats) {
        float *left = gradient + d * K + tag * kFloats, *right = left + K * kFloats;
        Floats a[size], b[size];
        LIGHTDAL_UNROLL for (int k = 0; k < size.value; ++k) {
          a[k] = load(left + k * kFloats), b[k] = load(right + k * kFloats);
        }
        for (Index r = 0; r < tile; ++r) {
          const Floats x = load(rows.row[r] + d), y = load(rows.row[r] + d + kFloats);
          LIGHTDAL_UNROLL for (int k = 0; k < size.value; ++k) {
            const Floats weight = splat(delta[(done + r) * K + tag + k]);
            a[k] = fma(x, weight, a[k]), b[k] = fma(y, weight, b[k]);
          }
        }
        LIGHTDAL_UNROLL for (int k = 0; k < size.value; ++k) {
          store(left + k * kFloats, a[k]), store(right + k * kFloats, b[k]);
        }
      }
    });
  }
}

void emit(const Features& features, const float* weights, const float* bias, Index K,
          float* emissions, int threads) {
  constexpr Index kTokensPerTask = 2048;
  const Index T = features.tokens, width = Rows::padded(features.D);
  Scratch memory;
  float* packed = memory.take<float>(width * K);
  for (Index d = 0; d < width; ++d)
    for (Index k = 0; k < K; ++k)
      packed[interleaved(d, k, K)] = d < features.D ? weights[d * K + k] : 0;
  const int workers = threads_for(double(T) * width * K / kFloats, threads);
  std::vector<Scratch> scratch(workers);
  parallel_for(ceil_div(T, kTokensPerTask), workers, [&](Index task, int worker) {
    const FlushSubnormals flush;
    const Index first = task * kTokensPerTask;
    Rows rows(features);
    project(rows, nullptr, first, std::min(kTokensPerTask, T - first), packed, bias, K,
            emissions + first * K, scratch[worker]);
  });
}
