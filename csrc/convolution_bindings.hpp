// Filters over windows of rows, pooled by their maximum, for Python.
#pragma once

#include "arguments.hpp"

namespace lightdal {
namespace {

// Owns the memory that a Windows points into. A window is `width` rows, and there is one at each.
struct WindowArrays {
  const Array<float> rows;
  std::vector<Index> starts;
  Windows windows;

  WindowArrays(py::handle given_rows, py::handle given_starts, Index width)
      : rows(numbers("rows", given_rows)) {
    check_shape("rows", rows, {kAny, kAny}, "(rows, channels)");
    if (width < 1 || width > rows.shape(0) + 1) throw InputError("the rows hold no such window");
    starts = copy_offsets(given_starts, rows.shape(0) - width + 1);
    if (std::adjacent_find(starts.begin(), starts.end()) != starts.end())
      throw InputError("every sentence must have a window");
    const Index sentences = starts.size() - 1;
    windows = {rows.data(), rows.shape(1), width * rows.shape(1), starts.data(), sentences};
  }
};

py::tuple convolve(py::handle rows, py::handle starts, Index width, py::handle given_weights) {
  const WindowArrays x(rows, starts, width);
  const Array<float> weights = numbers("weights", given_weights);
  check_shape("weights", weights, {kAny, x.windows.size}, "(filters, width * channels)");
  const Index F = weights.shape(0);
  const Kernels& kernels = chosen_kernels();
  py::object results[2];
  float* largest = output<float>(true, results[0], {x.windows.sentences, F});
  Index* where = output<Index>(true, results[1], {x.windows.sentences, F});
  {
    const py::gil_scoped_release released;
    kernels.convolve(x.windows, weights.data(), F, largest, where);
  }
  return py::make_tuple(results[0], results[1]);
}

py::object convolve_back(py::handle rows, py::handle starts, Index width, py::handle given_where,
                         py::handle given_upstream) {
  const WindowArrays x(rows, starts, width);
  const Array<float> upstream = numbers("upstream", given_upstream);
  const char* meaning = "(sentences, filters)";
  check_shape("upstream", upstream, {x.windows.sentences, kAny}, meaning);
  const Index F = upstream.shape(1);
  const Array<Index> given = numbers("where", given_where, true);
  check_shape("where", given, {x.windows.sentences, F}, meaning);
  const std::vector<Index> where(given.data(), given.data() + given.size());
  for (const Index i : where)
    if (i < 0 || i >= x.starts.back()) throw InputError("where must hold numbers of windows");
  const Kernels& kernels = chosen_kernels();
  py::object result;
  float* gradient = output<float>(true, result, {F, x.windows.size});
  {
    const py::gil_scoped_release released;
    kernels.convolve_back(x.windows, where.data(), upstream.data(), F, gradient);
  }
  return result;
}

}  // namespace
}  // namespace lightdal
