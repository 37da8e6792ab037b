#include "goldvec/sim/import/load.hpp"
#include "goldvec/vectors/manifest/read_model.hpp"
#include "inputs.hpp"

namespace goldvec::python {
namespace {

using Numbers = std::variant<double, std::vector<double>>;

std::vector<double> as_list(const std::optional<Numbers>& numbers) {
  if (!numbers) return {};
  return numbers->index() == 0 ? std::vector{std::get<0>(*numbers)} : std::get<1>(*numbers);
}

std::shared_ptr<ModelHandle> handle_of(Model model) {
  return std::make_shared<ModelHandle>(std::make_shared<Model>(std::move(model)));
}

std::shared_ptr<ModelHandle> build_model(std::string_view manifest, const std::map<std::string, py::array>& arrays) {
  std::vector<py::array> held;
  std::map<std::string, NumberArray> numbers;
  for (const auto& [name, array] : arrays) numbers[name] = numbers_in(held.emplace_back(as_array(array)));
  return released([&] { return handle_of(model_from_manifest(manifest, std::move(numbers))); });
}

/// Defines a function whose own arguments are followed by what a network file does not say.
template <class... Own, class Function, class... Names>
void define_with_source(py::module_& module, const char* name, Function function, const char* doc, Names... own_names) {
  const auto call = [function](const fs::path& path, Own... own, const std::optional<fs::path>& names,
                               std::optional<int> size, const std::optional<std::string>& resize,
                               std::optional<double> pixel_range, const std::optional<Numbers>& mean,
                               const std::optional<Numbers>& deviation, bool bgr,
                               const std::vector<std::array<double, 2>>& anchors,
                               const std::optional<std::string>& head, const std::vector<std::string>& stop_at) {
    NetworkSource source{{.network = path.string(), .names = names.value_or(""), .size = size},
                         stop_at,
                         {},
                         {},
                         pixel_range,
                         as_list(mean),
                         as_list(deviation),
                         bgr};
    for (const auto& pair : anchors) source.anchors.insert(source.anchors.end(), pair.begin(), pair.end());
    if (resize) source.resize = parse_name<Resize>(*resize);
    if (head) source.box_style = parse_name<BoxStyle>(*head);
    return function(source, own...);
  };
  const auto unset = [](const char* argument) { return py::arg(argument) = py::none(); };
  module.def(name, call, "path"_a, own_names..., py::kw_only(), unset("names"), unset("size"), unset("resize"),
             unset("pixel_range"), unset("mean"), unset("std"), "bgr"_a = false, "anchors"_a = py::list(),
             unset("head"), "stop_at"_a = py::list(), doc);
}

}  // namespace

void define_importing(py::module_& module) {
  module.def("build_model", build_model, "manifest"_a, "arrays"_a,
             "The model of a manifest's text, whose lists may name `arrays`.");
  define_with_source(
      module, "import_network",
      [](const NetworkSource& source) {
        return NetworkHandle{released([&] { return std::make_shared<Network>(load_float_network(source)); })};
      },
      "Reads a float .onnx or .tflite file, for `quantize`. The options are those of `goldvec quantize`.");

  define_with_source<const py::object&, const std::optional<std::string>&, const Meaning&>(
      module, "import_model",
      [](const NetworkSource& source, const py::object& inputs, const std::optional<std::string>& arithmetic,
         const Meaning& input_as) {
        if (is_manifest(source.network)) {
          require(inputs.is_none() && !arithmetic,
                  "a manifest gives every integer, so it takes no calibration or arithmetic");
          return released([&] { return handle_of(read_manifest(source.network)); });
        }
        std::optional<HeldSamples> held;
        Loaded loaded = released([&] {
          return load_network(source, arithmetic ? std::optional(find_row(kArithmetics, *arithmetic)) : std::nullopt,
                              [&](InputSpecs specs) {
                                for (InputSpec& spec : specs) spec.stated = parse_meaning(input_as);
                                run_with_gil([&] { held.emplace(inputs, specs); });
                                for (const fs::path& file : held->samples.files) InputGuard::note_input(file);
                                return held->samples;
                              });
        });
        require(loaded.model.has_value(), "{}: this is a float network; use import_network, and then quantize",
                source.network);
        log_notes(loaded.notes);
        return handle_of(*std::move(loaded.model));
      },
      "Reads a quantized .onnx or .tflite file, with its integers and its runtime's rules; or a manifest.\n\n"
      "`calibration` sets the scale of an input or output that the file leaves in float. `arithmetic` replaces the\n"
      "output stages. The other options are those of `goldvec quantize`, and its notes go to the log.",
      "calibration"_a = py::none(), "arithmetic"_a = py::none(), "input_as"_a = py::none());
}

}  // namespace goldvec::python
