#include "goldvec/golden/generate/generate.hpp"

#include "command.hpp"
#include "goldvec/golden/coverage/coverage.hpp"
#include "goldvec/golden/report/coverage_report.hpp"
#include "goldvec/sim/export/onnx.hpp"
#include "goldvec/vectors/inputs/inputs.hpp"
#include "goldvec/vectors/manifest/export.hpp"

namespace goldvec::cli {

Action define_generate(CLI::App& parser) {
  struct Options : GenerateOptions {
    fs::path model;
    std::vector<fs::path> inputs;
    std::optional<InputAs> input_as;
    fs::path output;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("model", o->model, "A model or vector file")->required();
  parser.add_option("inputs", o->inputs, "Pictures; npy, npz, HDF5, raw, CSV or .dat files; or folders of them");
  add_input_as_option(parser, o->input_as);
  parser.add_option("-o,--output", o->output, "The vector file to write")->required();
  add_choice<EngineKind>(parser, "--engine", o->engine, "Both give the same bits (fast)");
  parser.add_flag("--accumulators", o->accumulators, "Also store the sums");
  parser.add_flag("--directed", o->directed,
                  "Add per-layer inputs that reach the corners and faults that the pictures miss");
  add_decode_options(parser, o->decode);
  add_shard_option(parser, o->shard);
  return [o] {
    const VectorFile file(o->model);
    const Model& model = file.model();
    const Generated generated = generate(model, read_inputs(o->inputs, input_specs(model, o->input_as)), *o, o->output);
    const auto cases = static_cast<int64_t>(generated.cases);
    return Outcome{{fmt::format("{}: {}, {}\n", o->output.string(), counted(cases, "case"),
                                counted(model.size() - model.input_count(), "layer")),
                    {{"cases", cases},
                     {"layers", model.size() - model.input_count()},
                     {"random_weights", model.has_random_weights()},
                     {"notes", generated.notes}}}};
  };
}

Action define_export(CLI::App& parser) {
  struct Options : ExportOptions {
    fs::path vectors;
    fs::path output;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("vectors", o->vectors, "A vector or model file")->required();
  parser.add_option("-o,--output", o->output, "The folder to write; or NAME.onnx, for the model as standard ONNX")
      ->required();
  add_row(
      parser, "--format", kFormats, [&format = o->format](const Format* row) { format = row; },
      "The files' format (npy)");
  add_stream_options(parser, o->layout, o->bus.bits, o->bus.order, o->bus.lanes);
  add_layer_option(parser, o->layer);
  parser.add_option("--case", o->case_name, "Only this case, stack or event");
  return [o] {
    if (extension_of(o->output) == "onnx") {
      save_onnx(o->output, VectorFile(o->vectors).model());
      return Outcome{{fmt::format("{} written\n", o->output.string()), {{"files", 1}}}};
    }
    const auto files = static_cast<int64_t>(export_vectors(VectorFile(o->vectors), *o, o->output));
    return Outcome{
        {fmt::format("{} written; {} describes them\n", counted(files, "file"), (o->output / kManifestName).string()),
         {{"files", files}}}};
  };
}

Action define_coverage(CLI::App& parser) {
  struct Options {
    fs::path vectors;
    bool reasons = false;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("vectors", o->vectors, "A vector file")->required();
  parser.add_flag("--reasons", o->reasons, "Say why each fault that is left out cannot change its layer");
  return [o] { return Outcome{render_coverage(measure_coverage(VectorFile(o->vectors)), o->reasons)}; };
}

}  // namespace goldvec::cli
