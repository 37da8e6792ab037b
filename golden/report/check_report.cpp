#include "goldvec/golden/report/check_report.hpp"

namespace goldvec {
namespace {

Json result_json(const LayerResult& layer) {
  Json json{{"name", layer.name},
            {"op", layer.op},
            {"status", name_of(layer.status)},
            {"elements", layer.elements},
            {"mismatches", layer.mismatches},
            {"cause", layer.causes.empty() ? Json() : Json(layer.cause())},
            {"causes", Json::array()}};
  for (const Cause& cause : layer.causes) json["causes"].push_back({{"id", cause.id}, {"fix", cause.fix}});
  if (!layer.ran_on.empty()) json["ran_on"] = layer.ran_on;
  if (layer.cycles) json["cycles"] = *layer.cycles;
  if (!layer.note.empty()) json["note"] = layer.note;
  if (const auto& first = layer.first) {
    json["first"] = {{"case", first->case_name},    {"channel", first->position.channel},
                     {"row", first->position.y},    {"column", first->position.x},
                     {"expected", first->expected}, {"actual", first->actual ? Json(*first->actual) : Json()}};
  }
  if (layer.errors && layer.errors->count > 0 && layer.status == Status::fail) json["where"] = describe(*layer.errors);
  return json;
}

}  // namespace

std::string outcome(const LayerResult& layer) {
  switch (layer.status) {
    case Status::pass:
      return "pass";
    case Status::fail:
      return layer.causes.empty()       ? "FAIL: unexplained"
             : layer.causes.size() == 1 ? "FAIL: " + layer.cause()
                                        : fmt::format("FAIL: {} causes fit", layer.causes.size());
    case Status::inherited:
      return "inherits wrong inputs";
    case Status::host:
      return layer.note.empty() ? "not on hardware" : layer.note;
    case Status::absent:
      break;
  }
  return layer.note;
}

std::vector<std::string> findings(const LayerResult& layer) {
  std::vector<std::string> lines;
  if (!layer.note.empty()) lines.push_back(layer.note);
  if (const auto& first = layer.first) {
    lines.push_back(fmt::format("{} of {} wrong; the first is in case {} at {}: expected {}, got {}", layer.mismatches,
                                layer.elements, first->case_name, first->position.text(), first->expected,
                                first->actual ? std::to_string(*first->actual) : "no value"));
  }
  if (layer.causes.size() > 1)
    lines.emplace_back(
        "Each of these reproduces the output exactly; `generate --directed` or `probe` can tell them apart:");
  for (const Cause& cause : layer.causes) lines.push_back(fmt::format("{}: {}", cause.id, cause.fix));
  if (layer.causes.empty() && layer.errors) {
    lines.emplace_back("No known fault, alone or in a pair, reproduces the output. Where the errors lie:");
    for (const std::string& line : describe(*layer.errors)) lines.push_back(fmt::format("  {}", line));
  }
  return lines;
}

std::string verdict(const Report& report) {
  const int64_t passes = report.count(Status::pass);
  std::string text = fmt::format("{}: {} {} {} {} over {}", report.passed() ? "PASS" : "FAIL", counted(passes, "layer"),
                                 passes == 1 ? "matches" : "match", report.layers[0].ran_on.empty() ? "in" : "on",
                                 report.subject, counted(report.cases, "case"));
  const std::array<std::pair<Status, std::string_view>, 4> others{
      {{Status::fail, "wrong"},
       {Status::inherited, "only fed wrong inputs"},
       {Status::host, "run on the host and not counted"},
       {Status::absent, report.absent_allowed ? "not in the dump" : "not in the dump (--partial allows that)"}}};
  for (const auto& [status, words] : others) {
    if (report.count(status) > 0) text += fmt::format("; {} {}", report.count(status), words);
  }
  return text + (report.first_wrong() != nullptr
                     ? fmt::format(". The first wrong layer is {}.", report.first_wrong()->name)
                     : ".");
}

Rendering render_report(const Report& report) {
  const bool on_target = !report.layers[0].ran_on.empty();
  const bool timed = std::any_of(report.layers.begin(), report.layers.end(),
                                 [](const LayerResult& layer) { return layer.cycles.has_value(); });
  Table table({"layer", "op", on_target ? "ran on" : "", timed ? ">simulated cycles" : "", ">elements", ">mismatches",
               "result"});
  std::string details;
  Json json{{"passed", report.passed()},
            {"first_wrong", report.first_wrong() != nullptr ? Json(report.first_wrong()->name) : Json()},
            {"cases", report.cases},
            {"random_weights", report.random_weights},
            {"notes", report.notes}};
  for (const LayerResult& layer : report.layers) {
    table.add({layer.name, layer.op, layer.ran_on, layer.cycles ? std::to_string(*layer.cycles) : "",
               std::to_string(layer.elements), std::to_string(layer.mismatches), outcome(layer)});
    json["layers"].push_back(result_json(layer));
    if (layer.status == Status::fail)
      details += fmt::format("\n{}\n  {}\n", layer.name, fmt::join(findings(layer), "\n  "));
  }
  return {fmt::format("{}{}\n{}\n", table.text(), details, verdict(report)), json};
}

void write_reports(const Report& report, const ReportFiles& files, std::span<const fs::path> inputs) {
  require_distinct(std::array{files.junit, files.html}, inputs);
  require(files.junit.empty() || files.html.empty() ||
              fs::weakly_canonical(fs::absolute(files.junit)) != fs::weakly_canonical(fs::absolute(files.html)),
          "{}: one report would overwrite the other", files.html.string());
  if (!files.junit.empty()) write_file(files.junit, junit_report(report));
  if (!files.html.empty()) write_file(files.html, html_report(report));
}

std::string escape_markup(std::string_view text) {
  // The JSON library replaces what is not UTF-8.
  const std::string valid = Json::parse(to_string(Json(text))).get<std::string>();
  std::string escaped;
  for (const char c : valid) {
    const bool control = static_cast<unsigned char>(c) < ' ' && c != '\n';
    escaped += std::string_view("<>&\"'").find(c) != std::string_view::npos ? fmt::format("&#{};", int{c})
                                                                            : std::string(1, control ? '?' : c);
  }
  return escaped;
}

std::string junit_report(const Report& report) {
  std::string cases;
  int failures = 0;
  int skipped = 0;
  for (const LayerResult& layer : report.layers) {
    cases += fmt::format(R"(    <testcase classname="{}" name="{}">)", escape_markup(report.model),
                         escape_markup(layer.name));
    const bool skip = layer.status == Status::host ||
                      (layer.status == Status::absent && report.absent_allowed && report.count(Status::pass) > 0);
    if (layer.status != Status::pass) {
      ++(skip ? skipped : failures);
      const std::string body = layer.status == Status::fail ? fmt::format("{}", fmt::join(findings(layer), "\n")) : "";
      cases += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", skip ? "skipped" : "failure",
                           escape_markup(outcome(layer)), escape_markup(body));
    }
    cases += "</testcase>\n";
  }
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="0" skipped="{}">
{}  </testsuite>
</testsuites>
)",
                     escape_markup(report.subject), report.layers.size(), failures, skipped, cases);
}

}  // namespace goldvec
