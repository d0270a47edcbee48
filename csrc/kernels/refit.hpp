// Fits a linear CRF tagger: lay its parameters out as theta, minimise, and put them back.

// places[i] is where parameter i lies in theta.
std::vector<Index> places_in(const Likelihood& objective) {
  const Index K = objective.K, D = objective.D;
  std::vector<Index> places(D * K + K * K + 3 * K);
  for (Index d = 0; d < D; ++d)
    for (Index k = 0; k < K; ++k) places[d * K + k] = interleaved(d, k, K);
  std::iota(places.begin() + D * K, places.end(), objective.bias);
  return places;
}

// What the parameters forbid goes into the objective's barrier, and stays zero in theta.
void lay_out(const float* parameters, const float* prior, const std::vector<Index>& places,
             Likelihood& objective, float* theta) {
  std::fill_n(theta, objective.size, 0.0f);
  for (std::size_t i = 0; i < places.size(); ++i) {
    if (parameters[i] == -kInfinity<float>)
      objective.barrier[places[i] - objective.transitions] = parameters[i];
    else
      theta[places[i]] = parameters[i], objective.prior[places[i]] = prior[i];
  }
}

void put_back(const float* theta, const std::vector<Index>& places, float* parameters) {
  for (std::size_t i = 0; i < places.size(); ++i)
    if (parameters[i] != -kInfinity<float>) parameters[i] = theta[places[i]];
}

void refit(const RefitProblem& problem, float* parameters, int threads) {
  Likelihood objective(problem, threads);
  const std::vector<Index> places = places_in(objective);
  Scratch memory;
  float *theta = memory.take<float>(2 * objective.size), *gradient = theta + objective.size;
  lay_out(parameters, problem.prior, places, objective, theta);

  const std::vector<float> diagonal = objective.inverse_curvature();
  const double loss = objective(theta, gradient);
  if (!std::isfinite(loss)) throw InputError("the model's scores on these features overflow");
  minimise(objective, theta, loss, gradient, diagonal.data(), objective.size, problem.iterations,
           problem.tolerance);
  put_back(theta, places, parameters);
}
