#include "classes.hpp"
#include "goldvec/golden/deploy/deploy.hpp"
#include "goldvec/golden/deploy/plan.hpp"

namespace goldvec::python {

void define_devices(py::module_& module) {
  constexpr pl::Assumptions kUsual;
  module.def(
      "plan",
      [](const ModelHandle& model, std::string_view device, int batch, double clock, double efficiency, double call,
         double byte, const std::optional<fs::path>& report) {
        parse_name<goldvec::Device>(device);
        return Result(released([&] {
          return plan_pynq(*model, {{clock, efficiency, call, byte}, batch, report.value_or("")});
        }));
      },
      "model"_a, "device"_a, py::kw_only(), "batch"_a = 1, "clock_mhz"_a = kUsual.clock_mhz,
      "ddr_efficiency"_a = kUsual.ddr_efficiency, "host_call_us"_a = kUsual.host_call_us,
      "host_byte_ns"_a = kUsual.host_byte_ns, "report"_a = py::none(),
      "The modelled cycles and resources on a `pynq-z2`. `report` is a csynth.xml to show beside them.");
  module.def(
      "deploy",
      [](const ModelHandle& model, std::string_view device, const fs::path& folder) {
        parse_name<goldvec::Device>(device);
        return Result(released([&] { return deploy_pynq(*model, folder); }));
      },
      "model"_a, "device"_a, "folder"_a, "Writes all that the vendor tools and the board need.");
}

}  // namespace goldvec::python
