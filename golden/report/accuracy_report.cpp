#include "goldvec/golden/report/accuracy_report.hpp"

namespace goldvec {

Rendering render_scores(const Scores& scores, const Scores* real, std::string_view noun) {
  std::vector<std::string> headings{"class", ">objects"};
  for (const auto& metric : scores.metrics) {
    if (real != nullptr) headings.push_back(fmt::format(">float {}", metric.first));
    headings.push_back(fmt::format(">{}", metric.first));
  }
  Table table(headings);
  const auto add_row = [&](const std::string& name, int64_t objects, const Metrics& metrics,
                           const Metrics* real_metrics) {
    std::vector<std::string> row{printable(name), std::to_string(objects)};
    Json json{{"objects", objects}};
    for (size_t i = 0; i < metrics.size(); ++i) {
      const auto add = [&](const std::string& key, double value) {
        row.push_back(fmt::format("{:.2f}", value));
        json[key] = value;
      };
      if (real_metrics != nullptr) add(fmt::format("float_{}", metrics[i].first), (*real_metrics)[i].second);
      add(std::string(metrics[i].first), metrics[i].second);
    }
    table.add(row);
    return json;
  };
  Json classes = Json::array();
  int64_t objects = 0;
  for (const CategoryScore& each : scores.categories) {
    Json row{{"name", each.name}};
    row.update(add_row(each.name, each.objects, each.metrics,
                       real != nullptr ? &real->categories[classes.size()].metrics : nullptr));
    classes.push_back(row);
    objects += each.objects;
  }
  Json json = add_row("all", objects, scores.metrics, real != nullptr ? &real->metrics : nullptr);
  json.update({{fmt::format("{}s", noun), scores.pictures}, {"classes", classes}});
  return {fmt::format("{}\nIn percent, over {}.\n", table.text(), counted(scores.pictures, noun)), json};
}

Rendering render_analysis(std::span<const LayerAnalysis> layers) {
  Table table({"layer", ">cumulative dB", ">alone dB", ">outputs dB", ">clipped %", ">of 256 levels"});
  Json rows = Json::array();
  for (const LayerAnalysis& layer : layers) {
    const auto used = 256 - std::count(layer.histogram.begin(), layer.histogram.end(), 0);
    table.add({layer.name, fmt::format("{:.1f}", layer.cumulative_db), fmt::format("{:.1f}", layer.alone_db),
               fmt::format("{:.1f}", layer.outputs_db), fmt::format("{:.4f}", 100 * layer.clipped),
               std::to_string(used)});
    rows.push_back({{"name", layer.name},
                    {"cumulative_db", layer.cumulative_db},
                    {"alone_db", layer.alone_db},
                    {"outputs_db", layer.outputs_db},
                    {"clipped", layer.clipped},
                    {"histogram", layer.histogram}});
  }
  const auto worst = std::min_element(layers.begin(), layers.end(),
                                      [](const auto& a, const auto& b) { return a.outputs_db < b.outputs_db; });
  return {fmt::format(
              "{}\n'outputs' is the network's signal-to-noise if only that layer were integer. {} costs the most.\n",
              table.text(), worst->name),
          {{"costliest", worst->name}, {"layers", rows}}};
}

Rendering render_shortcuts(std::span<const Shortcut> shortcuts) {
  const auto [metric, real] = shortcuts[0].scores.metrics[0];
  Table table({"arithmetic", fmt::format(">{}", metric), ">from float"});
  Json rows = Json::array();
  for (const auto& [name, scores] : shortcuts) {
    const double value = scores.metrics[0].second;
    table.add({name, fmt::format("{:.2f}", value), fmt::format("{:+.2f}", value - real)});
    Json& row = rows.emplace_back(Json{{"name", name}});
    for (const auto& [key, each] : scores.metrics) row[std::string(key)] = each;
  }
  return {table.text(), {{"shortcuts", rows}}};
}

}  // namespace goldvec
