#include "goldvec/golden/deploy/plan.hpp"

#include "goldvec/golden/report/design_report.hpp"
#include "goldvec/golden/targets/versal.hpp"
#include "goldvec/hw/compiler/pl/synthesis_report.hpp"
#include "goldvec/hw/hls/accelerator.hpp"

namespace goldvec {
namespace {

void add_synthesis_report(const fs::path& path, Rendering& plan) {
  const pl::SynthesisReport report = pl::read_synthesis_report(path);
  const double brams = static_cast<double>(report.bram18s) / 2;
  plan.text +=
      fmt::format("Reported by HLS for {} on {}: {} DSP, {} BRAM36, {} LUT, {} FF, a clock of {} ns, latency {}.\n",
                  report.top, report.part, report.dsps, brams, report.luts, report.flip_flops, report.clock_ns,
                  report.latency ? fmt::format("{} cycles", *report.latency) : "unbounded");
  plan.json["synthesis"] = {
      {"top", report.top},           {"part", report.part},
      {"dsp", report.dsps},          {"bram36", brams},
      {"lut", report.luts},          {"ff", report.flip_flops},
      {"clock_ns", report.clock_ns}, {"latency_cycles", report.latency ? Json(*report.latency) : Json()}};
}

Rendering plan_pynq(const Model& model, const PlanOptions& options) {
  const int batch = options.batch.value_or(1);
  require(batch > 0 && batch <= 1000000, "a batch holds 1 to 1000000 inputs");
  const pl::Estimate estimate = pl::estimate(model, pl::compile(model), options);
  const int lanes = pl::built_sizes().filters * pl::kBlock;
  Table table({"layer", ">compute", ">transfer", "bound by", ">PL cycles", ">host cycles", ">array used"});
  Json rows = Json::array();
  for (const pl::StepCost& step : estimate.steps) {
    const Layer& layer = model.layers[step.layer];
    const int64_t macs = count_macs(layer, model.input_shapes(layer));
    const std::string bound = step.pl == 0 ? "host" : step.transfer > step.compute ? "transfer" : "compute";
    const bool fused = step.result != step.layer;
    table.add({layer.name + (fused ? " + pool" : ""), std::to_string(step.compute), std::to_string(step.transfer),
               bound, std::to_string(step.pl), std::to_string(step.host),
               macs > 0 ? fmt::format("{}%", 100 * macs / lanes / step.pl) : ""});
    rows.push_back({{"name", layer.name},
                    {"fused", fused ? Json(model.layers[step.result].name) : Json()},
                    {"compute_cycles", step.compute},
                    {"transfer_cycles", step.transfer},
                    {"bound", bound},
                    {"pl_cycles", step.pl},
                    {"host_cycles", step.host}});
  }
  // Frames run one after another.
  const int64_t frame = estimate.pl_cycles + estimate.host_cycles;
  const int64_t latency = frame * batch;
  const double nanoseconds = static_cast<double>(latency) * 1e3 / options.clock_mhz;
  Rendering plan{
      fmt::format("{}\nModelled, not measured: {} cycles a frame ({} PL + {} host); {:.4g} ms for {} at {} MHz.\n{}: "
                  "{} of {} DSP, {} of {} BRAM36, {:.1f} of {} MiB of contiguous DDR.\n",
                  table.text(), frame, estimate.pl_cycles, estimate.host_cycles, nanoseconds / 1e6,
                  counted(batch, "frame"), options.clock_mhz, estimate.fits() ? "It fits" : "It does NOT fit",
                  estimate.dsps, pl::kPartDsps, estimate.brams, pl::kPartBrams,
                  static_cast<double>(estimate.ddr_bytes) / (1 << 20), pl::kPoolBytes >> 20),
      {{"device", name_of(Device::pynq_z2)},
       {"basis", "modelled"},
       {"latency_cycles", latency},
       {"latency_ns", nanoseconds},
       {"interval_cycles", latency},
       {"pl_cycles", estimate.pl_cycles * batch},
       {"host_cycles", estimate.host_cycles * batch},
       {"fits", estimate.fits()},
       {"dsp", estimate.dsps},
       {"bram36", estimate.brams},
       {"ddr_bytes", estimate.ddr_bytes},
       {"layers", rows}}};
  if (!options.synthesis_report.empty()) add_synthesis_report(options.synthesis_report, plan);
  return plan;
}

}  // namespace

Rendering plan(const Model& model, Device device, const PlanOptions& options) {
  return device == Device::pynq_z2 ? plan_pynq(model, options) : plan(dense_widths(model), options);
}

Rendering plan(std::span<const int> widths, const PlanOptions& options) {
  versal::DesignOptions wanted = options.design;
  wanted.batch = options.batch.value_or(wanted.batch);
  const versal::Design design = versal::plan(widths, wanted);
  if (!options.plot.empty()) write_file(options.plot, to_svg(lare_chart(design, wanted.strategy)), FileKind::svg);
  return render_design(design, wanted.strategy);
}

}  // namespace goldvec
