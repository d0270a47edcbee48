// The Python module. lightdal/encoders/_int8.pyi has the signatures.
#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <string>

#include "api.hpp"

namespace lightdal::int8 {
namespace {

namespace py = pybind11;
using Array = py::array_t<float, py::array::c_style | py::array::forcecast |
                                     py::detail::npy_api::NPY_ARRAY_ALIGNED_>;

constexpr Index kMostInputs = 1 << 16;  // Sums of 255 * 127 for each still fit in 32 bits.

std::vector<const Kernels*> supported() {
  std::vector<const Kernels*> found;
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) found.push_back(&kAvx2);
  if (__builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512vnni"))
    found.push_back(&kVnni);
#endif
  return found;
}

std::vector<std::string> supported_isas() {
  std::vector<std::string> names;
  for (const Kernels* kernels : supported()) names.push_back(kernels->name);
  return names;
}

class Dense {
 public:
  Dense(const Array& weights, const Array& bias, const std::string& isa) {
    for (const Kernels* kernels : supported())
      if (isa == kernels->name) kernels_ = kernels;
    if (!kernels_) throw py::value_error("this CPU cannot run " + isa);
    if (weights.ndim() != 2 || bias.ndim() != 1 || bias.shape(0) != weights.shape(0))
      throw py::value_error("expected weights (outputs, inputs) and a bias (outputs,)");
    if (weights.shape(1) < 1 || weights.shape(1) > kMostInputs)
      throw py::value_error("a layer must have 1 to 65,536 inputs");
    weights_ = kernels_->pack(weights.data(), bias.data(), weights.shape(0), weights.shape(1));
  }

  Array operator()(const Array& x) const {
    if (x.ndim() != 2 || x.shape(1) != weights_.inputs)
      throw py::value_error("expected rows of " + std::to_string(weights_.inputs) + " numbers");
    const Index rows = x.shape(0);
    Array y({rows, weights_.outputs});
    const float* from = x.data();
    float* to = y.mutable_data();
    {
      const py::gil_scoped_release released;
      kernels_->multiply(weights_, from, rows, to);
    }
    return y;
  }

 private:
  const Kernels* kernels_ = nullptr;
  Weights weights_;
};

}  // namespace
}  // namespace lightdal::int8

PYBIND11_MODULE(_int8, module) {
  using namespace lightdal::int8;
  py::class_<Dense>(module, "Dense")
      .def(py::init<const Array&, const Array&, const std::string&>())
      .def("__call__", &Dense::operator());
  module.def("supported_isas", supported_isas);
}
