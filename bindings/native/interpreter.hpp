// Leaving and re-entering Python around long work.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/stl.h>
#include <pybind11/stl/filesystem.h>
#include <pybind11/typing.h>

#include <functional>

#include "goldvec/golden/support/table.hpp"

namespace goldvec::python {

namespace py = pybind11;
using namespace py::literals;

/// Runs `work` without the GIL. Meanwhile it shows progress, and Ctrl-C stops it.
void run_released(const std::function<void()>& work);

template <class Work>
auto released(Work work) {
  std::optional<decltype(work())> result;
  run_released([&] { result.emplace(work()); });
  return std::move(*result);
}

/// From inside run_released, on the same thread.
void run_with_gil(const std::function<void()>& work);

/// Warns through the logger `goldvec`, for a call whose result has no place for notes.
void log_notes(const std::vector<std::string>& notes);

/// A goldvec.Result.
class Result : public py::object {
 public:
  PYBIND11_OBJECT_DEFAULT(Result, py::object, PyMapping_Check)
  /// `page` is an HTML page that notebooks show in place of a table.
  explicit Result(const Rendering& rendering, const std::string& page = "");
};

/// File and class names need not be UTF-8.
py::str to_text(std::string_view bytes);

void define_settings(py::module_& module);

}  // namespace goldvec::python

template <>
struct pybind11::detail::handle_type_name<goldvec::python::Result> {
  static constexpr auto name = const_name("goldvec.result.Result");
};
