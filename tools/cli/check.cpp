#include "command.hpp"
#include "goldvec/golden/check/cosim.hpp"
#include "goldvec/golden/report/check_report.hpp"

namespace goldvec::cli {

Action define_cosim(CLI::App& parser) {
  struct Options : CosimOptions {
    fs::path vectors;
    std::string target;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("vectors", o->vectors, "A vector file")->required();
  parser.add_option("--target", o->target, "The HLS accelerator or the AI Engine kernels")->required()->type_name(fmt::format("{}", fmt::join(row_names(kTargets), "|")));
  parser.add_option("--layer", o->layer, "Only this layer, by name or number");
  parser.add_flag("--chained", o->chained, "Feed each layer the target's own outputs, not the golden ones");
  return [o] {
    const Target target = located("--target", [&] { return find_row(kTargets, o->target); });
    const VectorFile vectors(o->vectors);
    const Report report = cosimulate(vectors, target, *o);
    note_random_weights(vectors.model());
    return Outcome{render_report(report), report.passed()};
  };
}

}  // namespace goldvec::cli
