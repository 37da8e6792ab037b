#include "goldvec/golden/report/summaries.hpp"

#include "goldvec/golden/report/graph_summary.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/vectors/manifest/describe.hpp"

namespace goldvec {
namespace {

/// A layer's output. Its format is shown unless it is a whole byte.
std::string tensor_text(const Layer& layer) {
  const bool is_byte = layer.quantization.bits == 8;
  return is_byte ? layer.shape.text() : fmt::format("{} {}", layer.shape.text(), layer.quantization.name());
}

std::string inputs_text(const Model& model) {
  if (model.input_count() == 1) return tensor_text(model.only_input());
  std::vector<std::string> parts;
  for (const Layer& input : model.inputs()) parts.push_back(fmt::format("{} {}", input.name, tensor_text(input)));
  return fmt::format("{}", fmt::join(parts, " and "));
}

/// The lists of a stage that have an entry for each channel, side by side.
std::string channel_table(const Layer& layer, std::span<const ParameterList> lists) {
  std::vector<std::string> headings{">channel"};
  std::vector<const IntegerArray*> columns;
  for (const ParameterList& list : lists) {
    if (list.values.size() != static_cast<size_t>(layer.shape.channels) || list.role.ends_with("table")) continue;
    headings.push_back(">" + (list.role == "negative_multiplier" ? "if negative" : list.role));
    columns.push_back(&list.values);
  }
  headings.emplace_back(">scale");
  Table table(headings);
  for (int channel = 0; channel < layer.shape.channels; ++channel) {
    std::vector<std::string> cells{std::to_string(channel)};
    for (const IntegerArray* column : columns) cells.push_back(std::to_string((*column)[channel]));
    cells.push_back(fmt::format("{:.6g}", layer.quantization.scales[channel]));
    table.add(cells);
  }
  return table.text();
}

Json layer_json(const Model& model, const Layer& layer) {
  Json json = node_json(model, layer);
  json.update({{"format", layer.quantization.name()},
               {"signed", layer.quantization.is_signed},
               {"zero_point", layer.quantization.zero_point}});
  if (layer.is(ops::conv)) json["weights_format"] = weights_of(layer).format(0).name();
  if (!layer.op->accumulates()) return json;
  json["accumulator_bits"] = layer.accumulator.bits != 0 ? layer.accumulator.bits : layer.proven.sum_bits;
  if (!layer.accumulator.is_exact()) json["accumulator"] = describe_fields(fields_of(layer.accumulator));
  json["stage"] = describe_stage(layer);
  return json;
}

}  // namespace

Rendering render_summary(const Model& model) {
  std::string text =
      fmt::format("{}: {}, input {} ({}), {:.4g} GMAC\nweights: {}\narithmetic: {}, calibrated on {}\n",
                  printable(model.name), counted(model.size() - model.input_count(), "layer"), inputs_text(model),
                  name_of(model.resize), static_cast<double>(model.macs()) / 1e9, printable(model.weights_source),
                  printable(model.arithmetic), printable(model.calibration));
  Json inputs = Json::array();
  for (const Layer& input : model.inputs()) inputs.push_back(layer_json(model, input));
  return {text,
          {{"name", model.name},
           {"weights", model.weights_source},
           {"random_weights", model.has_random_weights()},
           {"arithmetic", model.arithmetic},
           {"calibration", model.calibration},
           {"resize", name_of(model.resize)},
           {"macs", model.macs()},
           {"input", inputs.front()},
           {"inputs", inputs}}};
}

Rendering render_model(const Model& model) {
  Rendering result = render_summary(model);
  Table layers({"layer", "output", "from", ">sum bits", "output stage"});
  for (int i = model.input_count(); i < model.size(); ++i) {
    const Layer& layer = model.layers[i];
    const Json& json = result.json["layers"].emplace_back(layer_json(model, layer));
    const bool sums = layer.op->accumulates();
    layers.add({layer.name, tensor_text(layer), geometry_text(model, i), sums ? json["accumulator_bits"].dump() : "",
                sums                                         ? describe(layer.stage)
                : layer.op->kind == Operator::Kind::own_rule ? std::string(layer.op->name)
                                                             : ""});
  }
  const Rendering heads = render_heads(model);
  result.text += "\n" + layers.text() + heads.text;
  result.json["heads"] = heads.json;
  return result;
}

Rendering render_file(const VectorFile& file) {
  const Model& model = file.model();
  Rendering result = render_model(model);
  result.json["format"] = file.format_version();
  result.json["digest"] = file.model_digest();
  result.text += fmt::format("\nformat {}, model digest {}\n", file.format_version(), file.model_digest());
  result.json["cases"] = Json::array();
  Table cases({"case", "source", ">detections"});
  for (const CaseGroup& group : file.groups()) {
    Json& entry = result.json["cases"].emplace_back(Json{{"name", group.name}, {"source", group.source}});
    entry["only_layer"] = group.only_layer ? Json(model.layers[*group.only_layer].name) : Json();
    if (group.stack) {
      const std::string first = file.case_name(group.cases.first);
      const std::string last = file.case_name(group.cases.end() - 1);
      entry.update({{"events", group.cases.count}, {"first_event", first}, {"last_event", last}});
      // Reading checks the digests.
      for_each_block(file, group.cases, [&](CaseRange block) { file.read_cases(block); });
      cases.add({fmt::format("{}: {} to {}", group.name, first, last), printable(group.source), ""});
      continue;
    }
    const Case item = file.read_case(group.cases.first);
    entry["detections"] = item.detections.size();
    cases.add(
        {item.name, printable(item.source), item.pixels.size() > 0 ? std::to_string(item.detections.size()) : ""});
  }
  if (file.case_count() > 0) result.text += fmt::format("\n{}", cases.text());
  return result;
}

Rendering render_layer(const Model& model, int index) {
  const Layer& layer = model.layers[index];
  Rendering result{fmt::format("{}: {} {}, zero point {}\n", layer.name, tensor_text(layer),
                               geometry_text(model, index), layer.quantization.zero_point),
                   layer_json(model, layer)};
  result.json["scales"] = layer.quantization.scales;
  if (!layer.source_tensor.empty()) result.text += fmt::format("imported from {}\n", printable(layer.source_tensor));
  if (!layer.op->accumulates()) return result;
  const std::vector<ParameterList> lists = stage_lists(layer);
  result.json["stage"]["table"] = Json::array();
  for (const ParameterList& list : lists) result.json["stage"][list.role] = list.values.values();
  if (!layer.accumulator.is_exact()) result.text += describe(layer.accumulator) + "\n";
  result.text += describe(layer.stage) + "\n\n" + channel_table(layer, lists);
  return result;
}

Rendering render_detections(const Model& model, std::span<const PictureDetections> pictures) {
  Rendering result{"", {{"random_weights", model.has_random_weights()}}};
  std::vector<std::pair<const Detection*, const fs::path*>> all;
  for (const auto& [picture, detections] : pictures) {
    result.text += fmt::format("{}: {}\n", picture.string(), counted(std::ssize(detections), "detection"));
    Table table({"  class", ">score", ">x1", ">y1", ">x2", ">y2"});
    for (const Detection& found : detections) {
      const auto corner = [&](int i) { return fmt::format("{:.1f}", found.corner(i)); };
      table.add({fmt::format("  {}", printable(model.class_name(found.class_index))),
                 fmt::format("{:.3f}", found.probability()), corner(0), corner(1), corner(2), corner(3)});
      all.emplace_back(&found, &picture);
    }
    if (!detections.empty()) result.text += table.text();
  }
  std::stable_sort(all.begin(), all.end(),
                   [](const auto& a, const auto& b) { return a.first->score > b.first->score; });
  Json& list = result.json["detections"] = Json::array();
  for (const auto& [found, picture] : all) {
    list.push_back({{"class", found->class_index},
                    {"name", model.class_name(found->class_index)},
                    {"score", found->probability()},
                    {"box", {found->corner(0), found->corner(1), found->corner(2), found->corner(3)}},
                    {"image", picture->string()}});
  }
  return result;
}

Rendering render_benchmark(const Model& model, const BenchmarkResult& result) {
  const auto rate = [](int64_t macs, double ms) { return fmt::format("{:.0f}", static_cast<double>(macs) / ms / 1e6); };
  Rendering rendering{"",
                      {{"ms", result.ms},
                       {"batch_ms", result.batch_ms},
                       {"batch", result.batch},
                       {"path", result.path},
                       {"threads", result.threads},
                       {"macs", model.macs()}}};
  Table table({"layer", "output", "from", ">ms", ">GMAC/s", "method"});
  for (int i = model.input_count(); i < model.size(); ++i) {
    const Layer& layer = model.layers[i];
    const int64_t macs = count_macs(layer, model.input_shapes(layer));
    if (result.layer_ms[i] == 0) continue;
    table.add({layer.name, layer.shape.text(), geometry_text(model, i), fmt::format("{:.4f}", result.layer_ms[i]),
               macs > 0 ? rate(macs, result.layer_ms[i]) : "", result.layer_methods[i]});
    rendering.json["layers"].push_back(
        {{"name", layer.name}, {"ms", result.layer_ms[i]}, {"method", result.layer_methods[i]}});
  }
  rendering.text = fmt::format(
      "{}{} on {}, {}\none input at a time: {:.4g} ms ({} GMAC/s)\nmany at once:        {:.4g} ms each ({} GMAC/s)\n",
      rendering.json.contains("layers") ? table.text() + "\n" : "", printable(model.name), result.path,
      counted(result.threads, "thread"), result.ms, rate(model.macs(), result.ms), result.batch_ms,
      rate(model.macs(), result.batch_ms));
  return rendering;
}

}  // namespace goldvec
