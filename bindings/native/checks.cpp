#include "classes.hpp"
#include "goldvec/golden/check/compare.hpp"
#include "goldvec/golden/check/cosim.hpp"
#include "goldvec/golden/investigate/explain.hpp"
#include "goldvec/golden/investigate/probe.hpp"
#include "goldvec/golden/investigate/shrink.hpp"
#include "goldvec/golden/report/check_report.hpp"
#include "goldvec/golden/targets/rtl.hpp"
#include "goldvec/golden/targets/versal.hpp"
#include "goldvec/sim/ops/operator.hpp"

namespace goldvec::python {
namespace {

using Device = py::typing::Callable<py::object(LayerHandle, py::typing::List<py::array>)>;
using TargetChoice = std::variant<std::string, Device>;
using DumpChoice = std::variant<fs::path, std::map<LayerKey, py::array>>;
using Text = std::optional<std::string>;
using File = std::optional<fs::path>;

/// Whole numbers of any width, so that one too large for a byte is reported and not cut.
Values values_of(py::handle object) {
  const py::array array = py::array::ensure(object);
  if (!array || (array.dtype().kind() != 'i' && array.dtype().kind() != 'u'))
    throw py::type_error("a device's output must be an array of integers");
  const Dense<double> wide(array);
  Values values;
  for (const double value : std::span(wide.data(), wide.size()))
    values.values.push_back(static_cast<int32_t>(std::clamp<double>(value, -INT32_MAX, INT32_MAX)));
  return values;
}

void call_device(py::handle device, const LayerHandle& layer, std::span<const ByteType> types, const Inputs& inputs,
                 Tensor& output) {
  py::list arrays;
  for (size_t i = 0; i < inputs.size(); ++i) arrays.append(to_array(*inputs[i], dtype_of(types[i].is_signed)));
  const Values answer = values_of(device(layer, arrays));
  const Observed observed = interpret(answer, {Layout::Kind::hwc}, output, layer.layer->quantization);
  if (observed.defect) throw std::logic_error(observed.defect->message);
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
    return [device, handle = LayerHandle(std::make_shared<Layer>(layer), model), types = model.input_types(layer)](
               const Inputs& inputs, Tensor& output) {
      run_with_gil([&] { call_device(device, handle, types, inputs, output); });
      return DeviceTrace{};
    };
  };
  return {"python", prepare, false};
}

CompareOptions dump_options(const std::optional<LayerKey>& layer, const Text& case_name, const Text& format,
                            const Text& layout, std::optional<int> bus_bits, const Text& byte_order, bool partial) {
  return {
      {format ? find_row(kFormats, *format) : nullptr, layout ? std::optional(Layout::parse(*layout)) : std::nullopt,
       bus_bits, byte_order ? std::optional(parse_name<ByteOrder>(*byte_order)) : std::nullopt, key_text(layer),
       case_name.value_or("")},
      partial};
}

Report compare_with(const VectorFile& vectors, const DumpChoice& dump, const CompareOptions& options) {
  if (dump.index() == 0) return released([&] { return compare(vectors, std::get<0>(dump), options); });
  std::map<std::string, Values> outputs;
  for (const auto& [layer, array] : std::get<1>(dump)) outputs[key_text(layer)] = values_of(array);
  return released([&] { return compare(vectors, Dump(vectors, outputs, options), "arrays", options.partial); });
}

Result conclude(const Report& report, const File& junit, const File& html, const std::vector<fs::path>& inputs) {
  write_reports(report, {junit.value_or(""), html.value_or("")}, inputs);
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
         const std::vector<std::string>& op_names, Key layer, bool chained, std::optional<std::pair<int, int>> shard,
         const File& junit, const File& html) {
        const Target target =
            with_design(target_of(choice, op_names), vectors.file->model(), design.value_or(versal::DesignOptions{}));
        const RtlOptions verilog = rtl.value_or(RtlOptions{});
        return conclude(
            released([&] {
              return cosimulate(*vectors.file, with_rtl(target, verilog), {key_text(layer), chained, shard_of(shard)});
            }),
            junit, html, {vectors.file->path(), verilog.interface});
      },
      "vectors"_a, "target"_a, unset("design"), py::kw_only(), unset("rtl"), ops, unset("layer"), "chained"_a = false,
      unset("shard"), unset("junit"), unset("html"),
      "Runs a target against the vectors layer by layer, and names the cause of each mismatch.\n\n"
      "`target` is `pl`, `aie`, `hybrid`, `rtl`, or your own `device(layer, inputs)`, which returns the layer's output "
      "by row,\n"
      "column and channel. It is called for the layers whose op is in `ops`.");

  module.def(
      "compare",
      [](const std::variant<fs::path, VectorsHandle>& golden, const DumpChoice& dump, Key layer, const Text& case_name,
         const Text& format, const Text& layout, std::optional<int> bus_bits, const Text& byte_order, bool partial,
         const File& junit, const File& html) {
        const CompareOptions options = dump_options(layer, case_name, format, layout, bus_bits, byte_order, partial);
        const fs::path dump_path = dump.index() == 0 ? std::get<0>(dump) : "";
        if (const auto* open = std::get_if<VectorsHandle>(&golden))
          return conclude(compare_with(*open->file, dump, options), junit, html, {open->file->path(), dump_path});
        require(dump.index() == 0, "arrays are compared with open Vectors, not with a path");
        return conclude(released([&] { return compare_paths(std::get<0>(golden), dump_path, options); }), junit, html,
                        {std::get<0>(golden), dump_path});
      },
      "vectors"_a, "dump"_a, py::kw_only(), unset("layer"), unset("case"), unset("format"), unset("layout"),
      unset("bus_bits"), unset("byte_order"), "partial"_a = false, unset("junit"), unset("html"),
      "Checks a device's outputs, and names the cause of each mismatch.\n\n"
      "`dump` is a file, a folder, or a dict of one case's arrays by layer. Arrays are read by row, column and "
      "channel,\n"
      "unless `layout` says otherwise.");

  module.def(
      "explain",
      [](Vectors vectors, const LayerKey& layer, int row, int column, int channel, const Text& case_name, bool all) {
        return Result(released([&] {
          return explain(*vectors.file, {key_text(layer), case_name.value_or(""), {row, column, channel}, all});
        }));
      },
      "vectors"_a, "layer"_a, py::kw_only(), "row"_a = 0, "column"_a = 0, "channel"_a = 0, unset("case"),
      "all_products"_a = false, "Follows one output element from its products to its byte.");

  module.def(
      "shrink",
      [](Vectors vectors, const fs::path& path, const std::optional<TargetChoice>& choice, Rtl rtl,
         const std::vector<std::string>& op_names, const std::optional<DumpChoice>& dump, Key layer,
         const Text& case_name, const Text& format, const Text& layout, std::optional<int> bus_bits,
         const Text& byte_order) {
        require(choice.has_value() != dump.has_value(), "give either a dump or a target");
        if (dump) {
          if (dump->index() == 0) require_distinct({&path, 1}, {&std::get<0>(*dump), 1});
          const Report report = compare_with(
              *vectors.file, *dump, dump_options(layer, case_name, format, layout, bus_bits, byte_order, false));
          return Result(released([&] { return shrink(*vectors.file, report, nullptr, path); }));
        }
        const Target chosen = target_of(*choice, op_names);
        const RtlOptions verilog = rtl.value_or(RtlOptions{});
        require_distinct({&path, 1}, {&verilog.interface, 1});
        return Result(released([&] {
          const Target target = with_rtl(chosen, verilog);
          return shrink(*vectors.file, cosimulate(*vectors.file, target, {key_text(layer)}), &target, path);
        }));
      },
      "vectors"_a, "path"_a, py::kw_only(), unset("target"), unset("rtl"), ops, unset("dump"), unset("layer"),
      unset("case"), unset("format"), unset("layout"), unset("bus_bits"), unset("byte_order"),
      "Cuts the first layer that fails on `target`, or in `dump`, down to a small vector file.");

  module.def(
      "write_probe",
      [](const fs::path& path) {
        return released([&] {
          write_probe(path);
          return VectorsHandle(path);
        });
      },
      "path"_a, "Writes vectors whose answers identify a device's rounding, overflow and stage order.");
  module.def(
      "read_probe",
      [](Vectors vectors, const fs::path& dump, Key layer, const Text& format, const Text& layout,
         std::optional<int> bus_bits, const Text& byte_order) {
        return Result(released([&] {
          return read_probe(*vectors.file, dump, dump_options(layer, {}, format, layout, bus_bits, byte_order, false))
              .rendering;
        }));
      },
      "vectors"_a, "dump"_a, py::kw_only(), unset("layer"), unset("format"), unset("layout"), unset("bus_bits"),
      unset("byte_order"), "Reads a device's answers to those vectors.");
}

}  // namespace goldvec::python
