// From Python objects to checked arrays; only this file and the bindings know Python. No argument
// may make a kernel read out of bounds, so whatever serves as an index is copied while the GIL is
// held. The checks are here and not in Python because they would outlast a short sentence there.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "checks.hpp"

namespace lightdal {

namespace py = pybind11;

// Contiguous and aligned; converted if need be.
template <class T>
using Array = py::array_t<T, py::array::c_style | py::array::forcecast |
                                 py::detail::npy_api::NPY_ARRAY_ALIGNED_>;
using Shape = std::initializer_list<Index>;
constexpr Index kAny = -1;

template <class T>
bool holds(const py::array& array) {
  return py::isinstance<py::array_t<T>>(array);
}

inline py::array numbers(const char* name, py::handle given, bool whole = false) {
  const py::array array = py::isinstance<py::array>(given)
                              ? py::reinterpret_borrow<py::array>(given)
                              : py::array::ensure(given);
  const char kind = array ? array.dtype().kind() : 'O';
  // NumPy makes floats of an empty list.
  if (kind == 'i' || kind == 'u' || (kind == 'f' && (!whole || array.size() == 0))) return array;
  throw InputError(std::string(name) + " must be an array of " +
                   (whole ? "integers" : "real numbers") + ", not " +
                   (array ? "of " + std::string(py::str(array.dtype()))
                          : "something that NumPy cannot convert"));
}

// OMP_NUM_THREADS is how joblib, torchrun and clusters give a process its share of the cores. It is
// read while the GIL is held, since another Python thread may be changing the environment.
inline int thread_count(py::handle given) {
  if (given.is_none()) {
    const char* text = std::getenv("OMP_NUM_THREADS");
    return text ? int(std::clamp(std::strtol(text, nullptr, 10), 0L, 1024L)) : 0;
  }
  const bool whole = PyIndex_Check(given.ptr()) && !PyBool_Check(given.ptr());
  const Py_ssize_t count = whole ? PyNumber_AsSsize_t(given.ptr(), nullptr) : 0;
  if (count > 0) return int(std::min<Py_ssize_t>(count, 1024));
  PyErr_Clear();
  throw InputError("threads must be a whole number of at least 1, not " +
                   std::string(py::repr(given)));
}

inline void check_shape(const char* name, const py::array& array, Shape shape,
                        const char* meaning) {
  auto agree = [](Index wanted, Index found) { return wanted == kAny || wanted == found; };
  if (std::equal(shape.begin(), shape.end(), array.shape(), array.shape() + array.ndim(), agree))
    return;
  std::string message = std::string(name) + " must have shape " + meaning;
  if (std::count(shape.begin(), shape.end(), kAny) == 0)
    message += " = " + std::string(py::str(py::tuple(py::cast(std::vector<Index>(shape)))));
  throw InputError(message + ", not " + std::string(py::str(array.attr("shape"))));
}

inline Index count_tags(const char* name, const py::array& array) {
  const Index K = array.shape(array.ndim() - 1);
  if (K < 1) throw InputError(std::string(name) + " must have a column for at least one tag");
  return K;
}

inline std::vector<Index> copy_integers(const char* name, py::handle given, Index size,
                                        const char* meaning) {
  const Array<Index> array = numbers(name, given, true);
  check_shape(name, array, {size}, meaning);
  return {array.data(), array.data() + array.size()};
}

// Empty for None.
template <class T>
std::vector<T> copy_if_given(const char* name, py::handle given, Shape shape, const char* meaning) {
  if (given.is_none()) return {};
  const Array<T> array = numbers(name, given);
  check_shape(name, array, shape, meaning);
  return {array.data(), array.data() + array.size()};
}

template <class T>
const T* data_or_null(const std::vector<T>& values) {
  return values.empty() ? nullptr : values.data();
}

inline std::vector<Index> copy_offsets(py::handle given, Index tokens) {
  std::vector<Index> offsets = copy_integers("offsets", given, kAny, "(sentences + 1,)");
  check_offsets(offsets, tokens);
  return offsets;
}

// A new array in `slot` if it is wanted, and its memory or null.
template <class T>
T* output(bool wanted, py::object& slot, Shape shape) {
  if (!wanted) return nullptr;
  py::array_t<T> array{std::vector<py::ssize_t>(shape.begin(), shape.end())};
  slot = array;
  return array.mutable_data();
}

// Owns the memory that a Chain points into. A start or end of None is zero.
template <class T>
class ChainArrays {
 public:
  Chain<T> chain;

  ChainArrays(Index K, py::handle transitions, py::handle start, py::handle end) {
    chain.K = K;
    chain.transitions = keep(0, "transitions", transitions, {K, K}, "(K, K)");
    zeros_.resize(K);
    chain.start = start.is_none() ? zeros_.data() : keep(1, "start", start, {K}, "(K,)");
    chain.end = end.is_none() ? zeros_.data() : keep(2, "end", end, {K}, "(K,)");
  }

 private:
  const T* keep(int slot, const char* name, py::handle given, Shape shape, const char* meaning) {
    const Array<T> array = numbers(name, given);
    check_shape(name, array, shape, meaning);
    check_scores(name, array.data(), array.size());
    kept_[slot] = array;
    return array.data();
  }

  py::object kept_[3];
  std::vector<T> zeros_;
};

}  // namespace lightdal
