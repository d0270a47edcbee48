// The only file that knows Python. Every shape is checked here, so that no argument can make a
// kernel read out of bounds. Whatever serves as an index is copied before the GIL is released.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <optional>

#include "padded.hpp"

namespace py = pybind11;

namespace lightdal {
namespace {

// Contiguous and aligned; converted if need be.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast |
                                 py::detail::npy_api::NPY_ARRAY_ALIGNED_>;
using Shape = std::initializer_list<Index>;
constexpr Index kAny = -1;

void check_shape(const char* name, const py::array& array, Shape shape, const char* meaning) {
  auto agree = [](Index wanted, Index found) { return wanted == kAny || wanted == found; };
  if (std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim(), agree))
    return;
  std::string message = std::string(name) + " must have shape " + meaning;
  if (std::count(shape.begin(), shape.end(), kAny) == 0)
    message += " = " + std::string(py::str(py::tuple(py::cast(std::vector<Index>(shape)))));
  throw InputError(message + ", not " + std::string(py::str(array.attr("shape"))));
}

template <class T>
bool holds(const py::array& array) {
  return py::isinstance<py::array_t<T>>(array);
}

Index count_tags(const char* name, const py::array& array) {
  const Index K = array.shape(array.ndim() - 1);
  if (K < 1) throw InputError(std::string(name) + " must have a column for at least one tag");
  return K;
}

std::vector<Index> copy_offsets(const Array<Index>& array, Index tokens) {
  check_shape("offsets", array, {kAny}, "(sentences + 1,)");
  std::vector<Index> offsets(array.data(), array.data() + array.size());
  check_offsets(offsets, tokens);
  return offsets;
}

// Owns the arrays that a Chain points into. A missing start or end is zero.
template <class T>
struct ChainArrays {
  Array<T> transitions, start, end;
  Chain<T> chain;

  ChainArrays(Index K, const py::array& matrix, const std::optional<py::array>& first,
              const std::optional<py::array>& last)
      : transitions(scores("transitions", matrix, {K, K}, "(K, K)")),
        start(first ? scores("start", *first, {K}, "(K,)") : zeros(K)),
        end(last ? scores("end", *last, {K}, "(K,)") : zeros(K)),
        chain{K, transitions.data(), start.data(), end.data()} {}

  static Array<T> scores(const char* name, const py::array& given, Shape shape, const char* text) {
    check_shape(name, given, shape, text);
    const Array<T> array(given);
    check_scores(name, array.data(), array.size());
    return array;
  }
  static Array<T> zeros(Index K) {
    Array<T> array(K);
    std::fill_n(array.mutable_data(), K, T(0));
    return array;
  }
};

// A new array in `slot` if it is wanted, and its memory or null.
template <class T>
T* output(bool wanted, py::object& slot, Shape shape) {
  if (!wanted) return nullptr;
  py::array_t<T> array{std::vector<py::ssize_t>(shape.begin(), shape.end())};
  slot = array;
  return array.mutable_data();
}

// Bits of `wanted`, in the order of lightdal.crf.Analysis.
enum Field { kLogPartition, kMarginals, kTags, kScores, kEntropy, kConfidence, kFields };

template <class T>
std::vector<py::object> infer_as(const Array<T>& emissions, const Array<Index>& given_offsets,
                                 const py::array& transitions,
                                 const std::optional<py::array>& start,
                                 const std::optional<py::array>& end, unsigned wanted,
                                 int threads) {
  const Index tokens = emissions.shape(0), K = count_tags("emissions", emissions);
  const std::vector<Index> offsets = copy_offsets(given_offsets, tokens);
  const ChainArrays<T> arrays(K, transitions, start, end);
  const Kernels& kernels = chosen_kernels();
  const Index N = offsets.size() - 1;
  auto wants = [&](Field field) { return bool(wanted >> field & 1); };
  const bool best = wants(kTags) || wants(kScores) || wants(kConfidence);
  const bool sums = wanted & ~(1u << kTags | 1u << kScores);

  std::vector<py::object> fields(kFields, py::none());
  const std::unique_ptr<double[]> totals(new double[2 * N]);
  Outputs<T> out;
  out.log_partition = sums ? totals.get() : nullptr;
  out.scores = best ? totals.get() + N : nullptr;
  out.marginals = output<T>(wants(kMarginals), fields[kMarginals], {tokens, K});
  out.tags = output<Index>(best, fields[kTags], {tokens});
  out.entropy = output<T>(wants(kEntropy), fields[kEntropy], {N});
  out.confidence = output<T>(wants(kConfidence), fields[kConfidence], {N});
  T* log_partition = output<T>(sums, fields[kLogPartition], {N});
  T* scores = output<T>(best, fields[kScores], {N});
  const Batch<T> batch{emissions.data(), offsets.data(), N};
  {
    const py::gil_scoped_release released;
    kernels.infer(arrays.chain, batch, out, threads);
    if (sums) round_totals(out.log_partition, N, log_partition);
    if (best) round_totals(out.scores, N, scores);
  }
  return fields;
}

std::vector<py::object> infer(const py::array& emissions, const Array<Index>& offsets,
                              const py::array& transitions, const std::optional<py::array>& start,
                              const std::optional<py::array>& end, unsigned wanted, int threads) {
  check_shape("emissions", emissions, {kAny, kAny}, "(tokens, K)");
  if (emissions.dtype().kind() == 'f' && emissions.itemsize() <= 4)
    return infer_as<float>(emissions, offsets, transitions, start, end, wanted, threads);
  return infer_as<double>(emissions, offsets, transitions, start, end, wanted, threads);
}

template <class T>
Strided<T> strided(const char* name, const py::array& array) {
  if (!holds<T>(array)) throw InputError(std::string(name) + " has the wrong dtype");
  Strided<T> view{static_cast<const char*>(array.data())};
  std::copy_n(array.strides(), array.ndim(), view.strides);
  return view;
}

template <class T>
py::tuple loss_as(const py::array& emissions, const std::optional<py::array>& tags,
                  const std::optional<py::array>& mask, const ChainArrays<T>& arrays,
                  bool gradients, int threads) {
  const Index N = emissions.shape(0), positions = emissions.shape(1), K = arrays.chain.K;
  Padded<T> padded{N, positions, strided<T>("emissions", emissions), {}, {}};
  if (tags) {
    check_shape("tags", *tags, {N, positions}, "(sentences, positions)");
    padded.tags = strided<Index>("tags", *tags);
  }
  if (mask) {
    check_shape("mask", *mask, {N, positions}, "(sentences, positions)");
    padded.mask = strided<bool>("mask", *mask);
  }
  const Kernels& kernels = chosen_kernels();
  py::object results[3];
  T* losses = output<T>(true, results[0], {N});
  T* d_emissions = output<T>(true, results[1], {gradients ? N : 0, positions, K});
  T* d_chain = output<T>(true, results[2], {gradients ? N : 0, K + 2, K});
  {
    const py::gil_scoped_release released;
    padded_loss(kernels, arrays.chain, padded, losses, gradients ? d_emissions : nullptr, d_chain,
                threads);
  }
  return py::make_tuple(results[0], results[1], results[2]);
}

py::tuple loss(const py::array& emissions, const std::optional<py::array>& tags,
               const std::optional<py::array>& mask, const py::array& transitions,
               const py::array& start, const py::array& end, bool gradients, int threads) {
  check_shape("emissions", emissions, {kAny, kAny, kAny}, "(sentences, positions, K)");
  const Index K = count_tags("emissions", emissions);
  if (holds<float>(emissions))
    return loss_as<float>(emissions, tags, mask, {K, transitions, start, end}, gradients, threads);
  return loss_as<double>(emissions, tags, mask, {K, transitions, start, end}, gradients, threads);
}

Features view_features(const py::array& array) {
  check_shape("features", array, {kAny, kAny}, "(tokens, D)");
  const bool half = array.dtype().equal(py::dtype("float16"));
  if (!half && !holds<float>(array)) throw InputError("features must be float32 or float16");
  const char* data = static_cast<const char*>(array.data());
  return {data, array.shape(0), array.shape(1), array.strides(0), array.strides(1), half};
}

py::object emit(const py::array& given, const Array<float>& weights, const Array<float>& bias,
                int threads) {
  const Features features = view_features(given);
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

using Linear = std::array<Array<float>, 5>;

std::vector<float> flatten(const Linear& model, Index D, Index K) {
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

py::array_t<float> refit(const py::array& given, const Array<Index>& given_offsets,
                         const Array<Index>& given_tags, const Linear& model, const Linear& prior,
                         double l2, Index iterations, double tolerance, int threads) {
  const Features features = view_features(given);
  const std::vector<Index> offsets = copy_offsets(given_offsets, features.tokens);
  check_shape("tags", given_tags, {features.tokens}, "(tokens,)");
  const std::vector<Index> tags(given_tags.data(), given_tags.data() + features.tokens);
  check_shape("weights", model[0], {kAny, kAny}, "(D, K)");
  const Index N = offsets.size() - 1, K = count_tags("weights", model[0]);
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
      check_labels(chain, tags.data() + offsets[s], offsets[s + 1] - offsets[s], s);
    kernels.refit(
        {features, offsets.data(), N, tags.data(), K, centre.data(), l2, tolerance, iterations},
        parameters.data(), threads);
  }
  return py::array_t<float>(parameters.size(), parameters.data());
}

std::vector<std::string> supported_isas() {
  std::vector<std::string> names;
  for (const Kernels* kernels : supported_kernels()) names.push_back(kernels->name);
  return names;
}

void translate(std::exception_ptr thrown) {
  try {
    if (thrown) std::rethrow_exception(thrown);
  } catch (const InputError& error) {
    py::set_error(py::module_::import("lightdal.errors").attr("InputError"), error.what());
  }
}

}  // namespace
}  // namespace lightdal

PYBIND11_MODULE(_native, module) {
  using namespace lightdal;
  py::register_local_exception_translator(translate);
  module.def("infer", infer);
  module.def("loss", loss);
  module.def("emit", emit);
  module.def("refit", refit);
  module.def("isa", [] { return chosen_kernels().name; });
  module.def("supported_isas", supported_isas);
}
