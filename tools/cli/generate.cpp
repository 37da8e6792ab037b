#include "goldvec/golden/generate/generate.hpp"

#include "command.hpp"

namespace goldvec::cli {

Action define_generate(CLI::App& parser) {
  struct Options : GenerateOptions {
    fs::path model;
    std::vector<fs::path> inputs;
    fs::path output;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("model", o->model, "A model or vector file")->required();
  parser.add_option("inputs", o->inputs, "Pictures, or folders of them");
  parser.add_option("-o,--output", o->output, "The vector file to write")->required();
  add_choice<EngineKind>(parser, "--engine", o->engine, "Both give the same bits (fast)");
  parser.add_flag("--accumulators", o->accumulators, "Also store the 32-bit sums");
  add_decode_options(parser, o->decode);
  return [o] {
    require_distinct({&o->output, 1}, {&o->model, 1});
    const VectorFile file(o->model);
    const Model& model = file.model();
    const auto cases = static_cast<int64_t>(generate(model, o->inputs, *o, o->output));
    note_random_weights(model);
    return Outcome{{fmt::format("{}: {}, {}\n", o->output.string(), counted(cases, "case"), counted(model.size() - 1, "layer")),
                    {{"cases", cases}, {"layers", model.size() - 1}, {"random_weights", model.has_random_weights()}}}};
  };
}

}  // namespace goldvec::cli
