#include "classes.hpp"
#include "goldvec/tools/cli/run.hpp"

PYBIND11_MODULE(_native, module) {
  using namespace goldvec;
  using namespace goldvec::python;
  module.doc() = "The compiled part of goldvec.";
  module.attr("__version__") = GOLDVEC_VERSION;
  static const py::handle input_error = py::exception<InputError>(module, "InputError", PyExc_ValueError).release();
  input_error.attr("__doc__") =
      "A file, array or option that goldvec cannot use. The message names the place and the cause.";
  py::register_local_exception_translator([](std::exception_ptr failure) {
    try {
      std::rethrow_exception(std::move(failure));
    } catch (const InputError& error) {
      py::set_error(input_error, to_text(error.what()));
    } catch (const fs::filesystem_error& error) {
      py::set_error(input_error, to_text(error.what()));
    }
  });
  define_settings(module);
  define_pictures(module);
  define_layer(module);
  define_network(module);
  define_model(module);
  define_importing(module);
  define_vectors(module);
  define_devices(module);
  define_checks(module);
  define_accuracy(module);
  module.def(
      "main",
      [](const std::vector<std::string>& arguments) {
        std::vector<const char*> argv{"goldvec"};
        for (const std::string& argument : arguments) argv.push_back(argument.c_str());
        return cli::run(static_cast<int>(argv.size()), argv.data());
      },
      "arguments"_a, "Runs the command line, and returns its exit status.");
}
