#include "command.hpp"
#include "goldvec/golden/check/compare.hpp"
#include "goldvec/golden/check/cosim.hpp"
#include "goldvec/golden/investigate/explain.hpp"
#include "goldvec/golden/investigate/probe.hpp"
#include "goldvec/golden/investigate/shrink.hpp"
#include "goldvec/golden/report/check_report.hpp"
#include "goldvec/golden/targets/rtl.hpp"
#include "goldvec/golden/targets/versal.hpp"

namespace goldvec::cli {
namespace {

void add_report_options(CLI::App& parser, ReportFiles& files) {
  parser.add_option("--junit", files.junit, "Also write JUnit XML here");
  parser.add_option("--html", files.html, "Also write one self-contained page here");
}

Outcome conclude(const Report& report, const ReportFiles& files) {
  write_reports(report, files);
  return {render_report(report), report.passed()};
}

CLI::Option* add_target_option(CLI::App& parser, const Target*& target) {
  return add_row(
      parser, "--target", kTargets, [&target](const Target& row) { target = &row; },
      "The HLS accelerator, the AI Engine kernels, dense layers on both sides of a VEK280, or Verilog in Verilator");
}

constexpr const char* kRtlGroup = "Verilog";

void add_rtl_options(CLI::App& parser, RtlOptions& rtl) {
  const auto add = [&](const char* flag, auto& value, const std::string& help) {
    return parser.add_option(flag, value, help)->group(kRtlGroup);
  };
  add("--rtl", rtl.folder, "The folder of the Verilog (the open core)");
  add("--top", rtl.top, "Its top module (goldvec_accelerator)");
  add("--interface", rtl.interface, "A file that gives the ports, registers and streams of another design");
  add("--stalls", rtl.stalls,
      fmt::format("The percentage of cycles in which each channel stalls ({}; 0 for a deployed schedule)",
                  RtlOptions::kUsualStalls));
  add("--seed", rtl.seed, "Of the stalls and of uninitialised registers")->capture_default_str();
  add("--watchdog", rtl.watchdog, "The cycles without a beat that make a deadlock")->capture_default_str();
  add("--clock-mhz", rtl.clock_mhz, "The clock, for the rate of the streams")->capture_default_str();
  add("--ddr-efficiency", rtl.ddr_efficiency, "The share of DDR's peak that the streams get")->capture_default_str();
}

}  // namespace

void add_dump_options(CLI::App& parser, DumpOptions& options) {
  add_layer_option(parser, options.layer);
  parser.add_option("--case", options.case_name, "Only this case");
  add_row(
      parser, "--format", kFormats, [&options](const Format* row) { options.format = row; },
      "plio reads any decimal text (by extension, and by what the file holds)");
  parser.add_option("--column", options.column,
                    "In a table or log, the heading, label or number of the output's column");
  const auto assign = [&options](const std::vector<std::string>& words) {
    for (const std::string& word : words)
      options.read_as.push_back(located("--read-as", [&] { return parse_name<ReadAs>(word); }));
  };
  parser
      .add_option_function<std::vector<std::string>>(
          "--read-as", assign, "Settles what the file leaves open; a message says when it is needed")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name(fmt::format("{}", fmt::join(names(ReadAs{}), "|")));
  parser.add_flag("--partial", options.partial, "Do not fail for layers and cases that the dump lacks");
  add_stream_options(parser, options.layout, options.bus_bits, options.byte_order, options.lanes);
}

void discard_named_reports(int argc, const char* const* argv) {
  CLI::App parser;
  ReportFiles files;
  add_report_options(parser, files);
  parser.allow_extras();
  try {
    parser.parse(argc, argv);
  } catch (const CLI::ParseError&) {
    // The command's own parser will say what is wrong, or give the help.
    return;
  }
  if (argc > 1 && (std::string_view(argv[1]) == "cosim" || std::string_view(argv[1]) == "compare"))
    discard_reports(files);
}

Action define_cosim(CLI::App& parser) {
  struct Options : CosimOptions, ReportFiles {
    versal::DesignOptions design;
    RtlOptions rtl;
    fs::path vectors;
    const Target* target = nullptr;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("vectors", o->vectors, "A vector file")->required();
  add_target_option(parser, o->target)->required();
  add_layer_option(parser, o->layer);
  parser.add_flag("--chained", o->chained, "Feed each layer the target's own outputs, not the golden ones");
  parser.add_flag("--partial", o->partial, "Do not fail for layers that the target refuses");
  add_shard_option(parser, o->shard);
  add_report_options(parser, *o);
  add_design_options(parser, o->design);
  parser.add_option("--batch", o->design.batch, "The batch to plan for (8)")->group(kDesignGroup);
  add_rtl_options(parser, o->rtl);
  parser.add_option("--waveform", o->rtl.waveform, "Write the first failing layer to this FST file")->group(kRtlGroup);
  return [o] {
    const VectorFile vectors(o->vectors);
    const Target target = with_rtl(with_design(*o->target, vectors.model(), o->design), o->rtl);
    return conclude(cosimulate(vectors, target, *o), *o);
  };
}

Action define_compare(CLI::App& parser) {
  struct Options : DumpOptions, ReportFiles {
    fs::path vectors;
    fs::path dump;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("vectors", o->vectors, "A vector file, or any dump to take as golden")->required();
  parser.add_option("dump", o->dump, "A file, a folder laid out like an export but apart from it, or a board's boxes")
      ->required();
  add_dump_options(parser, *o);
  add_box_options(parser, o->decode);
  add_report_options(parser, *o);
  return [o] { return conclude(compare_paths(o->vectors, o->dump, *o), *o); };
}

Action define_explain(CLI::App& parser) {
  struct Options : ExplainOptions {
    fs::path vectors;
    std::array<int, 3> element{};
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("vectors", o->vectors, "A vector file")->required();
  add_layer_option(parser, o->layer)->required();
  parser.add_option("--at", o->element, "The element's channel,row,column (0,0,0)")->delimiter(',');
  parser.add_option("--case", o->case_name, "The case (the first)");
  parser.add_flag("--all", o->all_products, "Show every product");
  return [o] {
    o->at = {o->element[1], o->element[2], o->element[0]};
    return Outcome{explain(VectorFile(o->vectors), *o)};
  };
}

Action define_shrink(CLI::App& parser) {
  struct Options : DumpOptions {
    fs::path vectors;
    fs::path dump;
    const Target* target = nullptr;
    RtlOptions rtl;
    fs::path output;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("vectors", o->vectors, "A vector file")->required();
  parser.add_option("dump", o->dump, "The failing dump; or give --target");
  add_target_option(parser, o->target);
  parser.add_option("-o,--output", o->output, "The small vector file to write")->required();
  add_dump_options(parser, *o);
  add_rtl_options(parser, o->rtl);
  return [o] {
    require(o->dump.empty() != (o->target == nullptr), "give either a dump or --target");
    const VectorFile vectors(o->vectors);
    if (o->target == nullptr) return Outcome{shrink(vectors, compare(vectors, o->dump, *o), nullptr, o->output)};
    const Target target = with_rtl(*o->target, o->rtl);
    return Outcome{shrink(vectors, cosimulate(vectors, target, {o->layer}), &target, o->output)};
  };
}

Action define_probe(CLI::App& parser) {
  struct Options : DumpOptions {
    fs::path vectors;
    fs::path dump;
    fs::path output;
    int bits = 8;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("-o,--output", o->output, "First: write the probe vectors here");
  parser.add_option("--bits", o->bits, "The width of the inputs and outputs that are written (8)");
  parser.add_option("vectors", o->vectors, "Then: those vectors");
  parser.add_option("dump", o->dump, "and the device's answers to them");
  add_dump_options(parser, *o);
  return [o] {
    require(o->output.empty() ? !o->dump.empty() : o->vectors.empty(),
            "give -o FILE to write the probe, or that file and a dump to read the answers");
    if (o->output.empty()) {
      const ProbeResult result = read_probe(VectorFile(o->vectors), o->dump, *o);
      return Outcome{result.rendering, result.passed};
    }
    write_probe(o->output, o->bits);
    return Outcome{{fmt::format("Export {0}, run its two layers on the device, then: goldvec probe {0} DUMP\n",
                                o->output.string()),
                    {{"cases", 1}, {"layers", 2}}}};
  };
}

}  // namespace goldvec::cli
