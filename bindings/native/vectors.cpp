#include "goldvec/golden/coverage/coverage.hpp"
#include "goldvec/golden/generate/generate.hpp"
#include "goldvec/golden/report/coverage_report.hpp"
#include "goldvec/golden/report/summaries.hpp"
#include "goldvec/vectors/manifest/export.hpp"
#include "inputs.hpp"

namespace goldvec::python {
namespace {

using Name = const std::optional<std::string>&;

Case read_case(const VectorsHandle& self, Name name) {
  self.file->require_cases();
  return released([&] { return self.file->read_case(name ? self.file->find_case(*name) : 0); });
}

/// A case's tensors or sums. Those of a stack have a first axis for its events.
Arrays read_arrays(const VectorsHandle& self, Name name, Activations Case::*member) {
  const VectorFile& file = *self.file;
  file.require_cases();
  const CaseRange range = name ? file.find_cases(*name) : CaseRange{};
  const CaseGroup& group = file.group_of(range.first);
  const bool is_stack = name && group.stack && lower(*name) == lower(group.name);
  Case cases = released([&] { return file.read_cases(range); });
  return to_arrays(file.model(), std::move(cases.*member), {is_stack ? std::optional(range.count) : std::nullopt});
}

py::typing::List<py::str> case_names(const VectorsHandle& self) {
  py::list names;
  for (size_t i = 0; i < self.file->case_count(); ++i) names.append(to_text(self.file->case_name(i)));
  return names;
}

py::typing::Dict<py::str, int> stack_sizes(const VectorsHandle& self) {
  py::dict sizes;
  for (const CaseGroup& group : self.file->groups()) {
    if (group.stack) sizes[to_text(group.name)] = group.cases.count;
  }
  return sizes;
}

}  // namespace

void define_vectors(py::module_& module) {
  using Self = const VectorsHandle&;
  const auto one_case = "case"_a = py::none();
  py::class_<VectorsHandle>(
      module, "Vectors",
      "An open vector file. Every read checks its digests. `case` is a name, and by default the first.")
      .def(py::init([](const fs::path& path) { return released([&] { return VectorsHandle(path); }); }), "path"_a)
      .def_property_readonly("path", [](Self self) { return self.file->path(); })
      .def_readonly("model", &VectorsHandle::model)
      .def_property_readonly("cases", case_names, "Each event of a stack is a case.")
      .def_property_readonly("stacks", stack_sizes, "How many events each stack has, by its name.")
      .def(
          "tensors", [](Self self, Name name) { return read_arrays(self, name, &Case::tensors); }, one_case,
          "The case's integers, by layer name. For the name of a stack, those of all its events.")
      .def(
          "accumulators", [](Self self, Name name) { return read_arrays(self, name, &Case::accumulators); }, one_case,
          "Its sums, if they were stored.")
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
             std::optional<int> bus_bits, std::string_view byte_order, std::string_view lanes,
             const std::optional<LayerKey>& layer, Name name) {
            const ExportOptions options{find_row(kFormats, format),
                                        Layout::parse(layout),
                                        {bus_bits, parse_name<ByteOrder>(byte_order), parse_name<Lanes>(lanes)},
                                        key_text(layer),
                                        name.value_or("")};
            const InputGuard guard(self.file->model().source_files);
            return released([&] { return export_vectors(*self.file, options, folder); });
          },
          "folder"_a, py::kw_only(), "format"_a = "npy", "layout"_a = "chw", "bus_bits"_a = py::none(),
          "byte_order"_a = "little", "lanes"_a = "padded", "layer"_a = py::none(), one_case,
          "Writes files for any test bench, and returns how many. Without `case`, of every case.")
      .def("__repr__", [](Self self) {
        return to_text(fmt::format("<Vectors {}: {}>", self.file->path().string(),
                                   counted(static_cast<int64_t>(self.file->case_count()), "case")));
      });

  module.def(
      "generate",
      [](const ModelHandle& model, const py::object& inputs, const fs::path& path, const Meaning& input_as,
         bool directed, bool accumulators, std::string_view engine, double threshold, double nms, int top,
         std::optional<std::pair<int, int>> shard) {
        const InputGuard guard(model->source_files);
        const HeldSamples held(inputs, input_specs(*model, parse_meaning(input_as)));
        const GenerateOptions options{
            parse_name<EngineKind>(engine), accumulators, directed, {threshold, nms, top}, shard_of(shard)};
        log_notes(released([&] { return generate(*model, held.samples, options, path); }).notes);
        return released([&] { return VectorsHandle(path); });
      },
      "model"_a, "inputs"_a, "path"_a, py::kw_only(), "input_as"_a = py::none(), "directed"_a = false,
      "accumulators"_a = false, "engine"_a = "fast", "threshold"_a = DecodeOptions{}.threshold,
      "nms"_a = DecodeOptions{}.overlap, "top"_a = DecodeOptions{}.top, "shard"_a = py::none(),
      "Writes golden vectors, a case for each input, and opens them.\n\n"
      "`inputs` is a file or folder, an array of pictures, real values or input integers, or a list of those; or a\n"
      "dict of those by input. It may be "
      "None with `directed`, which adds per-layer cases for what the inputs miss. Notes go to the log.");
}

}  // namespace goldvec::python
