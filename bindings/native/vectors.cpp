#include "goldvec/golden/coverage/coverage.hpp"
#include "goldvec/golden/generate/generate.hpp"
#include "goldvec/golden/report/coverage_report.hpp"
#include "goldvec/golden/report/summaries.hpp"
#include "goldvec/vectors/exchange/export.hpp"
#include "inputs.hpp"

namespace goldvec::python {
namespace {

Case read_case(const VectorsHandle& self, const std::optional<std::string>& name) {
  self.file->require_cases();
  return released([&] { return self.file->read_case(name ? self.file->find_case(*name) : 0); });
}

}  // namespace

void define_vectors(py::module_& module) {
  using Self = const VectorsHandle&;
  using Name = const std::optional<std::string>&;
  const auto one_case = "case"_a = py::none();
  py::class_<VectorsHandle>(
      module, "Vectors",
      "An open vector file. Every read checks its digests. `case` is a name, and by default the first.")
      .def(py::init([](const fs::path& path) { return released([&] { return VectorsHandle(path); }); }), "path"_a)
      .def_property_readonly("path", [](Self self) { return self.file->path(); })
      .def_readonly("model", &VectorsHandle::model)
      .def_property_readonly("cases",
                             [](Self self) {
                               py::typing::List<py::str> names;
                               for (const CaseInfo& info : self.file->cases()) names.append(to_text(info.name));
                               return names;
                             })
      .def(
          "tensors", [](Self self, Name name) { return to_arrays(self.file->model(), read_case(self, name).tensors); },
          one_case, "The case's bytes, by layer name.")
      .def(
          "accumulators",
          [](Self self, Name name) {
            Case item = read_case(self, name);
            Arrays arrays;
            for (size_t i = 0; i < item.accumulators.size(); ++i) {
              if (item.accumulators[i].size() > 0)
                arrays[to_text(self.file->model().layers[i].name)] = to_array(std::move(item.accumulators[i]));
            }
            return arrays;
          },
          one_case, "Its 32-bit sums, if they were stored.")
      .def(
          "pixels", [](Self self, Name name) { return to_array(read_case(self, name).pixels); }, one_case,
          "Its picture; empty if it has none.")
      .def(
          "detections",
          [](Self self, Name name) { return with_names(self.file->model(), read_case(self, name).detections); },
          one_case)
      .def(
          "inspect", [](Self self) { return Result(released([&] { return render_file(*self.file); })); },
          "Verifies the whole file, and lists its layers and cases.")
      .def(
          "coverage",
          [](Self self, bool reasons) {
            return Result(released([&] { return render_coverage(measure_coverage(*self.file), reasons); }));
          },
          py::kw_only(), "reasons"_a = false, "Which corners the vectors reach, and which faults they would catch.")
      .def(
          "export",
          [](Self self, const fs::path& folder, std::string_view format, std::string_view layout,
             std::optional<int> bus_bits, std::string_view byte_order, const std::optional<LayerKey>& layer,
             Name name) {
            const ExportOptions options{find_row(kFormats, format),
                                        Layout::parse(layout),
                                        {bus_bits, parse_name<ByteOrder>(byte_order)},
                                        key_text(layer),
                                        name.value_or("")};
            const InputGuard guard(self.file->model().source_files);
            return released([&] { return export_vectors(*self.file, options, folder); });
          },
          "folder"_a, py::kw_only(), "format"_a = "npy", "layout"_a = "chw", "bus_bits"_a = py::none(),
          "byte_order"_a = "little", "layer"_a = py::none(), one_case,
          "Writes files for any test bench, and returns how many. Without `case`, of every case.")
      .def("__repr__", [](Self self) {
        return to_text(fmt::format("<Vectors {}: {}>", self.file->path().string(),
                                   counted(std::ssize(self.file->cases()), "case")));
      });

  module.def(
      "generate",
      [](const ModelHandle& model, const py::object& inputs, const fs::path& path, const Meaning& input_as,
         bool directed, bool accumulators, std::string_view engine, double threshold, double nms, int top,
         std::optional<std::pair<int, int>> shard) {
        const InputGuard guard(model->source_files);
        const HeldSamples held(inputs, InputSpec::of(*model, parse_meaning(input_as)));
        const GenerateOptions options{
            parse_name<EngineKind>(engine), accumulators, directed, {threshold, nms, top}, shard_of(shard)};
        log_notes(released([&] { return generate(*model, held.samples, options, path); }).notes);
        return released([&] { return VectorsHandle(path); });
      },
      "model"_a, "inputs"_a, "path"_a, py::kw_only(), "input_as"_a = py::none(), "directed"_a = false,
      "accumulators"_a = false, "engine"_a = "fast", "threshold"_a = DecodeOptions{}.threshold,
      "nms"_a = DecodeOptions{}.overlap, "top"_a = DecodeOptions{}.top, "shard"_a = py::none(),
      "Writes golden vectors, a case for each input, and opens them.\n\n"
      "`inputs` is a file or folder, an array of pictures, real values or input bytes, or a list of those. It may be\n"
      "None with `directed`, which adds per-layer cases for what the inputs miss. Notes go to the log.");
}

}  // namespace goldvec::python
