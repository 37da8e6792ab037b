#include "goldvec/vectors/exchange/export.hpp"

#include <nlohmann/json.hpp>
#include <set>

#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/vectors/hdf5/group.hpp"

namespace goldvec {
namespace {

using Manifest = nlohmann::ordered_json;

/// Bytes that C does not allow are spelt in hexadecimal.
std::string spelling_of(const fs::path& path) {
  std::string identifier = "goldvec_";
  for (const char c : path.generic_string()) {
    const bool plain = (c >= '0' && c <= '9') || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z') || c == '_';
    identifier += plain ? std::string(1, c) : c == '/' ? "_" : fmt::format("x{:02x}", static_cast<uint8_t>(c));
  }
  return identifier;
}

/// The C names of an export's arrays. Paths such as a-b/x and ax2db/x, or a/inputs/x and a_inputs/x, are spelt alike.
class Identifiers {
 public:
  Identifiers() = default;
  /// Looks at every path that any export of the vectors could have, so that exports of single cases agree.
  explicit Identifiers(const VectorFile& vectors) {
    std::set<std::string> seen;
    for (const CaseInfo& info : vectors.cases()) {
      for (const Layer& layer : vectors.model().layers) {
        for (const std::string_view subfolder : {std::string_view(), kInputsFolder, kSumsFolder}) {
          const std::string spelling = spelling_of(fs::path(info.name) / subfolder / layer.name);
          if (!seen.insert(spelling).second || spelling.starts_with("goldvec_parameters_")) shared_.insert(spelling);
        }
      }
    }
  }

  std::string of(const fs::path& path) const {
    const std::string spelling = spelling_of(path);
    const std::string text = path.generic_string();
    return shared_.contains(spelling) ? fmt::format("{}_{}", spelling, hdf5::digest(text.data(), text.size()))
                                      : spelling;
  }

 private:
  std::set<std::string> shared_;
};

ElementType byte_element(bool is_signed) { return is_signed ? ElementType::int8 : ElementType::uint8; }

Manifest describe_layer(const Model& model, const Layer& layer) {
  const auto& [y, x] = layer.window;
  Manifest entry{{"name", layer.name},
                 {"op", layer.op->name},
                 {"inputs", Manifest::array()},
                 {"channels", layer.shape.channels},
                 {"rows", layer.shape.height},
                 {"columns", layer.shape.width},
                 {"zero_point", layer.quantization.zero_point},
                 {"window", {y.size, x.size}},
                 {"stride", {y.stride, x.stride}},
                 {"padding", {y.pad_before, y.pad_after, x.pad_before, x.pad_after}},
                 {"groups", layer.groups},
                 {"group", layer.group}};
  for (const int source : layer.inputs) entry["inputs"].push_back(model.layers[source].name);
  if (!layer.source_tensor.empty()) entry["source_tensor"] = layer.source_tensor;
  if (!layer.constants.empty()) entry["constants"] = layer.constants;
  if (!layer.op->accumulates()) return entry;
  const OutputStage& stage = layer.stage;
  entry["stage"] = {{"activation", name_of(stage.activation)},
                    {"product", name_of(stage.product)},
                    {"rounding", name_of(stage.rounding)},
                    {"overflow", name_of(stage.overflow)},
                    {"bias_wraps", stage.bias_wraps},
                    {"bias_place", name_of(stage.bias_place)},
                    {"activation_place", name_of(stage.activation_place)},
                    {"negative_shift", stage.negative_shift},
                    {"zero_point", stage.type.zero_point},
                    {"accumulator_bits", accumulator_bits(accumulator_bounds(model, layer))}};
  return entry;
}

class Exporter {
 public:
  Exporter(const VectorFile& vectors, const ExportOptions& options, ExportFolder& folder)
      : vectors_(vectors),
        options_(options),
        folder_(folder),
        identifiers_(options.format == &formats::c ? Identifiers(vectors) : Identifiers()) {}

  /// Each of these returns the manifest's entries for the files that it wrote.
  std::vector<Manifest> parameters(const Layer& layer) const {
    std::vector<Manifest> files;
    const auto add = [&]<class T>(const char* role, const std::vector<T>& values, ElementType type = ElementType::int32,
                                  std::vector<size_t> dimensions = {}) {
      if (values.empty()) return;
      if (dimensions.empty()) dimensions = {values.size()};
      files.push_back(write(fs::path("parameters") / layer.name / role, role, layer,
                            {"", type, dimensions, std::as_bytes(std::span(values))}));
    };
    if (layer.is(ops::conv)) {
      const ArrangedWeights weights = arrange_weights(options_.layout, layer.weights);
      add("weights", weights.bytes, byte_element(layer.weights.is_signed), weights.dimensions);
      add("weight_zero_points", layer.weights.zero_points);
    }
    add("input_multipliers", layer.input_multipliers);
    add("bias", layer.stage.bias);
    add("bias_fraction", layer.stage.bias_fraction);
    add("origins", layer.origins);
    add("multiplier", layer.stage.multiplier);
    add("negative_multiplier", layer.stage.negative_multiplier);
    add("shift", layer.stage.shift);
    add("table", layer.is(ops::lookup) ? layer.table : layer.stage.table, byte_element(layer.quantization.is_signed));
    return files;
  }

  std::vector<Manifest> tensors(const Case& item, int index, std::optional<int> only_layer) const {
    std::vector<Manifest> files;
    const Layer& layer = vectors_.model().layers[index];
    const auto add = [&](const auto& tensor, const fs::path& subfolder, const char* role, ElementType type, Side side) {
      if (tensor.size() == 0) return;
      const Slots slots(options_.layout, layer.shape, side);
      const auto stream = slots.arrange(tensor.data());
      files.push_back(write(item.name / subfolder / layer.name, role, layer,
                            {"", type, slots.dimensions(), std::as_bytes(std::span(stream))}));
      files.back().update({{"case", item.name}, {"tile", {slots.tile_pixels(), slots.tile_channels()}}});
    };
    const bool stimulus = only_layer ? index != *only_layer : index == 0;
    add(item.tensors[index], stimulus ? kInputsFolder : "", stimulus ? "input" : "expected",
        byte_element(layer.quantization.is_signed), stimulus ? Side::input : Side::output);
    if (!item.accumulators.empty())
      add(item.accumulators[index], kSumsFolder, "accumulators", ElementType::int32, Side::output);
    return files;
  }

 private:
  Manifest write(const fs::path& stem, const char* role, const Layer& layer, Array array) const {
    const Format& format = *options_.format;
    const int element_bits = 8 * static_cast<int>(array.element_bytes());
    const int word_bits = round_up(options_.bus.bits.value_or(format.default_bus_bits), element_bits);
    array.identifier = identifiers_.of(stem);
    const std::string path = fmt::format("{}.{}", stem.generic_string(), split(format.extensions, " ")[0]);
    const std::string digest = folder_.write(path, format.write(array, {word_bits, options_.bus.order}));
    Manifest entry{{"path", path},
                   {"role", role},
                   {"layer", layer.name},
                   {"type", name_of(array.type)},
                   {"shape", array.dimensions},
                   {"elements", array.size()},
                   {"digest", digest}};
    if (word_bits > 0)
      entry.update({{"word_bits", word_bits}, {"words", ceil_div<size_t>(array.size(), word_bits / element_bits)}});
    if (&format == &formats::c) entry["identifier"] = array.identifier;
    return entry;
  }

  const VectorFile& vectors_;
  const ExportOptions& options_;
  ExportFolder& folder_;
  Identifiers identifiers_;
};

}  // namespace

size_t export_vectors(const VectorFile& vectors, const ExportOptions& options, const fs::path& folder) {
  const Model& model = vectors.model();
  const Format& format = *options.format;
  validate(format, options.bus);
  const std::optional<int> only_layer =
      options.layer.empty() ? std::nullopt : std::optional(model.find_layer(options.layer));
  const std::optional<size_t> only_case =
      options.case_name.empty() ? std::nullopt : std::optional(vectors.find_case(options.case_name));
  Manifest manifest{{"goldvec_export", 1},
                    {"model", model.name},
                    {"model_digest", vectors.model_digest()},
                    {"random_weights", model.has_random_weights()},
                    {"format", format.name},
                    {"layout", options.layout.name()},
                    {"byte_order", name_of(options.bus.order)}};
  if (format.default_bus_bits > 0) manifest["bus_bits"] = options.bus.bits.value_or(format.default_bus_bits);
  for (const Layer& layer : model.layers) manifest["layers"].push_back(describe_layer(model, layer));
  ExportFolder destination(folder);
  const Exporter exporter(vectors, options, destination);
  Manifest& files = manifest["files"] = Manifest::array();
  const auto for_each_layer = [&](const std::function<std::vector<Manifest>(int)>& write) {
    std::vector<std::vector<Manifest>> written(model.size());
    parallel_for(written.size(), [&](size_t i) { written[i] = write(static_cast<int>(i)); });
    for (const auto& entries : written) std::copy(entries.begin(), entries.end(), std::back_inserter(files));
  };
  for_each_layer([&](int i) {
    return only_layer.value_or(i) == i ? exporter.parameters(model.layers[i]) : std::vector<Manifest>{};
  });
  for (size_t index = 0; index < vectors.cases().size(); ++index) {
    if (only_case.value_or(index) != index || (only_layer && !vectors.cases()[index].checks(*only_layer))) continue;
    const Case item = vectors.read_case(index, only_layer);
    for_each_layer([&](int i) { return exporter.tensors(item, i, only_layer ? only_layer : item.only_layer); });
  }
  destination.finish(manifest.dump(1, ' ', false, Manifest::error_handler_t::replace) + "\n");
  return files.size() + 1;
}

}  // namespace goldvec
