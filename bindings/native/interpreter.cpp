#include "interpreter.hpp"

#include <unistd.h>

#include <atomic>

#include "goldvec/sim/support/input_guard.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec::python {
namespace {

thread_local PyThreadState* saved_state = nullptr;
/// Unless it is set, progress shows in terminals and notebooks.
std::optional<bool> progress_wanted;

std::atomic<int> calls_at_work = 0;

/// The libraries' static objects are destroyed next, so a daemon thread must not still be using them.
void wait_for_daemon_threads() {
  // One that Python stopped in a callback never ends.
  const auto limit = std::chrono::steady_clock::now() + std::chrono::seconds(10);
  while (calls_at_work > 0 && std::chrono::steady_clock::now() < limit) usleep(1000);
}

void take_gil(PyThreadState* state) {
  try {
    PyEval_RestoreThread(state);
  } catch (...) {
    // At exit Python ends a daemon thread by unwinding it, which through C++ would abort the process.
    while (true) pause();
  }
}

std::exception_ptr failure_of(const std::function<void()>& work) {
  try {
    work();
    return nullptr;
  } catch (...) {
    return std::current_exception();
  }
}

void show(const std::string& text) {
  const py::module_ sys = py::module_::import("sys");
  const py::object stream = sys.attr("stderr");
  if (text.empty() || stream.is_none()) return;
  if (!progress_wanted.value_or(sys.attr("modules").contains("ipykernel") || stream.attr("isatty")().cast<bool>()))
    return;
  py::print(text, "end"_a = "", "file"_a = stream, "flush"_a = true);
}

}  // namespace

void run_released(const std::function<void()>& work) {
  ProgressLine line;
  const ProgressListener listener([&](std::string_view label, size_t done, size_t total) {
    require(Py_IsInitialized() != 0, "Python is exiting");
    run_with_gil([&] {
      if (PyErr_CheckSignals() != 0) throw py::error_already_set();
      show(line.update(label, done, total));
    });
  });
  ++calls_at_work;
  saved_state = PyEval_SaveThread();
  const std::exception_ptr failure = failure_of(work);
  --calls_at_work;
  take_gil(saved_state);
  if (const std::string blank = line.wipe(); !blank.empty()) show(blank);
  if (failure) std::rethrow_exception(failure);
}

void run_with_gil(const std::function<void()>& work) {
  // Python code may call goldvec, for work of its own.
  const ProgressListener deaf = ProgressListener::deaf();
  const InputGuard::Scope unguarded(nullptr);
  take_gil(saved_state);
  const std::exception_ptr failure = failure_of(work);
  saved_state = PyEval_SaveThread();
  if (failure) std::rethrow_exception(failure);
}

py::str to_text(std::string_view bytes) {
  return py::reinterpret_steal<py::str>(PyUnicode_DecodeUTF8(bytes.data(), std::ssize(bytes), "replace"));
}

void log_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes)
    py::module_::import("logging").attr("getLogger")("goldvec").attr("warning")("%s", to_text(note));
}

Result::Result(const Rendering& rendering, const std::string& page)
    : py::object(py::module_::import("goldvec.result")
                     .attr("Result")(py::module_::import("json").attr("loads")(to_string(rendering.json)),
                                     to_text(rendering.text), to_text(page))) {}

void define_settings(py::module_& module) {
  Py_AtExit(wait_for_daemon_threads);
  module.def(
      "set_threads",
      [](std::optional<int> count) {
        require(count.value_or(1) > 0, "the number of threads must be positive");
        set_thread_count(count.value_or(0));
      },
      "count"_a, "Limits the whole process to `count` cores; None restores them all. Results never depend on it.");
  module.def(
      "show_progress", [](std::optional<bool> shown) { progress_wanted = shown; }, "shown"_a,
      "Whether work that lasts over a second reports on standard error. None: in terminals and notebooks.");
}

}  // namespace goldvec::python
