// The Python module. lightdal/crf/_native.pyi has the signatures.
#include "arguments.hpp"
#include "convolution_bindings.hpp"
#include "linear_bindings.hpp"
#include "padded.hpp"

namespace lightdal {
namespace {

// Bits of `wanted`, in the order of lightdal.crf.Analysis. Giving `joins` asks for the last.
enum Field { kLogPartition, kMarginals, kTags, kScores, kEntropy, kConfidence, kSpans, kFields };

template <class T>
py::tuple infer_as(const Array<T>& emissions, py::handle given_offsets, py::handle transitions,
                   py::handle start, py::handle end, py::handle given_joins, unsigned wanted,
                   int threads) {
  const Index tokens = emissions.shape(0), K = count_tags("emissions", emissions);
  const std::vector<Index> offsets = copy_offsets(given_offsets, tokens);
  const ChainArrays<T> arrays(K, transitions, start, end);
  const Kernels& kernels = chosen_kernels();
  const Index N = offsets.size() - 1;
  const auto joins = copy_if_given<std::uint8_t>("joins", given_joins, {K, K}, "(K, K)");
  wanted = (wanted & ~(1u << kSpans)) | unsigned(!joins.empty()) << kSpans;
  auto wants = [&](Field field) { return bool(wanted >> field & 1); };
  const bool best = wants(kTags) || wants(kScores) || wants(kConfidence) || wants(kSpans);
  const bool sums = wanted & ~(1u << kTags | 1u << kScores);

  py::object fields[kFields];
  const std::unique_ptr<double[]> totals(new double[2 * N]);
  Outputs<T> out;
  out.log_partition = sums ? totals.get() : nullptr;
  out.scores = best ? totals.get() + N : nullptr;
  out.marginals = output<T>(wants(kMarginals), fields[kMarginals], {tokens, K});
  out.tags = output<Index>(best, fields[kTags], {tokens});
  out.entropy = output<T>(wants(kEntropy), fields[kEntropy], {N});
  out.confidence = output<T>(wants(kConfidence), fields[kConfidence], {N});
  out.spans = output<T>(wants(kSpans), fields[kSpans], {tokens});
  out.joins = data_or_null(joins);
  T* log_partition = output<T>(sums, fields[kLogPartition], {N});
  T* scores = output<T>(best, fields[kScores], {N});
  const Batch<T> batch{emissions.data(), offsets.data(), N};
  {
    const py::gil_scoped_release released;
    kernels.infer(arrays.chain, batch, out, threads);
    if (sums) round_totals(out.log_partition, N, log_partition);
    if (best) round_totals(out.scores, N, scores);
  }
  py::tuple result(int{kFields});
  for (int i = 0; i < kFields; ++i) result[i] = fields[i] ? fields[i] : py::none();
  return result;
}

py::tuple infer(unsigned wanted, py::handle given, py::handle offsets, py::handle transitions,
                py::handle start, py::handle end, py::handle given_threads, py::handle joins) {
  const py::array emissions = numbers("emissions", given);
  const int threads = thread_count(given_threads);
  check_shape("emissions", emissions, {kAny, kAny}, "(tokens, K)");
  if (emissions.dtype().kind() == 'f' && emissions.itemsize() <= 4)
    return infer_as<float>(emissions, offsets, transitions, start, end, joins, wanted, threads);
  return infer_as<double>(emissions, offsets, transitions, start, end, joins, wanted, threads);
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
  py::class_<Retagger>(module, "Retagger")
      .def(py::init<py::handle, py::handle, Index>())
      .def("tags", &Retagger::tags)
      .def_property_readonly("renewed", &Retagger::renewed);
  module.def("convolve", convolve);
  module.def("convolve_back", convolve_back);
  module.def("isa", [] { return chosen_kernels().name; });
  module.def("supported_isas", supported_isas);
}
