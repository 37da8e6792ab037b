#include "goldvec/sim/quantize/quantize.hpp"

#include "command.hpp"
#include "goldvec/sim/darknet/load.hpp"

namespace goldvec::cli {
namespace {

void add_arithmetic_options(CLI::App& parser, Arithmetic& arithmetic) {
  // CLI11 applies options in the order of their definition, so the others refine the named arithmetic.
  parser.option_defaults()->group("The hardware's arithmetic");
  add_row(
      parser, "--arithmetic", kArithmetics, [&arithmetic](const Arithmetic& row) { arithmetic = row; },
      "The starting point for the options below (scaled)");
  add_choice<Rounding>(parser, "--rounding", arithmetic.rounding, "Or an ap_fixed or AI Engine mode's name (half_up)",
                       parse_rounding);
  add_choice<Overflow>(parser, "--overflow", arithmetic.overflow, "What happens past the ends of a byte (saturate)");
  add_choice<Place>(parser, "--bias", arithmetic.bias_place, "The bias's place relative to the shift (before)");
  add_choice<Place>(parser, "--activation", arithmetic.activation_place,
                    "The place of ReLU and leaky ReLU (that of the bias)");
  parser.add_option("--leaky-slope", arithmetic.leaky_slope, "Replaces the network's slope, as in 0.125");
  parser.add_option("--multiplier-bits", arithmetic.multiplier_bits, "0 for a shift alone (scaled: 24)");
  add_choice<Granularity>(parser, "--scales", arithmetic.scales, "One scale and multiplier per what (scaled: channel)");
  add_choice<Granularity>(parser, "--shifts", arithmetic.shifts, "One shift per what (layer)");
  add_choice<Symmetry>(parser, "--ranges", arithmetic.activations,
                       "Symmetric activations have no zero point (scaled: asymmetric)");
  parser.option_defaults()->group("Options");
}

}  // namespace

Action define_quantize(CLI::App& parser) {
  struct Options {
    darknet::Source source;
    std::vector<fs::path> calibration;
    Arithmetic arithmetic = kArithmetics[0];
    fs::path output;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("network", o->source.network, "A Darknet .cfg file, or yolov2 or yolov2-tiny")->required();
  parser.add_option("-o,--output", o->output, "The model file to write")->required();
  parser.add_option("--weights", o->source.weights, "A Darknet .weights file (the one beside the cfg)");
  parser.add_option("--random-weights", o->source.random_seed, "Use random weights from this seed");
  parser.add_option("--names", o->source.names, "Class names, one a line (the .names file beside the cfg)");
  parser.add_option("--size", o->source.size, "Replaces the cfg's input width and height");
  parser.add_option("--calibrate", o->calibration, "Pictures, or folders of them, to measure ranges on");
  add_choice<Resize>(parser, "--resize", o->source.resize, "How pictures are fitted to the input (letterbox)");
  add_choice<darknet::BatchNorm>(parser, "--batch-norm", o->source.batch_norm,
                                 "Whose batch norm formula to fold (training)");
  add_arithmetic_options(parser, o->arithmetic);
  return [o] {
    std::vector<fs::path> inputs = expand_folders(o->calibration, kImageExtensions);
    inputs.insert(inputs.end(), {o->source.network, o->source.weights_path(), o->source.names_path()});
    require_distinct({&o->output, 1}, inputs);
    const Network network = darknet::load(o->source);
    const Model model = quantize(network, calibration_pictures(network, o->calibration), o->arithmetic);
    save_model(o->output, model);
    note_random_weights(model);
    if (o->calibration.empty() && !model.has_random_weights())
      note("The ranges come from generated pictures. For accuracy, give real ones with --calibrate.");
    return Outcome{render_summary(model)};
  };
}

}  // namespace goldvec::cli
