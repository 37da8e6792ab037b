#pragma once

#include <CLI/CLI.hpp>

#include "goldvec/golden/report/summaries.hpp"
#include "goldvec/hw/compiler/versal/design.hpp"
#include "goldvec/vectors/exchange/dump.hpp"
#include "goldvec/vectors/exchange/format.hpp"
#include "goldvec/vectors/exchange/layout.hpp"

namespace goldvec::cli {

struct Outcome {
  Rendering rendering;
  bool passed = true;
};

using Action = std::function<Outcome()>;

struct Command {
  const char* name;
  const char* summary;
  const char* example;
  /// Adds the command's options to `parser`, and returns what to do once they are parsed.
  Action (*define)(CLI::App& parser);
};

Action define_quantize(CLI::App& parser);
Action define_generate(CLI::App& parser);
Action define_cosim(CLI::App& parser);
Action define_export(CLI::App& parser);
Action define_compare(CLI::App& parser);
Action define_coverage(CLI::App& parser);
Action define_explain(CLI::App& parser);
Action define_shrink(CLI::App& parser);
Action define_probe(CLI::App& parser);
Action define_eval(CLI::App& parser);
Action define_analyze(CLI::App& parser);
Action define_shortcuts(CLI::App& parser);
Action define_detect(CLI::App& parser);
Action define_plan(CLI::App& parser);
Action define_deploy(CLI::App& parser);
Action define_fit(CLI::App& parser);
Action define_study(CLI::App& parser);
Action define_inspect(CLI::App& parser);
Action define_bench(CLI::App& parser);

/// Deletes the earlier reports that a check's arguments name, even if the other arguments are wrong.
void discard_named_reports(int argc, const char* const* argv);

inline constexpr std::array kCommands{
    Command{"quantize", "Turn a trained network into an integer model",
            "my.cfg --weights my.weights --calibrate photos -o model.h5", define_quantize},
    Command{"generate", "Write golden vectors: every layer's output for each input", "model.h5 dog.jpg -o vectors.h5",
            define_generate},
    Command{"cosim", "Run the kernels of hw/ against the vectors, layer by layer", "vectors.h5 --target pl",
            define_cosim},
    Command{"export", "Write the vectors and parameters as files for any test bench",
            "vectors.h5 --format hex --layout hwc --bus-bits 64 -o export", define_export},
    Command{"compare", "Check a simulator's or board's dump, and name the cause of a mismatch",
            "vectors.h5 out.hex --layer 002_conv --layout hwc", define_compare},
    Command{"coverage", "Show which corners the vectors reach and which faults they would catch",
            "vectors.h5 --reasons", define_coverage},
    Command{"explain", "Follow one output element from its products to its value",
            "vectors.h5 --layer 002_conv --at 3,10,12", define_explain},
    Command{"shrink", "Cut a failing layer down to a small vector file",
            "vectors.h5 out.hex --layer 002_conv -o small.h5", define_shrink},
    Command{"probe", "Identify an unknown device's rounding, overflow and stage order",
            "-o probe.h5\n  goldvec probe probe.h5 answers", define_probe},
    Command{"detect", "Find objects in pictures with the integer model", "model.h5 dog.jpg --draw boxes.png",
            define_detect},
    Command{"eval", "Score a model on labelled pictures, beside its float network",
            "model.h5 --dataset instances.json --float my.cfg", define_eval},
    Command{"analyze", "Show in which layers accuracy is lost", "model.h5 photos --float my.cfg", define_analyze},
    Command{"shortcuts", "Show what each hardware shortcut costs in accuracy",
            "my.cfg --calibrate photos --dataset instances.json", define_shortcuts},
    Command{"plan", "Model a network's cycles and resources on a device", "model.h5 --device pynq-z2", define_plan},
    Command{"deploy", "Write all that the vendor tools and the board need", "model.h5 --device pynq-z2 -o board",
            define_deploy},
    Command{"fit", "Fit the AI Engine's cycle model to your simulator's results", "results.csv", define_fit},
    Command{"study", "Redraw the AI Engine design-rules paper's studies from our model", "--html studies.html",
            define_study},
    Command{"inspect", "Show what a network, model or vector file holds, and verify its digests",
            "vectors.h5 --layer 002_conv", define_inspect},
    Command{"bench", "Time the engine on a model", "model.h5 --layers", define_bench},
};

/// An option whose value names a member of an enumeration. `Value` is that enumeration, or an optional one.
template <NamedEnum E, class Value>
CLI::Option* add_choice(CLI::App& parser, const std::string& flag, Value& value, const std::string& help,
                        E (*parse)(std::string_view) = parse_name<E>) {
  const auto assign = [&value, flag, parse](const std::string& text) {
    value = located(flag, [&] { return parse(text); });
  };
  return parser.add_option_function<std::string>(flag, assign, help)
      ->type_name(fmt::format("{}", fmt::join(names(E{}), "|")));
}

/// An option whose value names a row of a table, which is passed to `assign`.
template <class Table, class Assign>
CLI::Option* add_row(CLI::App& parser, const std::string& flag, const Table& table, Assign assign,
                     const std::string& help) {
  const auto look_up = [&table, flag, assign](const std::string& text) {
    located(flag, [&] { assign(find_row(table, text)); });
  };
  return parser.add_option_function<std::string>(flag, look_up, help)
      ->type_name(fmt::format("{}", fmt::join(row_names(table), "|")));
}

inline CLI::Option* add_layer_option(CLI::App& parser, std::string& layer) {
  return parser.add_option("--layer", layer, "One layer, by name or number");
}

void add_stream_options(CLI::App& parser, auto& layout, std::optional<int>& bus_bits, auto& byte_order,
                        std::optional<Lanes>& lanes) {
  const auto assign = [&layout](const std::string& text) {
    layout = located("--layout", [&] { return Layout::parse(text); });
  };
  parser.add_option_function<std::string>("--layout", assign, "The order of elements (chw)")
      ->type_name("chw|hwc[:B]|blocked[:B]|mmul[:MxKxN]");
  parser.add_option("--bus-bits", bus_bits, "The width of a word");
  add_choice<ByteOrder>(parser, "--byte-order", byte_order,
                        "little puts a word's first element in its lowest bits (little)");
  add_choice<Lanes>(parser, "--lanes", lanes,
                    "tight gives each value its own bits, and padded 8, 16, 32 or 64 (padded)");
}

inline void add_input_as_option(CLI::App& parser, std::optional<InputAs>& meaning) {
  add_choice<InputAs>(
      parser, "--input-as", meaning,
      "What the numbers of a tensor file are (floats are real, and the input's own type is its integers)");
}

void add_dump_options(CLI::App& parser, DumpOptions& options);

inline void add_box_options(CLI::App& parser, DecodeOptions& options) {
  parser.add_option("--threshold", options.threshold, "Keep detections that score above this")->capture_default_str();
  parser.add_option("--nms", options.overlap, "Drop a box whose IoU with a better one is above this")
      ->capture_default_str();
}

inline void add_decode_options(CLI::App& parser, DecodeOptions& options) {
  add_box_options(parser, options);
  parser.add_option("--top", options.top, "For a classifier, how many classes to give")->capture_default_str();
}

inline constexpr const char* kDesignGroup = "VEK280";
void add_design_options(CLI::App& parser, versal::DesignOptions& design);

inline void add_shard_option(CLI::App& parser, Shard& shard) {
  const auto assign = [&shard](const std::string& text) {
    shard = located("--shard", [&] { return Shard::parse(text); });
  };
  parser
      .add_option_function<std::string>("--shard", assign, "Take only every n-th input, from number i on (0 to n - 1)")
      ->type_name("i/n");
}

}  // namespace goldvec::cli
