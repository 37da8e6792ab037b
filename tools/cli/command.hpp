#pragma once

#include <CLI/CLI.hpp>

#include "goldvec/golden/report/summaries.hpp"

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
Action define_detect(CLI::App& parser);
Action define_inspect(CLI::App& parser);
Action define_bench(CLI::App& parser);

inline constexpr std::array kCommands{
    Command{"quantize", "Turn a trained network into an integer model", "yolov2.cfg --weights yolov2.weights --calibrate photos -o model.h5", define_quantize},
    Command{"generate", "Write golden vectors: every layer's output for each input", "model.h5 dog.jpg -o vectors.h5", define_generate},
    Command{"cosim", "Run the kernels of hw/ against the vectors, layer by layer", "vectors.h5 --target pl", define_cosim},
    Command{"detect", "Find objects in pictures with the integer model", "model.h5 dog.jpg --draw boxes.png", define_detect},
    Command{"inspect", "Verify a model or vector file, and show what it holds", "vectors.h5 --layer 002_conv", define_inspect},
    Command{"bench", "Time the engine on a model", "model.h5 --layers", define_bench},
};

/// An option whose value names a member of an enumeration. `Value` is that enumeration, or an optional one.
template <NamedEnum E, class Value>
CLI::Option* add_choice(CLI::App& parser, const std::string& flag, Value& value, const std::string& help, E (*parse)(std::string_view) = parse_name<E>) {
  const auto assign = [&value, flag, parse](const std::string& text) { value = located(flag, [&] { return parse(text); }); };
  return parser.add_option_function<std::string>(flag, assign, help)->type_name(fmt::format("{}", fmt::join(names(E{}), "|")));
}

inline void add_decode_options(CLI::App& parser, DecodeOptions& options) {
  parser.add_option("--threshold", options.threshold, "Keep detections that score above this")->capture_default_str();
  parser.add_option("--nms", options.overlap, "Drop a box whose IoU with a better one is above this")->capture_default_str();
  parser.add_option("--top", options.top, "For a classifier, how many classes to give")->capture_default_str();
}

inline void note(std::string_view text) { fmt::print(stderr, "note: {}\n", text); }

inline void note_random_weights(const Model& model) {
  if (model.has_random_weights()) note(kRandomWeightsNote);
}

}  // namespace goldvec::cli
