#include "classes.hpp"
#include "goldvec/golden/deploy/deploy.hpp"
#include "goldvec/golden/deploy/plan.hpp"
#include "goldvec/golden/deploy/studies.hpp"
#include "goldvec/golden/report/design_report.hpp"

namespace goldvec::python {

void define_devices(py::module_& module) {
  using versal::DesignOptions;
  using Design = const std::optional<DesignOptions>&;
  using File = const std::optional<fs::path>&;
  const DesignOptions usual;
  py::class_<DesignOptions>(
      module, "Design",
      "How dense layers go on a VEK280: the options of `goldvec plan`, with lists as text, as in tiling='1x4,4x2'.")
      .def(py::init([](int batch, const std::string& rate, const std::string& place, const std::string& tiling,
                       const std::string& mmul, const std::string& reuse, int columns, int rows, int bands, int gap,
                       std::string_view strategy, int pl_dsps, const std::map<int, fs::path>& pl_reports,
                       File calibration) {
             std::vector<std::string> reports;
             for (const auto& [layer, path] : pl_reports) reports.push_back(fmt::format("{}={}", layer, path.string()));
             return DesignOptions{batch,
                                  rate,
                                  place,
                                  tiling,
                                  mmul,
                                  reuse,
                                  columns,
                                  rows,
                                  bands,
                                  gap,
                                  parse_name<versal::Strategy>(strategy),
                                  pl_dsps,
                                  reports,
                                  calibration.value_or("")};
           }),
           py::kw_only(), "batch"_a = usual.batch, "rate"_a = "", "place"_a = "", "tiling"_a = "", "mmul"_a = "",
           "reuse"_a = "", "columns"_a = usual.columns, "rows"_a = usual.rows, "bands"_a = usual.bands,
           "gap"_a = usual.gap, "strategy"_a = "resource", "pl_dsps"_a = usual.pl_dsps,
           "pl_reports"_a = std::map<int, fs::path>{}, "calibration"_a = py::none());

  constexpr pl::Assumptions kUsual;
  module.def(
      "plan",
      [](const std::variant<std::string, std::vector<int>, std::shared_ptr<ModelHandle>>& subject,
         std::string_view name, Design design, std::optional<int> batch, File plot, double clock, double efficiency,
         double call, double byte, File report) {
        const auto device = parse_name<goldvec::Device>(name);
        require(device == goldvec::Device::vek280 || (subject.index() == 2 && !design && !plot),
                "widths, a design and a plot are for the vek280");
        const PlanOptions options{{clock, efficiency, call, byte},
                                  batch,
                                  report.value_or(""),
                                  design.value_or(DesignOptions{}),
                                  plot.value_or("")};
        if (subject.index() == 2 && !std::get<2>(subject)) throw py::type_error("expected a model or widths, not None");
        const InputGuard guard(subject.index() == 2 ? (*std::get<2>(subject))->source_files : std::vector<fs::path>{});
        return Result(released([&] {
          if (subject.index() == 2) return plan(**std::get<2>(subject), device, options);
          return plan(subject.index() == 0 ? versal::parse_widths(std::get<0>(subject)) : std::get<1>(subject),
                      options);
        }));
      },
      "model"_a, "device"_a, "design"_a = py::none(), py::kw_only(), "batch"_a = py::none(), "plot"_a = py::none(),
      "clock_mhz"_a = kUsual.clock_mhz, "ddr_efficiency"_a = kUsual.ddr_efficiency,
      "host_call_us"_a = kUsual.host_call_us, "host_byte_ns"_a = kUsual.host_byte_ns, "report"_a = py::none(),
      "The modelled cycles and resources on a `pynq-z2` or a `vek280`.\n\nFor the latter, `model` may be a list of "
      "widths or a workload's name. The arguments from `clock_mhz` on are for the former.");

  module.def(
      "deploy",
      [](const std::variant<std::shared_ptr<ModelHandle>, VectorsHandle>& subject, std::string_view name,
         const fs::path& folder, Design design) {
        const auto* vectors = std::get_if<VectorsHandle>(&subject);
        const std::shared_ptr<ModelHandle> model = vectors != nullptr ? vectors->model : std::get<0>(subject);
        if (!model) throw py::type_error("expected a model or vectors, not None");
        const bool versal = parse_name<goldvec::Device>(name) == goldvec::Device::vek280;
        require(versal || !design, "a design is for the vek280");
        const InputGuard guard((*model)->source_files);
        return Result(released([&] {
          return versal ? deploy_versal(**model, vectors != nullptr ? vectors->file.get() : nullptr,
                                        design.value_or(DesignOptions{}), folder)
                        : deploy_pynq(**model, folder);
        }));
      },
      "model"_a, "device"_a, "folder"_a, "design"_a = py::none(),
      "Writes all that the vendor tools and the board need. The cases of `Vectors` become a vek280 project's inputs.");

  module.def(
      "fit",
      [](const fs::path& table, bool published) {
        return Result(released([&] { return render_fit(aie_ml::read_measurements(table, published)); }));
      },
      "results"_a, py::kw_only(), "published"_a = false,
      "Fits the AI Engine's cycle model to a CSV file of simulated designs, and gives its error.");
  module.def(
      "study",
      [] {
        const Studies studies = released(redraw_studies);
        return Result(studies.rendering, studies.page);
      },
      "The design-rules paper's studies, redrawn from our model.");
}

}  // namespace goldvec::python
