#include "goldvec/golden/evaluate/evaluate.hpp"
#include "goldvec/golden/report/accuracy_report.hpp"
#include "goldvec/sim/accuracy/class_scores.hpp"
#include "goldvec/sim/quantize/quantize.hpp"
#include "goldvec/sim/quantize/widths.hpp"
#include "inputs.hpp"

namespace goldvec::python {
namespace {

using Named = std::optional<std::string>;
/// One number for every layer, or a number by layer. The key "*" stands for those that are not named.
using ByLayer = std::optional<std::variant<int, std::map<LayerKey, int>>>;

/// As the command line takes them.
std::vector<std::string> entries_of(const ByLayer& given) {
  if (!given) return {};
  if (const int* number = std::get_if<int>(&*given)) return {std::to_string(*number)};
  std::vector<std::string> entries;
  for (const auto& [layer, number] : std::get<1>(*given)) {
    if (key_text(layer) == "*") {
      entries.insert(entries.begin(), std::to_string(number));
    } else {
      entries.push_back(fmt::format("{}={}", key_text(layer), number));
    }
  }
  return entries;
}

/// Inputs, and a class or a one-hot row for each.
using Labelled = std::tuple<py::object, py::object>;

Result evaluate_arrays(const Model& model, const Network* real, const Labelled& data, const Meaning& input_as) {
  const auto labels = py::cast<Dense<double>>(std::get<1>(data));
  const auto score_with = [&](const auto& graph) {
    const HeldSamples held(std::get<0>(data), input_specs(graph, parse_meaning(input_as)));
    return released([&] {
      return score_classes(graph, held.samples, {labels.data(), static_cast<size_t>(labels.size())});
    });
  };
  if (real == nullptr) return Result(render_scores(score_with(model), nullptr, "input"));
  const Scores real_scores = score_with(matched_to(*real, model));
  return Result(render_scores(score_with(model), &real_scores, "input"));
}

template <NamedEnum E, class Value>
void choose_if_given(const Named& name, Value& value) {
  if (name) value = parse_name<E>(*name);
}

/// Defines a function whose own arguments are followed by the options of the quantizer.
template <class... Own, class Function, class... Names>
void define_with_recipe(py::module_& module, const char* name, Function function, const char* doc, Names... own_names) {
  const auto call = [function](const NetworkHandle& network, const py::object& calibration, Own... own,
                               const Meaning& input_as, std::string_view base, std::string_view method,
                               const ByLayer& weight_bits, const ByLayer& activation_bits,
                               const ByLayer& accumulator_bits, const ByLayer& product_shift,
                               std::string_view accumulator_overflow, std::string_view accumulator_order,
                               std::string_view product_rounding, const Named& rounding, const Named& overflow,
                               const Named& bias, const Named& activation, std::optional<double> leaky_slope,
                               std::optional<int> multiplier_bits, const Named& scales, const Named& shifts,
                               const Named& ranges, std::string_view tables) {
    QuantizeOptions options{find_row(kArithmetics, base), parse_name<Method>(method), parse_name<Granularity>(tables)};
    Arithmetic& arithmetic = options.arithmetic;
    if (rounding) arithmetic.rounding = parse_rounding(*rounding);
    choose_if_given<Overflow>(overflow, arithmetic.overflow);
    choose_if_given<Place>(bias, arithmetic.bias_place);
    choose_if_given<Place>(activation, arithmetic.activation_place);
    choose_if_given<Granularity>(scales, arithmetic.scales);
    choose_if_given<Granularity>(shifts, arithmetic.shifts);
    choose_if_given<Symmetry>(ranges, arithmetic.activations);
    if (leaky_slope) arithmetic.leaky_slope = leaky_slope;
    arithmetic.multiplier_bits = multiplier_bits.value_or(arithmetic.multiplier_bits);
    options.weight_bits = entries_of(weight_bits);
    options.activation_bits = entries_of(activation_bits);
    options.accumulator_bits = entries_of(accumulator_bits);
    options.product_shift = entries_of(product_shift);
    options.accumulator_overflow = parse_name<Overflow>(accumulator_overflow);
    options.accumulator_order = parse_name<AxisOrder>(accumulator_order);
    options.product_rounding = parse_rounding(product_rounding);
    const auto real = network.snapshot();
    return function(*real, HeldSamples(calibration, calibration_specs(*real, options, parse_meaning(input_as))).samples,
                    options, own...);
  };
  const auto unset = [](const char* argument) { return py::arg(argument) = py::none(); };
  module.def(name, call, "network"_a, "calibration"_a, own_names..., py::kw_only(), unset("input_as"),
             "arithmetic"_a = "scaled", "method"_a = "fitted", unset("weight_bits"), unset("activation_bits"),
             unset("accumulator_bits"), unset("product_shift"), "accumulator_overflow"_a = "wrap",
             "accumulator_order"_a = "hwc", "product_rounding"_a = "floor", unset("rounding"), unset("overflow"),
             unset("bias"), unset("activation"), unset("leaky_slope"), unset("multiplier_bits"), unset("scales"),
             unset("shifts"), unset("ranges"), "tables"_a = "channel", doc);
}

}  // namespace

void define_accuracy(py::module_& module) {
  define_with_recipe(
      module, "quantize",
      [](const Network& network, const Samples& calibration, const QuantizeOptions& options) {
        std::vector<std::string> notes;
        const auto model =
            released([&] { return std::make_shared<Model>(quantize(network, calibration, options, &notes)); });
        log_notes(notes);
        return std::make_shared<ModelHandle>(model);
      },
      "Makes the integer model. The options are those of `goldvec quantize`.\n\n"
      "`calibration` is a file or folder, an array of pictures or real values, or a list of those. With None,\n"
      "generated pictures set the ranges. Each width is a number, or a dict by layer in which \"*\" is the rest.");

  using Keys = const std::vector<LayerKey>&;
  define_with_recipe<const fs::path&, Keys>(
      module, "shortcuts",
      [](const Network& network, const Samples& calibration, const QuantizeOptions& options, const fs::path& dataset,
         Keys four_bit) {
        std::vector<std::string> layers;
        for (const LayerKey& key : four_bit) layers.push_back(key_text(key));
        return Result(released([&] {
          return render_shortcuts(price_shortcuts(network, calibration, options, Dataset::read(dataset), layers));
        }));
      },
      "What each hardware shortcut costs in accuracy. `four_bit` lists the layers to try 4-bit weights in.",
      "dataset"_a, "four_bit"_a = std::vector<LayerKey>{});

  module.def(
      "analyze",
      [](const ModelHandle& model, const NetworkHandle& network, const py::object& inputs, const Meaning& input_as) {
        const HeldSamples held(inputs, input_specs(*model, parse_meaning(input_as)));
        return Result(
            released([&, real = network.snapshot()] { return render_analysis(analyze(*real, *model, held.samples)); }));
      },
      "model"_a, "network"_a, "inputs"_a, py::kw_only(), "input_as"_a = py::none(),
      "Per layer: signal-to-noise, clipping, a histogram, and the cost of quantizing that layer alone.");

  const auto threshold = "threshold"_a = kEvaluationDecode.threshold;
  const auto nms = "nms"_a = kEvaluationDecode.overlap;
  const auto shard = "shard"_a = py::none();
  using Part = std::optional<std::pair<int, int>>;
  module.def(
      "evaluate",
      [](const ModelHandle& model, const std::variant<fs::path, Labelled>& data,
         const std::optional<NetworkHandle>& network, double least, double overlap, Part part,
         const std::optional<fs::path>& save, const Meaning& input_as) {
        const auto real = network ? network->snapshot() : nullptr;
        if (const auto* arrays = std::get_if<Labelled>(&data)) {
          require(!part && !save, "arrays are scored whole, and have no detections to save");
          return evaluate_arrays(*model, real.get(), *arrays, input_as);
        }
        const auto& dataset = std::get<fs::path>(data);
        const InputGuard guard(model->source_files);
        return Result(released([&] {
          return evaluate(*model, real.get(), dataset, {{least, overlap}, shard_of(part), save.value_or("")});
        }));
      },
      "model"_a, "dataset"_a, "network"_a = py::none(), py::kw_only(), threshold, nms, shard,
      "save_detections"_a = py::none(), "input_as"_a = py::none(),
      "Scores the model on labelled pictures, per class, beside its float `network` if that is given.\n\n"
      "For a classifier, `dataset` may be arrays `(X, y)`, where `y` holds classes or one-hot rows. That gives "
      "accuracy\n"
      "and AUC.");

  module.def(
      "predict",
      [](const ModelHandle& model, const fs::path& path, double least, double overlap, Part part) {
        const std::vector<ResultRow> rows = released([&] {
          const Dataset dataset = Dataset::read(path);
          return to_result_rows(dataset, predict(*model, dataset, {least, overlap}, shard_of(part)));
        });
        return py::array(py::dtype::of<double>(), Dimensions{std::ssize(rows), std::tuple_size_v<ResultRow>},
                         rows.data());
      },
      "model"_a, "dataset"_a, py::kw_only(), threshold, nms, shard,
      "Detections as pycocotools takes them: rows of image id, left, top, width, height, score and category id.\n\n"
      "`shard=(i, n)` takes every n-th picture from number i on. `score` takes the joined rows of all shards.");

  module.def(
      "score",
      [](const ModelHandle& model, const fs::path& path, const Dense<double>& rows) {
        require(rows.ndim() == 2 && rows.shape(1) == std::tuple_size_v<ResultRow>,
                "expected rows of 7 values, as `predict` gives");
        const std::span<const ResultRow> given(reinterpret_cast<const ResultRow*>(rows.data()), rows.shape(0));
        return Result(released([&] {
          const Dataset dataset = Dataset::read(path);
          return render_scores(score(*model, dataset, from_result_rows(dataset, given)), nullptr);
        }));
      },
      "model"_a, "dataset"_a, "detections"_a, "Scores detections against the whole data set.");
}

}  // namespace goldvec::python
