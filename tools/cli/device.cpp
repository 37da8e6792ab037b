// The commands that put a model on a device.

#include "command.hpp"
#include "goldvec/golden/deploy/deploy.hpp"
#include "goldvec/golden/deploy/plan.hpp"

namespace goldvec::cli {
namespace {

struct Deployment {
  fs::path model;
  Device device{};
};

void add_deployment_options(CLI::App& parser, Deployment& options) {
  parser.add_option("model", options.model, "A model or vector file")->required();
  add_choice<Device>(parser, "--device", options.device, "The board")->required();
}

}  // namespace

Action define_plan(CLI::App& parser) {
  struct Options : Deployment, PlanOptions {};
  const auto o = std::make_shared<Options>();
  add_deployment_options(parser, *o);
  parser.add_option("--report", o->synthesis_report, "A csynth.xml, to show beside the estimate");
  parser.option_defaults()->always_capture_default();
  parser.add_option("--batch", o->batch, "How many frames");
  parser.add_option("--clock-mhz", o->clock_mhz, "The accelerator's clock");
  parser.add_option("--ddr-efficiency", o->ddr_efficiency, "Sustained DDR, as a share of its 2.1 GB/s");
  parser.add_option("--host-call-us", o->host_call_us, "For each register write or transfer that the host issues");
  parser.add_option("--host-byte-ns", o->host_byte_ns, "For each byte that a layer on the host reads");
  parser.option_defaults()->always_capture_default(false);
  return [o] { return Outcome{plan_pynq(VectorFile(o->model).model(), *o)}; };
}

Action define_deploy(CLI::App& parser) {
  struct Options : Deployment {
    fs::path output;
  };
  const auto o = std::make_shared<Options>();
  add_deployment_options(parser, *o);
  parser.add_option("-o,--output", o->output, "The folder to write")->required();
  return [o] { return Outcome{deploy_pynq(VectorFile(o->model).model(), o->output)}; };
}

}  // namespace goldvec::cli
