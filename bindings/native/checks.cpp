#include "classes.hpp"
#include "goldvec/golden/check/compare.hpp"
#include "goldvec/golden/check/cosim.hpp"
#include "goldvec/golden/investigate/explain.hpp"
#include "goldvec/golden/investigate/probe.hpp"
#include "goldvec/golden/investigate/shrink.hpp"
#include "goldvec/golden/report/check_report.hpp"
#include "goldvec/golden/rtl/violation.hpp"
#include "goldvec/golden/targets/rtl.hpp"
#include "goldvec/golden/targets/versal.hpp"
#include "goldvec/sim/ops/operators.hpp"

namespace goldvec::python {
namespace {

using Device = py::typing::Callable<py::object(LayerHandle, py::typing::List<py::array>)>;
using TargetChoice = std::variant<std::string, Device>;
using DumpChoice = std::variant<fs::path, std::map<LayerKey, py::array>, py::array>;
using Answers = std::variant<std::string, std::vector<std::string>>;
using Text = std::optional<std::string>;
using File = std::optional<fs::path>;

void call_device(py::handle device, const LayerHandle& layer, const Inputs& inputs, Tensor& output) {
  py::list arrays;
  for (const Tensor* input : inputs) arrays.append(to_array(*input));
  const py::object answer = device(layer, arrays);
  const py::array array = py::array::ensure(answer);
  if (!array || (array.dtype().kind() != 'i' && array.dtype().kind() != 'u'))
    throw py::type_error("a device's output must be an array of integers");
  const Observed observed = read_output(words_of(answer), output, layer.layer->quantization);
  if (observed.defect) throw Violation(observed.defect->message);
  output = observed.tensor;
}

/// `choice` must outlive the result.
Target target_of(const TargetChoice& choice, const std::vector<std::string>& op_names) {
  if (choice.index() == 0) return find_row(kTargets, std::get<0>(choice));
  std::vector<const Operator*> operators;
  for (const std::string& name : op_names) operators.push_back(&find_operator(name));
  const auto prepare = [operators, device = py::handle(std::get<1>(choice))](const Model& model,
                                                                             const Layer& layer) -> DeviceLayer {
    if (std::count(operators.begin(), operators.end(), layer.op) == 0) return {};
    return [device, handle = LayerHandle(std::make_shared<Layer>(layer), model)](const Inputs& inputs, Tensor& output) {
      run_with_gil([&] { call_device(device, handle, inputs, output); });
      return DeviceTrace{};
    };
  };
  return {"python", prepare, false};
}

/// Parses them only when it is called, since a check first deletes its old reports.
using LateOptions = const std::function<DumpOptions()>&;

/// Defines a function whose own arguments are followed by the options that describe a dump.
template <class... Own, class Function, class... Names>
void define_with_dump(py::module_& module, const char* name, Function function, const char* doc, Names... own_names) {
  const auto call = [function](Own... own, const std::optional<LayerKey>& layer, const Text& case_name,
                               const Text& format, const Text& layout, std::optional<int> bus_bits,
                               const Text& byte_order, const Text& lanes, const std::optional<LayerKey>& column,
                               const Answers& read_as, bool partial) {
    const std::function<DumpOptions()> options = [&] {
      DumpOptions parsed{.bus_bits = bus_bits,
                         .layer = key_text(layer),
                         .case_name = case_name.value_or(""),
                         .column = key_text(column),
                         .partial = partial};
      if (format) parsed.format = find_row(kFormats, *format);
      if (layout) parsed.layout = Layout::parse(*layout);
      if (byte_order) parsed.byte_order = parse_name<ByteOrder>(*byte_order);
      if (lanes) parsed.lanes = parse_name<Lanes>(*lanes);
      for (const std::string& answer :
           read_as.index() == 0 ? std::vector{std::get<0>(read_as)} : std::get<1>(read_as)) {
        for (const std::string_view word : split(answer, ",")) parsed.read_as.push_back(parse_name<ReadAs>(word));
      }
      return parsed;
    };
    return function(options, own...);
  };
  const auto unset = [](const char* argument) { return py::arg(argument) = py::none(); };
  module.def(name, call, own_names..., unset("layer"), unset("case"), unset("format"), unset("layout"),
             unset("bus_bits"), unset("byte_order"), unset("lanes"), unset("column"), "read_as"_a = py::list(),
             "partial"_a = false, doc);
}

Report compare_with(const VectorFile& vectors, const DumpChoice& dump, const DumpOptions& options) {
  if (dump.index() == 0) return released([&] { return compare(vectors, std::get<0>(dump), options); });
  std::map<std::string, Words> arrays;
  if (dump.index() == 1) {
    for (const auto& [layer, array] : std::get<1>(dump)) arrays[key_text(layer)] = words_of(array);
  } else {
    arrays[""] = words_of(std::get<2>(dump));
  }
  return released([&] { return compare(vectors, Dump(vectors, std::move(arrays), options), "arrays"); });
}

/// Runs a check, and writes its reports.
Result report_on(const std::function<Report()>& check, const File& junit, const File& html) {
  const ReportFiles files{junit.value_or(""), html.value_or("")};
  discard_reports(files);
  const Report report = check();
  write_reports(report, files);
  return Result(render_report(report), html_report(report));
}

void define_rtl(py::module_& module) {
  const RtlOptions usual;
  py::class_<RtlOptions>(module, "Rtl",
                         "A Verilog design for the target `rtl`, and how to run it. With no `folder` or `interface` it "
                         "is the open core.")
      .def(py::init([](const File& folder, const Text& top, const File& interface, std::optional<int> stalls,
                       uint64_t seed, int64_t watchdog, const File& waveform, double clock_mhz, double ddr_efficiency) {
             return RtlOptions{folder.value_or(""),   top.value_or(""), interface.value_or(""), stalls, seed, watchdog,
                               waveform.value_or(""), clock_mhz,        ddr_efficiency};
           }),
           "folder"_a = py::none(), py::kw_only(), "top"_a = py::none(), "interface"_a = py::none(),
           "stalls"_a = py::none(), "seed"_a = usual.seed, "watchdog"_a = usual.watchdog, "waveform"_a = py::none(),
           "clock_mhz"_a = usual.clock_mhz, "ddr_efficiency"_a = usual.ddr_efficiency);
}

}  // namespace

void define_checks(py::module_& module) {
  define_rtl(module);
  using Rtl = const std::optional<RtlOptions>&;
  using Vectors = const VectorsHandle&;
  using Key = const std::optional<LayerKey>&;
  const auto unset = [](const char* name) { return py::arg(name) = py::none(); };
  const auto ops = "ops"_a = std::vector<std::string>{"conv", "maxpool"};

  module.def(
      "cosim",
      [](Vectors vectors, const TargetChoice& choice, const std::optional<versal::DesignOptions>& design, Rtl rtl,
         const std::vector<std::string>& op_names, Key layer, bool chained, bool partial,
         std::optional<std::pair<int, int>> shard, const File& junit, const File& html) {
        const Model& model = vectors.file->model();
        const InputGuard guard(model.source_files);
        const auto check = [&] {
          const Target target =
              with_design(target_of(choice, op_names), model, design.value_or(versal::DesignOptions{}));
          const CosimOptions options{key_text(layer), chained, shard_of(shard), partial};
          return released(
              [&] { return cosimulate(*vectors.file, with_rtl(target, rtl.value_or(RtlOptions{})), options); });
        };
        return report_on(check, junit, html);
      },
      "vectors"_a, "target"_a, unset("design"), py::kw_only(), unset("rtl"), ops, unset("layer"), "chained"_a = false,
      "partial"_a = false, unset("shard"), unset("junit"), unset("html"),
      "Runs a target against the vectors layer by layer, and names the cause of each mismatch.\n\n"
      "`target` is `pl`, `aie`, `hybrid`, `rtl`, or your own `device(layer, inputs)`, which returns the layer's output "
      "by row,\n"
      "column and channel. It is called for the layers whose op is in `ops`.");

  using Golden = const std::variant<fs::path, VectorsHandle>&;
  define_with_dump<Golden, const DumpChoice&, const File&, const File&, double, double>(
      module, "compare",
      [](LateOptions late_options, Golden golden, const DumpChoice& dump, const File& junit, const File& html,
         double threshold, double nms) {
        const auto* open = std::get_if<VectorsHandle>(&golden);
        const InputGuard guard(open != nullptr ? open->file->model().source_files : std::vector<fs::path>{});
        const auto check = [&] {
          DumpOptions options = late_options();
          options.decode = {threshold, nms};
          if (open != nullptr) return compare_with(*open->file, dump, options);
          require(dump.index() == 0, "arrays are compared with open Vectors, not with a path");
          return released([&] { return compare_paths(std::get<0>(golden), std::get<0>(dump), options); });
        };
        return report_on(check, junit, html);
      },
      "Checks a device's outputs, and names the cause of each mismatch.\n\n"
      "`dump` is a file, a folder, an array of one layer, or a dict of arrays by layer. `accumulators/LAYER` names a\n"
      "layer's sums. An array holds every case in turn, or the one that `case` names. It is read by row, column and\n"
      "channel, unless `layout` says otherwise. A file of boxes is checked with `threshold` and `nms`.",
      "vectors"_a, "dump"_a, py::kw_only(), unset("junit"), unset("html"), "threshold"_a = DecodeOptions{}.threshold,
      "nms"_a = DecodeOptions{}.overlap);

  module.def(
      "explain",
      [](Vectors vectors, const LayerKey& layer, int row, int column, int channel, const Text& case_name, bool all) {
        return Result(released([&] {
          return explain(*vectors.file, {key_text(layer), case_name.value_or(""), {row, column, channel}, all});
        }));
      },
      "vectors"_a, "layer"_a, py::kw_only(), "row"_a = 0, "column"_a = 0, "channel"_a = 0, unset("case"),
      "all_products"_a = false, "Follows one output element from its products to its value.");

  using MaybeTarget = const std::optional<TargetChoice>&;
  using MaybeDump = const std::optional<DumpChoice>&;
  using OpNames = const std::vector<std::string>&;
  define_with_dump<Vectors, const fs::path&, MaybeTarget, Rtl, OpNames, MaybeDump>(
      module, "shrink",
      [](LateOptions late_options, Vectors vectors, const fs::path& path, MaybeTarget choice, Rtl rtl, OpNames op_names,
         MaybeDump dump) {
        const DumpOptions options = late_options();
        require(choice.has_value() != dump.has_value(), "give either a dump or a target");
        const InputGuard guard(vectors.file->model().source_files);
        if (dump) {
          const Report report = compare_with(*vectors.file, *dump, options);
          return Result(released([&] { return shrink(*vectors.file, report, nullptr, path); }));
        }
        const Target chosen = target_of(*choice, op_names);
        return Result(released([&] {
          const Target target = with_rtl(chosen, rtl.value_or(RtlOptions{}));
          return shrink(*vectors.file, cosimulate(*vectors.file, target, {options.layer}), &target, path);
        }));
      },
      "Cuts the first layer that fails on `target`, or in `dump`, down to a small vector file.", "vectors"_a, "path"_a,
      py::kw_only(), unset("target"), unset("rtl"), ops, unset("dump"));

  module.def(
      "write_probe",
      [](const fs::path& path, int bits) {
        return released([&] {
          write_probe(path, bits);
          return VectorsHandle(path);
        });
      },
      "path"_a, py::kw_only(), "bits"_a = 8,
      "Writes vectors whose answers identify a device's rounding, overflow and stage order.");
  define_with_dump<Vectors, const fs::path&>(
      module, "read_probe",
      [](LateOptions late_options, Vectors vectors, const fs::path& dump) {
        const DumpOptions options = late_options();
        return Result(released([&] { return read_probe(*vectors.file, dump, options).rendering; }));
      },
      "Reads a device's answers to those vectors.", "vectors"_a, "dump"_a, py::kw_only());
}

}  // namespace goldvec::python
