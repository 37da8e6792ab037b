// The commands that start from a network file.

#include "command.hpp"
#include "goldvec/golden/evaluate/evaluate.hpp"
#include "goldvec/golden/generate/make_model.hpp"
#include "goldvec/golden/report/accuracy_report.hpp"
#include "goldvec/sim/quantize/widths.hpp"
#include "goldvec/vectors/inputs/inputs.hpp"

namespace goldvec::cli {
namespace {

constexpr const char* kArithmeticGroup = "The hardware's arithmetic";

void add_weights_options(CLI::App& parser, darknet::Source& source) {
  parser.add_option("--weights", source.weights, "A Darknet .weights file (the one beside the cfg)");
  parser.add_option("--random-weights", source.random_seed, "Use random weights from this seed");
  add_choice<darknet::BatchNorm>(parser, "--batch-norm", source.batch_norm,
                                 "Whose batch norm formula to fold (training)");
}

void add_arithmetic_options(CLI::App& parser, Arithmetic& arithmetic) {
  // CLI11 applies options in the order of their definition, so the others refine the named arithmetic.
  parser.option_defaults()->group(kArithmeticGroup);
  add_row(
      parser, "--arithmetic", kArithmetics, [&arithmetic](const Arithmetic& row) { arithmetic = row; },
      "The starting point for the options below (scaled, or a quantized file's own)");
  add_choice<Rounding>(parser, "--rounding", arithmetic.rounding, "Or an ap_fixed or AI Engine mode's name (half_up)",
                       parse_rounding);
  add_choice<Overflow>(parser, "--overflow", arithmetic.overflow, "What happens past the ends of an output (saturate)");
  add_choice<Place>(parser, "--bias", arithmetic.bias_place, "The bias's place relative to the shift (before)");
  add_choice<Place>(parser, "--activation", arithmetic.activation_place,
                    "The place of ReLU and leaky ReLU (that of the bias)");
  parser.add_option("--leaky-slope", arithmetic.leaky_slope, "Replaces the network's slope, as in 0.125");
  parser.add_option("--multiplier-bits", arithmetic.multiplier_bits, "0 for a shift alone (scaled: 24)");
  add_choice<Granularity>(parser, "--scales", arithmetic.scales, "One multiplier per what (scaled: channel)");
  add_choice<Granularity>(parser, "--shifts", arithmetic.shifts, "One shift per what (layer)");
  add_choice<Symmetry>(parser, "--ranges", arithmetic.activations,
                       "Symmetric activations have no zero point (scaled: asymmetric)");
  parser.option_defaults()->group("Options");
}

void add_width_options(CLI::App& parser, QuantizeOptions& options) {
  parser.option_defaults()->group("Widths: N for every layer, or LAYER=N");
  const auto add_by_layer = [&](const char* flag, std::vector<std::string>& entries, const char* help) {
    parser.add_option(flag, entries, help)->delimiter(',');
  };
  add_by_layer("--weight-bits", options.weight_bits, "2 to 16 (8)");
  add_by_layer("--activation-bits", options.activation_bits, "2 to 16, for inputs and layers' outputs (8)");
  add_by_layer("--accumulator-bits", options.accumulator_bits, "2 to 64 (as many as the weights need)");
  add_by_layer("--product-shift", options.product_shift, "The low bits that each product loses before the sum (0)");
  parser.option_defaults()->group("A narrow accumulator");
  add_choice<Overflow>(parser, "--accumulator-overflow", options.accumulator_overflow, "After each addition (wrap)");
  add_choice<AxisOrder>(parser, "--accumulator-order", options.accumulator_order,
                        "Of the products, which matters if the sum saturates (hwc)");
  add_choice<Rounding>(parser, "--product-rounding", options.product_rounding, "Of each product's shift (floor)",
                       parse_rounding);
  parser.option_defaults()->group("Options");
}

void add_import_options(CLI::App& parser, NetworkSource& source) {
  parser.option_defaults()->group("What a network file does not say");
  parser.add_option("--pixel-range", source.pixel_range, "What white is to the network: 1 or 255 (1)");
  parser.add_option("--mean", source.mean, "Taken off each pixel in that range: one value, or one a channel")
      ->delimiter(',');
  parser.add_option("--std", source.deviation, "Each pixel is then divided by this")->delimiter(',');
  parser.add_flag("--bgr", source.bgr, "The network takes blue first");
  parser.add_option("--anchors", source.anchors, "An ONNX or TFLite detector's widths and heights, smallest first")
      ->delimiter(',');
  add_choice<BoxStyle>(parser, "--head", source.box_style,
                       "How the outputs give boxes; anchors are in cells for region (as the file's own tail shows)");
  parser.add_option("--stop-at", source.outputs, "Tensors of an ONNX or TFLite file to take as its outputs");
  parser.option_defaults()->group("Options");
}

void add_recipe_options(CLI::App& parser, Recipe& recipe) {
  parser
      .add_option("network", recipe.source.network,
                  "A Darknet .cfg, .onnx or .tflite file; a manifest of your own integers; or yolov2 or yolov2-tiny")
      ->required();
  add_weights_options(parser, recipe.source);
  parser.add_option("--names", recipe.source.names, "Class names, one a line (the .names file beside the network)");
  parser.add_option("--size", recipe.source.size, "Replaces the network's input width and height");
  parser.add_option("--calibrate", recipe.calibration,
                    "Inputs like those the network will see: pictures, tensor files or folders");
  add_input_as_option(parser, recipe.input_as);
  add_choice<Resize>(
      parser, "--resize", recipe.source.resize,
      "How pictures are fitted to the input (as a detector's family does; stretch for an imported classifier)");
  add_choice<Method>(parser, "--method", recipe.method, "ranges only rounds the weights, which is quicker (fitted)");
  add_choice<Granularity>(parser, "--tables", recipe.tables,
                          "layer never gives an activation a table for each channel (channel)");
  add_width_options(parser, recipe);
  add_import_options(parser, recipe.source);
  add_arithmetic_options(parser, recipe.arithmetic);
}

}  // namespace

Action define_quantize(CLI::App& parser) {
  struct Options : Recipe {
    fs::path output;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("-o,--output", o->output, "The model file to write")->required();
  add_recipe_options(parser, *o);
  return [o, &parser] {
    o->has_arithmetic = !parser
                             .get_options([](const CLI::Option* option) {
                               return option->get_group() == kArithmeticGroup && option->count() > 0;
                             })
                             .empty();
    const Loaded made = make_model(*o, o->output);
    Rendering summary = render_summary(*made.model);
    for (const std::string& note : made.notes) summary.json["notes"].push_back(note);
    return Outcome{summary};
  };
}

Action define_eval(CLI::App& parser) {
  struct Options : EvaluateOptions {
    fs::path model;
    fs::path dataset;
    NetworkSource source;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("model", o->model, "A model or vector file")->required();
  parser.add_option("--dataset", o->dataset, "COCO JSON, VOC XML, YOLO text labels, or classes by folder or CSV")
      ->required();
  parser.add_option("--float", o->source.network, "Also score this float network");
  add_weights_options(parser, o->source);
  add_decode_options(parser, o->decode);
  add_shard_option(parser, o->shard);
  parser.add_option("--save-detections", o->save_detections, "Write them as COCO results");
  parser.add_option("--detections", o->detections, "Score these saved files, one per shard, and run nothing");
  return [o] {
    const VectorFile file(o->model);
    const auto real =
        o->source.network.empty() ? nullptr : std::make_unique<Network>(load_like(file.model(), o->source));
    return Outcome{evaluate(file.model(), real.get(), o->dataset, *o)};
  };
}

Action define_analyze(CLI::App& parser) {
  struct Options {
    fs::path model;
    std::vector<fs::path> pictures;
    std::optional<InputAs> input_as;
    NetworkSource source;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("model", o->model, "A model or vector file")->required();
  parser.add_option("inputs", o->pictures, "A few pictures or tensor files, or folders of them")->required();
  add_input_as_option(parser, o->input_as);
  parser.add_option("--float", o->source.network, "The network that the model was made from")->required();
  add_weights_options(parser, o->source);
  return [o] {
    const VectorFile file(o->model);
    const Network network = load_like(file.model(), o->source);
    return Outcome{render_analysis(
        analyze(network, file.model(), read_inputs(o->pictures, input_specs(file.model(), o->input_as))))};
  };
}

Action define_shortcuts(CLI::App& parser) {
  struct Options : Recipe {
    fs::path dataset;
    std::vector<std::string> four_bit_layers;
  };
  const auto o = std::make_shared<Options>();
  parser.add_option("--dataset", o->dataset, "As for eval")->required();
  parser
      .add_option("--four-bit", o->four_bit_layers,
                  "The layers to try 4-bit weights in (all but the first and the outputs)")
      ->delimiter(',');
  add_recipe_options(parser, *o);
  return [o] {
    const Dataset dataset = Dataset::read(o->dataset);
    const Network network = load_float_network(o->source);
    return Outcome{render_shortcuts(
        price_shortcuts(network, read_inputs(o->calibration, calibration_specs(network, *o, o->input_as)), *o, dataset,
                        o->four_bit_layers))};
  };
}

}  // namespace goldvec::cli
