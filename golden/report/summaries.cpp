#include "goldvec/golden/report/summaries.hpp"

#include "goldvec/sim/ops/operator.hpp"

namespace goldvec {
namespace {

std::string geometry_text(const Model& model, int index) {
  const Layer& layer = model.layers[index];
  const auto& [y, x] = layer.window;
  std::vector<std::string> parts;
  if (layer.is(ops::conv) || layer.window.taps() > 1) parts.push_back(fmt::format("{}x{}", y.size, x.size));
  if (y.stride * x.stride > 1)
    parts.push_back(y.stride == x.stride ? fmt::format("stride {}", y.stride)
                                         : fmt::format("stride {},{}", y.stride, x.stride));
  if (layer.groups > 1) parts.push_back(fmt::format("{} groups", layer.groups));
  for (const int source : layer.inputs) {
    if (layer.inputs.size() > 1 || source != index - 1) parts.push_back(model.layers[source].name);
  }
  return fmt::format("{}", fmt::join(parts, " "));
}

Json layer_json(const Model& model, const Layer& layer) {
  Json json{{"name", layer.name},
            {"op", layer.op->name},
            {"inputs", Json::array()},
            {"shape", {layer.shape.channels, layer.shape.height, layer.shape.width}},
            {"signed", layer.quantization.is_signed},
            {"zero_point", layer.quantization.zero_point}};
  for (const int source : layer.inputs) json["inputs"].push_back(model.layers[source].name);
  if (!layer.source_tensor.empty()) json["source_tensor"] = layer.source_tensor;
  if (!layer.op->accumulates()) return json;
  const OutputStage& stage = layer.stage;
  json["accumulator_bits"] = accumulator_bits(accumulator_bounds(model, layer));
  json["stage"] = {{"activation", name_of(stage.activation)}, {"product", name_of(stage.product)},
                   {"rounding", name_of(stage.rounding)},     {"overflow", name_of(stage.overflow)},
                   {"bias_place", name_of(stage.bias_place)}, {"activation_place", name_of(stage.activation_place)},
                   {"negative_shift", stage.negative_shift}};
  return json;
}

}  // namespace

Rendering render_summary(const Model& model) {
  std::string text =
      fmt::format("{}: {}, input {} ({}), {:.4g} GMAC\nweights: {}\narithmetic: {}, calibrated on {}\n",
                  printable(model.name), counted(model.size() - 1, "layer"), model.input().shape.text(),
                  name_of(model.resize), static_cast<double>(model.macs()) / 1e9, printable(model.weights_source),
                  printable(model.arithmetic), printable(model.calibration));
  return {text,
          {{"name", model.name},
           {"weights", model.weights_source},
           {"random_weights", model.has_random_weights()},
           {"arithmetic", model.arithmetic},
           {"calibration", model.calibration},
           {"resize", name_of(model.resize)},
           {"macs", model.macs()},
           {"input", layer_json(model, model.input())}}};
}

Rendering render_model(const Model& model) {
  Rendering result = render_summary(model);
  Table layers({"layer", "output", "from", ">sum bits", "output stage"});
  for (int i = 1; i < model.size(); ++i) {
    const Layer& layer = model.layers[i];
    const Json& json = result.json["layers"].emplace_back(layer_json(model, layer));
    const bool sums = layer.op->accumulates();
    layers.add({layer.name, layer.shape.text(), geometry_text(model, i), sums ? json["accumulator_bits"].dump() : "",
                sums                         ? describe(layer.stage)
                : layer.op->check != nullptr ? std::string(layer.op->name)
                                             : ""});
  }
  result.text += "\n" + layers.text();
  return result;
}

Rendering render_file(const VectorFile& file) {
  const Model& model = file.model();
  Rendering result = render_model(model);
  result.json["format"] = kFormatVersion;
  result.json["digest"] = file.model_digest();
  result.text += fmt::format("\nformat {}, model digest {}\n", kFormatVersion, file.model_digest());
  result.json["cases"] = Json::array();
  Table cases({"case", "source", ">detections"});
  for (size_t i = 0; i < file.cases().size(); ++i) {
    const Case item = file.read_case(i);
    cases.add(
        {item.name, printable(item.source), item.pixels.size() > 0 ? std::to_string(item.detections.size()) : ""});
    result.json["cases"].push_back(
        {{"name", item.name},
         {"source", item.source},
         {"detections", item.detections.size()},
         {"only_layer", item.only_layer ? Json(model.layers[*item.only_layer].name) : Json()}});
  }
  if (!file.cases().empty()) result.text += fmt::format("\n{}", cases.text());
  return result;
}

Rendering render_layer(const Model& model, int index) {
  const Layer& layer = model.layers[index];
  const OutputStage& stage = layer.stage;
  Rendering result{fmt::format("{}: {} {}, zero point {}\n", layer.name, layer.shape.text(),
                               geometry_text(model, index), layer.quantization.zero_point),
                   layer_json(model, layer)};
  result.json["scales"] = layer.quantization.scales;
  if (!layer.source_tensor.empty()) result.text += fmt::format("imported from {}\n", printable(layer.source_tensor));
  if (!layer.op->accumulates()) return result;
  result.json["stage"].update({{"bias", stage.bias},
                               {"multiplier", stage.multiplier},
                               {"negative_multiplier", stage.negative_multiplier},
                               {"shift", stage.shift},
                               {"table", stage.table}});
  Table table({">channel", ">bias", ">multiplier", ">if negative", ">shift", ">scale"});
  for (int c = 0; c < layer.shape.channels; ++c) {
    table.add({std::to_string(c), std::to_string(stage.bias[c]), std::to_string(stage.multiplier[c]),
               std::to_string(stage.negative_multiplier[c]), std::to_string(stage.shift[c]),
               fmt::format("{:.6g}", layer.quantization.scales[c])});
  }
  result.text += describe(stage) + "\n\n" + table.text();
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
  for (int i = 1; i < model.size(); ++i) {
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
