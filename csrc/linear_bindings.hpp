// A linear tagger on fixed features, for Python: emit, refit and Retagger.
#pragma once

#include <array>
#include <mutex>

#include "arguments.hpp"

namespace lightdal {
namespace {

// Any dtype but float32 and float16 is converted, and `array` then owns the copy.
Features view_features(py::array& array) {
  check_shape("features", array, {kAny, kAny}, "(tokens, D)");
  const bool half = array.dtype().equal(py::dtype("float16"));
  if (!half && !holds<float>(array)) array = Array<float>(array);
  const char* data = static_cast<const char*>(array.data());
  return {data, array.shape(0), array.shape(1), array.strides(0), array.strides(1), half};
}

py::object emit(py::handle given, py::handle given_weights, py::handle given_bias,
                py::handle given_threads) {
  const Array<float> weights = numbers("weights", given_weights),
                     bias = numbers("bias", given_bias);
  const int threads = thread_count(given_threads);
  py::array array = numbers("features", given);
  const Features features = view_features(array);
  check_shape("weights", weights, {kAny, kAny}, "(D, K)");
  const Index K = count_tags("weights", weights);
  check_shape("weights", weights, {features.D, K}, "(D, K)");
  check_shape("bias", bias, {K}, "(K,)");
  const Kernels& kernels = chosen_kernels();
  py::object result;
  float* emissions = output<float>(true, result, {features.tokens, K});
  {
    const py::gil_scoped_release released;
    kernels.emit(features, weights.data(), bias.data(), K, emissions, threads);
  }
  return result;
}

using Linear = std::array<py::object, 5>;

std::vector<float> flatten(const Linear& given, Index D, Index K) {
  const char* names[] = {"weights", "bias", "transitions", "start", "end"};
  std::vector<Array<float>> model;
  for (int i = 0; i < 5; ++i) model.emplace_back(numbers(names[i], given[i]));
  check_shape("weights", model[0], {D, K}, "(D, K)");
  check_shape("bias", model[1], {K}, "(K,)");
  const ChainArrays<float> checked(K, model[2], model[3], model[4]);
  std::vector<float> flat;
  for (const Array<float>& part : model)
    flat.insert(flat.end(), part.data(), part.data() + part.size());
  for (Index i = 0; i < D * K + K; ++i)
    if (!std::isfinite(flat[i])) throw InputError("weights and bias must be finite");
  return flat;
}

py::array_t<float> refit(py::handle given, py::handle given_offsets, py::handle given_tags,
                         py::handle given_allowed, py::handle given_weights, const Linear& model,
                         const Linear& prior, double l2, py::handle given_coupling,
                         Index iterations, double tolerance, py::handle given_threads) {
  const int threads = thread_count(given_threads);
  py::array array = numbers("features", given);
  const Features features = view_features(array);
  const std::vector<Index> offsets = copy_offsets(given_offsets, features.tokens);
  const std::vector<Index> tags = copy_integers("tags", given_tags, features.tokens, "(tokens,)");
  const py::array weights = numbers("weights", model[0]);
  check_shape("weights", weights, {kAny, kAny}, "(D, K)");
  const Index N = offsets.size() - 1, K = count_tags("weights", weights);
  const Index T = features.tokens;
  const auto allowed = copy_if_given<std::uint8_t>("allowed", given_allowed, {T, K}, "(tokens, K)");
  const auto token_weights = copy_if_given<float>("weights", given_weights, {T}, "(tokens,)");
  const auto coupling = copy_if_given<float>("coupling", given_coupling, {K, K}, "(K, K)");
  const Labels labels{K, tags.data(), data_or_null(allowed), data_or_null(token_weights)};
  std::vector<float> parameters = flatten(model, features.D, K);
  const std::vector<float> centre = flatten(prior, features.D, K);
  for (std::size_t i = 0; i < centre.size(); ++i)
    if (std::isinf(centre[i]) && !std::isinf(parameters[i]))
      throw InputError("the prior forbids a transition that the model allows");
  const Kernels& kernels = chosen_kernels();
  {
    const py::gil_scoped_release released;
    const float* scores = parameters.data() + features.D * K + K;
    const Chain<float> chain{K, scores, scores + K * K, scores + K * K + K};
    for (Index s = 0; s < N; ++s)
      check_labels(chain, labels, offsets[s], offsets[s + 1] - offsets[s], s);
    kernels.refit({features, offsets.data(), N, labels, centre.data(), l2, tolerance, iterations,
                   data_or_null(coupling)},
                  parameters.data(), threads);
  }
  return py::array_t<float>(parameters.size(), parameters.data());
}

class Retagger {
 public:
  Retagger(py::handle features, py::handle offsets, Index K)
      : array_(numbers("features", features)), text_{view_features(array_), {}}, K(K) {
    text_.offsets = copy_offsets(offsets, text_.features.tokens);
    if (K < 1) throw InputError("there must be at least one tag");
  }

  py::object tags(const Linear& model, py::handle given_threads) {
    const int threads = thread_count(given_threads);
    const std::vector<float> parameters = flatten(model, text_.features.D, K);
    const float *bias = &parameters[text_.features.D * K], *scores = bias + K;
    py::object result;
    Index* tags = output<Index>(true, result, {text_.features.tokens});
    const Chain<float> chain{K, scores, scores + K * K, scores + K * K + K};
    {
      const py::gil_scoped_release released;
      const std::lock_guard lock(mutex_);
      kernels_.retag(text_, chain, parameters.data(), bias, tags, threads);
    }
    return result;
  }

  Index renewed() const { return text_.renewed; }

 private:
  py::array array_;
  Retagged text_;
  const Index K;
  const Kernels& kernels_ = chosen_kernels();
  std::mutex mutex_;
};

}  // namespace
}  // namespace lightdal
