// L-BFGS with a diagonal preconditioner. Every vector has n floats, a multiple of 2 kFloats.

double dot(const float* a, const float* b, Index n) {
  Floats even{}, odd{};
  for (Index i = 0; i < n; i += 2 * kFloats) {
    even = fma(load(a + i), load(b + i), even);
    odd = fma(load(a + i + kFloats), load(b + i + kFloats), odd);
  }
  double sum = 0;
  for (int i = 0; i < kFloats; ++i) sum += even[i] + odd[i];
  return sum;
}

// to = from + weight step
void add_scaled(float* to, const float* from, double weight, const float* step, Index n) {
  for (Index i = 0; i < n; i += kFloats)
    store(to + i, fma(splat(float(weight)), load(step + i), load(from + i)));
}

void multiply(float* to, const float* a, const float* b, Index n) {
  for (Index i = 0; i < n; i += kFloats) store(to + i, load(a + i) * load(b + i));
}

// Moves x downhill on objective(x, gradient), whose value and gradient at x are given. `diagonal`
// guesses the inverse Hessian. Stops early once a step promises less than `tolerance` of the value.
// The objective may be NaN or infinite at a trial point, which only shortens the step.
template <class Objective>
void minimise(Objective& objective, float* x, double value, float* gradient, const float* diagonal,
              Index n, Index iterations, double tolerance) {
  constexpr int kMemory = 10, kTrials = 30;
  Scratch memory;
  float *steps = memory.take<float>((2 * kMemory + 3) * n), *changes = steps + kMemory * n;
  float *uphill = changes + kMemory * n, *trial = uphill + n, *trial_gradient = trial + n;
  double curvature[kMemory], weight[kMemory], scale = 1;
  Index stored = 0;

  for (Index iteration = 0; iteration < iterations; ++iteration) {
    // The two-loop recursion: uphill = H gradient.
    const Index oldest = std::max<Index>(0, stored - kMemory);
    std::copy_n(gradient, n, uphill);
    for (Index i = stored - 1; i >= oldest; --i) {
      const Index m = i % kMemory;
      weight[m] = dot(steps + m * n, uphill, n) / curvature[m];
      add_scaled(uphill, uphill, -weight[m], changes + m * n, n);
    }
    multiply(uphill, uphill, diagonal, n);
    add_scaled(uphill, uphill, scale - 1, uphill, n);
    for (Index i = oldest; i < stored; ++i) {
      const Index m = i % kMemory;
      const double correction = dot(changes + m * n, uphill, n) / curvature[m];
      add_scaled(uphill, uphill, weight[m] - correction, steps + m * n, n);
    }
    const double slope = dot(gradient, uphill, n);
    if (!(slope > tolerance * std::max(value, 1.0))) return;

    // Backtrack to Armijo's condition, guided by the parabola through what is known.
    double length = 1, reached;
    for (int tries = 1;; ++tries) {
      add_scaled(trial, x, -length, uphill, n);
      reached = objective(trial, trial_gradient);
      if (std::isfinite(reached) && reached <= value - 1e-4 * length * slope) break;
      // A gain this small is lost in float32's rounding.
      if (tries == kTrials || length * slope < 1e-8 * value) return;
      const double best = length * slope / (2 * (reached - value + length * slope));
      length *= best > 0.1 ? std::min(best, 0.5) : 0.1;
    }

    add_scaled(uphill, trial, -1, x, n);
    std::copy_n(trial, n, x);
    add_scaled(trial, trial_gradient, -1, gradient, n);
    std::copy_n(trial_gradient, n, gradient);
    value = reached;
    // Partial labels make the loss non-convex; a pair that curves the wrong way is left out.
    if (const double product = dot(uphill, trial, n); product > 0) {
      const Index m = stored++ % kMemory;
      std::copy_n(uphill, n, steps + m * n);
      std::copy_n(trial, n, changes + m * n);
      multiply(uphill, trial, diagonal, n);
      curvature[m] = product;
      scale = product / dot(uphill, trial, n);
    }
  }
}
