#include "goldvec/golden/report/check_report.hpp"

#include "goldvec/sim/support/input_guard.hpp"

namespace goldvec {
namespace {

Json number_json(const Mismatch::Number& number) {
  return std::visit([](auto value) { return Json(value); }, number);
}

std::string number_text(const Mismatch::Number& number) {
  return std::visit([](auto value) { return fmt::to_string(value); }, number);
}

/// "line 3", "lines 1-4, 9".
std::string describe_lines(std::span<const uint32_t> lines) {
  std::vector<std::string> runs;
  for (size_t first = 0, last = 0; first < lines.size(); first = ++last) {
    while (last + 1 < lines.size() && lines[last + 1] == lines[last] + 1) ++last;
    runs.push_back(first == last ? std::to_string(lines[first]) : fmt::format("{}-{}", lines[first], lines[last]));
  }
  return fmt::format("line{} {}", lines.size() == 1 ? "" : "s", some_of(runs));
}

bool is_own_page(const fs::path& path) {
  const InputGuard::Scope unguarded(nullptr);
  return read_file(path).find("<title>goldvec: ") != std::string::npos;
}

bool is_excused(const Report& report, const LayerResult& layer) {
  return layer.status == Status::host ||
         (report.is_partial && (layer.status == Status::absent || layer.status == Status::refused));
}

Json result_json(const LayerResult& layer) {
  Json json{{"name", layer.name},
            {"op", layer.op},
            {"status", name_of(layer.status)},
            {"cases", layer.cases},
            {"elements", layer.elements},
            {"mismatches", layer.mismatches},
            {"cause", layer.causes.empty() ? Json() : Json(layer.cause())},
            {"causes", Json::array()}};
  for (const Cause& cause : layer.causes) json["causes"].push_back({{"id", cause.id}, {"fix", cause.fix}});
  if (!layer.ran_on.empty()) json["ran_on"] = layer.ran_on;
  if (layer.sum_elements > 0) json["sums"] = {{"elements", layer.sum_elements}, {"mismatches", layer.sum_mismatches}};
  if (!layer.absent_cases.empty()) json["absent_cases"] = layer.absent_cases;
  if (layer.cycles) json["cycles"] = *layer.cycles;
  if (!layer.note.empty()) json["note"] = layer.note;
  if (const auto& first = layer.first) {
    json["first"] = {{"case", first->case_name},
                     {"channel", first->position.channel},
                     {"row", first->position.y},
                     {"column", first->position.x},
                     {"expected", number_json(first->expected)},
                     {"actual", first->actual ? number_json(*first->actual) : Json()}};
    if (first->is_sum) json["first"]["is_sum"] = true;
  }
  if (layer.errors && layer.errors->count > 0 && layer.status == Status::fail) json["where"] = describe(*layer.errors);
  return json;
}

}  // namespace

std::string outcome(const LayerResult& layer) {
  switch (layer.status) {
    case Status::pass:
      return layer.sum_elements == 0                ? "pass"
             : layer.sum_elements == layer.elements ? "pass (sums only)"
                                                    : "pass (with sums)";
    case Status::fail:
      return layer.causes.empty()       ? "FAIL: unexplained"
             : layer.causes.size() == 1 ? "FAIL: " + layer.cause()
                                        : fmt::format("FAIL: {} causes fit", layer.causes.size());
    case Status::inherited:
      return "inherits wrong inputs";
    case Status::host:
      return "not on hardware";
    case Status::refused:
    case Status::absent:
      break;
  }
  return layer.note;
}

std::vector<std::string> findings(const LayerResult& layer) {
  std::vector<std::string> lines;
  if (!layer.note.empty()) lines.push_back(layer.note);
  if (const auto& first = layer.first) {
    lines.push_back(fmt::format("{} of {} wrong; the first {}is in case {} at {}: expected {}, got {}",
                                std::min(layer.mismatches, layer.elements), layer.elements,
                                first->is_sum ? "wrong sum " : "", first->case_name, first->position.text(),
                                number_text(first->expected),
                                first->actual ? number_text(*first->actual) : "no value"));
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
  const int64_t passes = report.verdict().matched;
  std::string text = fmt::format("{}: {} {} {} {} over {}", report.passed() ? "PASS" : "FAIL", counted(passes, "layer"),
                                 passes == 1 ? "matches" : "match", report.layers[0].ran_on.empty() ? "in" : "on",
                                 report.subject, counted(report.cases, "case"));
  const std::string_view way_out = report.is_partial ? "" : " (--partial allows that)";
  const std::array<std::pair<Status, std::string>, 5> others{
      {{Status::fail, "wrong"},
       {Status::inherited, "only fed wrong inputs"},
       {Status::host, "run on the host and not counted"},
       {Status::refused, fmt::format("refused by the target{}", way_out)},
       {Status::absent, fmt::format("not in the dump{}", way_out)}}};
  for (const auto& [status, words] : others) {
    if (report.count(status) > 0) text += fmt::format("; {} {}", report.count(status), words);
  }
  if (passes == 0 && report.count(Status::pass) > 0)
    text += "; only the stimulus matches (--layer input asks for just that)";
  return text + (report.first_wrong() != nullptr
                     ? fmt::format(". The first wrong layer is {}.", report.first_wrong()->name)
                     : ".");
}

std::vector<std::string> notes_of(const Report& report) {
  std::vector<std::string> notes = report.notes;
  std::vector<std::string> sums_only;
  for (const LayerResult& layer : report.layers) {
    if (layer.sum_elements > 0 && layer.sum_elements == layer.elements) sums_only.push_back(layer.name);
  }
  if (!sums_only.empty())
    notes.push_back(fmt::format("The dump holds only the 32-bit sums of {}, so no output stage was checked there.",
                                some_of(sums_only)));
  if (const std::vector<std::string> absent = report.absent_cases(); !absent.empty())
    notes.push_back(
        fmt::format("The dump lacks all or part of {}: {}.", counted(std::ssize(absent), "case"), some_of(absent)));
  if (!report.unused.empty()) notes.push_back(fmt::format("Not used: {}.", some_of(report.unused)));
  constexpr size_t kMostSkipNotes = 6;
  for (const SkippedInFile& part : std::span(report.skipped).first(std::min(report.skipped.size(), kMostSkipNotes)))
    notes.push_back(fmt::format("{}: skipped {}{}.", part.file, part.what,
                                part.lines.empty() ? "" : " on " + describe_lines(part.lines)));
  if (report.skipped.size() > kMostSkipNotes) notes.emplace_back("More was skipped; --json lists it all.");
  return notes;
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
            {"notes", notes_of(report)},
            {"absent_cases", report.absent_cases()},
            {"unused", report.unused},
            {"skipped", Json::array()}};
  for (const SkippedInFile& part : report.skipped)
    json["skipped"].push_back({{"file", part.file}, {"what", part.what}, {"lines", part.lines}});
  for (const LayerResult& layer : report.layers) {
    table.add({layer.name, layer.op, layer.ran_on, layer.cycles ? std::to_string(*layer.cycles) : "",
               std::to_string(layer.elements), std::to_string(layer.mismatches), outcome(layer)});
    json["layers"].push_back(result_json(layer));
    if (layer.status == Status::fail)
      details += fmt::format("\n{}\n  {}\n", layer.name, fmt::join(findings(layer), "\n  "));
  }
  return {fmt::format("{}{}\n{}\n", table.text(), details, verdict(report)), json};
}

void discard_reports(const ReportFiles& files) {
  for (const fs::path& path : {files.junit, files.html}) {
    const std::optional<FileKind> kind = kind_of_file(path);
    const bool is_report = path == files.junit ? kind == FileKind::junit : kind == FileKind::html && is_own_page(path);
    std::error_code left_for_the_write_to_report;
    if (is_report) fs::remove(fs::canonical(path), left_for_the_write_to_report);
  }
}

void write_reports(const Report& report, const ReportFiles& files) {
  require(files.junit.empty() || files.html.empty() ||
              fs::weakly_canonical(fs::absolute(files.junit)) != fs::weakly_canonical(fs::absolute(files.html)),
          "{}: one report would overwrite the other", files.html.string());
  require_replaceable(files.junit, FileKind::junit);
  // The JUnit file comes last, so that no error can follow it.
  if (!files.html.empty()) write_file(files.html, html_report(report), FileKind::html);
  if (!files.junit.empty()) write_file(files.junit, junit_report(report), FileKind::junit);
}

std::string escape_markup(std::string_view text) {
  // The JSON library replaces what is not UTF-8.
  std::string valid = Json::parse(to_string(Json(text))).get<std::string>();
  // U+FFFE and U+FFFF are UTF-8, but not XML.
  for (const std::string_view banned : {"\xEF\xBF\xBE", "\xEF\xBF\xBF"}) {
    for (size_t at = 0; (at = valid.find(banned, at)) != std::string::npos;) valid.replace(at, banned.size(), "?");
  }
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
    const bool skip = is_excused(report, layer);
    if (layer.status != Status::pass) {
      ++(skip ? skipped : failures);
      const std::string body = layer.status == Status::fail ? fmt::format("{}", fmt::join(findings(layer), "\n")) : "";
      cases += fmt::format(R"(<{0} message="{1}">{2}</{0}>)", skip ? "skipped" : "failure",
                           escape_markup(outcome(layer)), escape_markup(body));
    }
    cases += "</testcase>\n";
  }
  // As when only the stimulus matches, or every layer is excused.
  const bool fails_as_a_whole = !report.passed() && failures == 0;
  if (fails_as_a_whole) {
    ++failures;
    cases += fmt::format(R"(    <testcase classname="{}" name="verdict"><failure message="{}"/></testcase>)"
                         "\n",
                         escape_markup(report.model), escape_markup(verdict(report)));
  }
  const std::string notes = escape_markup(fmt::format("{}", fmt::join(notes_of(report), "\n")));
  const std::string output = notes.empty() ? "" : fmt::format("    <system-out>{}</system-out>\n", notes);
  return fmt::format(R"(<?xml version="1.0" encoding="UTF-8"?>
<testsuites>
  <testsuite name="{}" tests="{}" failures="{}" errors="0" skipped="{}">
{}  </testsuite>
</testsuites>
)",
                     escape_markup(report.subject), report.layers.size() + (fails_as_a_whole ? 1 : 0), failures,
                     skipped, cases + output);
}

}  // namespace goldvec
