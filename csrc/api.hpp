// What the kernels compute, and the table through which each instruction set offers them.
#pragma once

#include <cstdint>
#include <limits>
#include <stdexcept>
#include <string>
#include <vector>

namespace lightdal {

using Index = std::int64_t;

template <class T>
constexpr T kInfinity = std::numeric_limits<T>::infinity();
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();

// The caller's mistake; Python sees lightdal.errors.InputError.
struct InputError : std::invalid_argument {
  using std::invalid_argument::invalid_argument;
};

// The scores that all sentences share. -inf forbids.
template <class T>
struct Chain {
  Index K;
  const T* transitions;  // (K, K), from row to column
  const T* start;        // (K,)
  const T* end;          // (K,)
};

// Sentence s is rows offsets[s] to offsets[s + 1] of the emissions.
template <class T>
struct Batch {
  const T* emissions;    // (tokens, K)
  const Index* offsets;  // (sentences + 1,)
  Index sentences;
};

// Null means not wanted. log_partition asks for forward-backward and scores for Viterbi; the
// fields under each need it. Both are NaN for a sentence with a NaN or +inf emission and -inf for
// one with no allowed path, and the sentence's other outputs are then meaningless.
template <class T>
struct Outputs {
  double* log_partition = nullptr;      // (sentences,)
  T* marginals = nullptr;               // (tokens, K)
  T* entropy = nullptr;                 // (sentences,)
  T* counts = nullptr;                  // (sentences, K, K), expected uses of each transition
  double* scores = nullptr;             // (sentences,)
  Index* tags = nullptr;                // (tokens,), always together with scores
  T* confidence = nullptr;              // (sentences,), needs both passes
  T* spans = nullptr;                   // (tokens,), needs both passes and joins: see spans.hpp
  const std::uint8_t* joins = nullptr;  // (K, K): whether the column's tag goes on the row's span
};

// A float32 or float16 matrix where it lies, with strides in bytes and no promise of alignment.
struct Features {
  const char* data;
  Index tokens, D, row_stride, column_stride;
  bool half;
};

// What is known of each token. evidence.hpp says what a weight means.
struct Labels {
  Index K;
  const Index* tags;                      // (tokens,), -1 where unknown
  const std::uint8_t* allowed = nullptr;  // (tokens, K): what an unknown tag may be. Null: any
  const float* weights = nullptr;         // (tokens,). Null: 1

  float weight(Index t) const { return weights ? weights[t] : 1; }
  bool allows(Index t, Index k) const {
    return weight(t) == 0 || (tags[t] >= 0 ? k == tags[t] : !allowed || allowed[t * K + k]);
  }
  bool tells(Index t) const {
    if (tags[t] >= 0) return weight(t) > 0;
    for (Index k = 0; allowed && k < K; ++k)
      if (!allows(t, k)) return true;
    return false;
  }
};

// A linear tagger's parameters are one vector: weights (D, K), bias (K,), transitions (K, K),
// start (K,), end (K,).
struct RefitProblem {
  Features features;
  const Index* offsets;
  Index sentences;
  Labels labels;
  const float* prior;
  double l2, tolerance;
  Index iterations;
  const float* coupling = nullptr;  // (K, K), symmetric: see likelihood.hpp. Null: the identity
};

// A text that is tagged again and again, and what retag.hpp remembers of it between the calls.
struct Retagged {
  static constexpr Index kVersions = 32;
  Features features;
  std::vector<Index> offsets;
  Index calls = 0, renewed = 0;                      // The emissions that were computed, in tokens.
  std::vector<float> versions{};                     // A ring of the latest weights and biases.
  std::vector<std::uint8_t> version_of{};            // (tokens,)
  std::vector<Index> tags{};                         // (tokens,)
  std::vector<float> norms{}, emissions{}, hoped{};  // (tokens,), then (tokens, K)
};

// Window i is the `size` floats from i * step on. Sentence s has windows starts[s] to starts[s +
// 1].
struct Windows {
  const float* values;
  Index step, size;
  const Index* starts;
  Index sentences;
};

// Everywhere, threads == 0 means the default of threads.hpp.
struct Kernels {
  const char* name;
  void (*infer32)(const Chain<float>&, const Batch<float>&, const Outputs<float>&, int threads);
  void (*infer64)(const Chain<double>&, const Batch<double>&, const Outputs<double>&, int threads);
  void (*emit)(const Features&, const float* weights, const float* bias, Index K, float* emissions,
               int threads);
  void (*refit)(const RefitProblem&, float* parameters, int threads);
  void (*retag)(Retagged&, const Chain<float>&, const float* weights, const float* bias,
                Index* tags, int threads);
  void (*convolve)(const Windows&, const float* weights, Index F, float* largest, Index* where);
  void (*convolve_back)(const Windows&, const Index* where, const float* upstream, Index F,
                        float* gradient);

  void infer(const Chain<float>& c, const Batch<float>& b, const Outputs<float>& o, int n) const {
    infer32(c, b, o, n);
  }
  void infer(const Chain<double>& c, const Batch<double>& b, const Outputs<double>& o,
             int n) const {
    infer64(c, b, o, n);
  }
};

extern const Kernels kBaseline, kAvx2, kAvx512;

std::vector<const Kernels*> supported_kernels();  // Slowest first.
const Kernels& chosen_kernels();                  // The fastest, or the one LIGHTDAL_ISA names.

// Forward-backward on sentence s in log space: slow, and right at any scale.
template <class T>
void infer_in_log_space(const Chain<T>&, const Batch<T>&, const Outputs<T>&, Index s);

}  // namespace lightdal
