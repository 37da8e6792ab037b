// The commands that put a model on a device.

#include "command.hpp"
#include "goldvec/golden/deploy/deploy.hpp"
#include "goldvec/golden/deploy/plan.hpp"
#include "goldvec/golden/deploy/studies.hpp"
#include "goldvec/golden/report/design_report.hpp"

namespace goldvec::cli {
namespace {

void add_device_option(CLI::App& parser, Device& device) {
  add_choice<Device>(parser, "--device", device, "The board")->required();
}

/// An option for the other board would be ignored without a word.
void reject_options_of(const CLI::App& parser, std::string_view group, Device device) {
  for (const CLI::Option* option : parser.get_options())
    require(option->get_group() != group || option->count() == 0, "{} is not for the {}", option->get_name(),
            name_of(device));
}

}  // namespace

void add_design_options(CLI::App& parser, versal::DesignOptions& design) {
  parser.option_defaults()->group(kDesignGroup)->always_capture_default();
  parser.add_option("--rate", design.rate, "Inputs a second to reach, as in 40MHz; or max");
  parser.add_option("--place", design.place,
                    "aie, pl or auto: one for all layers, or a list (aie; for the target hybrid, auto)");
  parser.add_option("--tiling", design.tiling, "P_K x P_N for each layer on the array, as in 1x4,4x2; or naive");
  parser.add_option("--mmul", design.mmul, "Their API shapes, as in 4x8x8");
  parser.add_option("--reuse", design.reuse, "The reuse factor of each layer in the PL");
  add_choice<versal::Strategy>(parser, "--strategy", design.strategy, "Of layers in the PL (resource)");
  parser.add_option("--pl-dsps", design.pl_dsps, "The PL's budget");
  parser.add_option("--pl-report", design.reports, "LAYER=csynth.xml, in place of the PL's model");
  parser.add_option("--columns", design.columns, "Of the array, from its east edge");
  parser.add_option("--rows", design.rows, "Of the array");
  parser.add_option("--bands", design.bands, "How many bands of layers may share the rows");
  parser.add_option("--gap", design.gap, "Spare columns between layers");
  parser.add_option("--calibration", design.calibration, "Refit the cycle model on this table of simulator results");
  parser.option_defaults()->group("Options")->always_capture_default(false);
}

Action define_plan(CLI::App& parser) {
  struct Options : PlanOptions {
    fs::path model;
    std::string dense;
    Device device{};
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("model", o->model, "A model or vector file");
  add_device_option(parser, o->device);
  parser.add_option("--batch", o->batch, "Inputs at once (vek280: 8; pynq-z2: 1)");
  add_design_options(parser, o->design);
  parser.option_defaults()->group(kDesignGroup);
  parser.add_option(
      "--dense", o->dense,
      fmt::format("In place of a model: widths, as in 16,64,8; or {}", fmt::join(row_names(versal::kWorkloads), ", ")));
  parser.add_option("--plot", o->plot, "Draw each layer's trade-off in the PL, with its LARE, as SVG");
  parser.option_defaults()->group("PYNQ-Z2")->always_capture_default();
  parser.add_option("--report", o->synthesis_report, "A csynth.xml, to show beside the estimate");
  parser.add_option("--clock-mhz", o->clock_mhz, "The accelerator's clock");
  parser.add_option("--ddr-efficiency", o->ddr_efficiency, "Sustained DDR, as a share of its 2.1 GB/s");
  parser.add_option("--host-call-us", o->host_call_us, "For each register write or transfer that the host issues");
  parser.add_option("--host-byte-ns", o->host_byte_ns, "For each byte that a layer on the host reads");
  parser.option_defaults()->group("Options")->always_capture_default(false);
  return [o, &parser] {
    reject_options_of(parser, o->device == Device::vek280 ? "PYNQ-Z2" : kDesignGroup, o->device);
    require(o->model.empty() != o->dense.empty(), "give either a model or --dense");
    return Outcome{o->dense.empty() ? plan(VectorFile(o->model).model(), o->device, *o)
                                    : plan(versal::parse_widths(o->dense), *o)};
  };
}

Action define_deploy(CLI::App& parser) {
  struct Options : versal::DesignOptions {
    fs::path model;
    Device device{};
    fs::path output;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("model", o->model, "A model or vector file; the latter's cases become a vek280 project's inputs")
      ->required();
  add_device_option(parser, o->device);
  parser.add_option("-o,--output", o->output, "The folder to write")->required();
  add_design_options(parser, *o);
  parser.add_option("--batch", o->batch, "Inputs at once (8)")->group(kDesignGroup);
  return [o, &parser] {
    const VectorFile file(o->model);
    if (o->device == Device::vek280) return Outcome{deploy_versal(file.model(), &file, *o, o->output)};
    reject_options_of(parser, kDesignGroup, o->device);
    return Outcome{deploy_pynq(file.model(), o->output)};
  };
}

Action define_fit(CLI::App& parser) {
  struct Options {
    fs::path table;
    bool published = false;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("results", o->table, "A CSV file of simulated designs")->required();
  parser.add_flag("--published", o->published, "Add the eight designs that their authors give outside any table");
  return [o] { return Outcome{render_fit(aie_ml::read_measurements(o->table, o->published))}; };
}

Action define_study(CLI::App& parser) {
  const auto page = std::make_shared<fs::path>();
  parser.add_option("--html", *page, "Also write one page with the charts");
  return [page] {
    const Studies studies = redraw_studies();
    if (!page->empty()) write_file(*page, studies.page, FileKind::html);
    return Outcome{studies.rendering};
  };
}

}  // namespace goldvec::cli
