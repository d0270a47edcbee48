// The two products between a tall matrix of features and a few tags. Vectors run along the
// features, so no lane is wasted whatever K is, and a token's result does not depend on its place.

constexpr int kFloats = kWidth<float>;
constexpr int kTagsPerBlock = kRegisters * 3 / 8;

// Hands out tiles of rows as float32, zero-padded to a whole number of vectors. Rows that are
// already so are read where they lie.
class Rows {
 public:
  static constexpr int kTile = 32;
  // The length of a tag's weights: a whole number of pairs of vectors.
  static constexpr Index padded(Index D) { return ceil_div(D, 2 * kFloats) * 2 * kFloats; }
  const Index width;
  const float* row[kTile];

  explicit Rows(const Features& features)
      : width(ceil_div(features.D, kFloats) * kFloats), features_(features) {}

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

  std::uintptr_t address(const Index* tokens, Index i) const {
    return std::uintptr_t(features_.data) + (tokens ? tokens[i] : i) * features_.row_stride;
  }
  Index bytes() const { return features_.D * (features_.half ? 2 : 4); }

 private:
  const float* convert(const char* from, float* to) const {
    const Features& f = features_;
    const Index size = f.half ? 2 : 4;
    for (Index d = 0; d < width; d += kFloats) {
      if (f.column_stride == 4 && !f.half) {
        const int words = int(std::clamp<Index>(f.D - d, 0, kFloats));
        store(to + d, load_words(from + std::min(d, f.D) * 4, words));
        continue;
      }
      char gathered[kBytes];
      const char* source = gathered;
      if (f.column_stride == size && d + kFloats <= f.D) {
        source = from + d * size;
        __builtin_prefetch(reinterpret_cast<const void*>(std::uintptr_t(source) + 4096));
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

void interleave(const float* weights, Index D, Index K, float* to) {
  for (Index d = 0; d < Rows::padded(D); ++d)
    for (Index k = 0; k < K; ++k) to[interleaved(d, k, K)] = d < D ? weights[d * K + k] : 0;
}

// emissions (count, K) = rows weights + bias
void project(Rows& rows, const Index* tokens, Index first, Index count, const float* weights,
             const float* bias, Index K, float* emissions, Scratch& scratch) {
  Floats* partial = reinterpret_cast<Floats*>(scratch.take<float>(Rows::kTile * K * kFloats));
  constexpr int kRows = 4, kTags = kRegisters * 3 / 4 / kRows;
  const Index width = rows.width;
  const Index pace =
      ceil_div(rows.bytes() * kFloats, std::max<Index>(width, 1) * ceil_div(K, kTags));
  for (Index done = 0; done < count; done += Rows::kTile) {
    const Index tile = std::min<Index>(Rows::kTile, count - done);
    rows.fetch(tokens, first + done, tile);
    for (Index r = 0; r < tile; r += kRows) {
      // While these rows are multiplied, later ones arrive from memory at an even pace.
      std::uintptr_t later[kRows];
      for (int i = 0; i < kRows; ++i)
        later[i] = rows.address(tokens, first + std::min(done + r + i + 2 * kRows, count - 1));
      in_blocks<kTags>(K, [=, &rows, &later](auto size, Index tag) {
        Index ahead = rows.bytes() * tag / K;
        Floats sums[kRows][size];
        LIGHTDAL_UNROLL for (int i = 0; i < kRows * size.value; ++i) {
          sums[i / size][i % size] = Floats{bias[tag + i % size]};
        }
        const float* w = weights + tag * kFloats;
        for (Index d = 0; d < width; d += kFloats, w += K * kFloats) {
          __builtin_prefetch(
              reinterpret_cast<void*>(later[std::size_t(d) / kFloats % kRows] + ahead));
          ahead += pace;
          LIGHTDAL_UNROLL for (int i = 0; i < kRows; ++i) {
            const Floats x = load(rows.row[r + i] + d);
            LIGHTDAL_UNROLL for (int k = 0; k < size.value; ++k) {
              sums[i][k] = fma(x, load(w + k * kFloats), sums[i][k]);
            }
          }
        }
        LIGHTDAL_UNROLL for (int i = 0; i < kRows * size.value; ++i) {
          partial[(r + i / size) * K + tag + i % size] = sums[i / size][i % size];
        }
      });
    }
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
        const Index second = d + kFloats < width ? kFloats : 0;  // The last vector may be alone.
        Floats a[size], b[size];
        LIGHTDAL_UNROLL for (int k = 0; k < size.value; ++k) {
          a[k] = load(left + k * kFloats), b[k] = load(right + k * kFloats);
        }
        for (Index r = 0; r < tile; ++r) {
          const Floats x = load(rows.row[r] + d), y = load(rows.row[r] + d + second);
          LIGHTDAL_UNROLL for (int k = 0; k < size.value; ++k) {
            const Floats weight = splat(delta[(done + r) * K + tag + k]);
            a[k] = fma(x, weight, a[k]), b[k] = fma(y, weight, b[k]);
          }
        }
        LIGHTDAL_UNROLL for (int k = 0; k < size.value; ++k) {
          store(left + k * kFloats, a[k]);
          if (second) store(right + k * kFloats, b[k]);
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
  interleave(weights, features.D, K, packed);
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
