// The kernels, written once. Each ISA's unit includes them inside an anonymous namespace, after
// prelude.hpp and after defining its vectors and the primitives listed in isa_baseline.cpp.
// clang-format off
#include "simd.hpp"
#include "layouts.hpp"
#include "viterbi.hpp"
#include "forward_backward.hpp"
#include "infer.hpp"
#include "dense.hpp"
#include "lbfgs.hpp"
#include "evidence.hpp"
#include "likelihood.hpp"
#include "refit.hpp"
#include "retag.hpp"
#include "convolution.hpp"
