#include "goldvec/golden/report/check_report.hpp"

namespace goldvec {

Rendering render_report(const Report& report) {
  Table table({"layer", "op", "ran on", ">elements", ">mismatches", "result"});
  Json json{{"passed", report.passed()}, {"random_weights", report.random_weights}};
  int on_device = 0;
  for (const LayerResult& layer : report.layers) {
    std::string result = layer.ran_on == kHost ? "not on hardware " + layer.note : "pass";
    if (layer.first) result = fmt::format("FAIL: case {}, {}: expected {}, got {}", layer.first->case_name, layer.first->position.text(), layer.first->expected, layer.first->actual);
    if (!layer.error.empty()) result = "FAIL: " + layer.error;
    on_device += layer.ran_on == kHost ? 0 : 1;
    table.add({layer.name, layer.op, layer.ran_on, std::to_string(layer.elements), std::to_string(layer.mismatches), result});
    json["layers"].push_back({{"name", layer.name}, {"op", layer.op}, {"ran_on", layer.ran_on}, {"mismatches", layer.mismatches}, {"cause", nullptr}});
  }
  return {table.text() + fmt::format("\n{}: {} on {}\n", report.passed() ? "PASS" : "FAIL", counted(on_device, "layer"), report.subject), json};
}

}  // namespace goldvec
