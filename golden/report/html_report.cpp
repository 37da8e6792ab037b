#include "goldvec/golden/report/check_report.hpp"
#include "goldvec/golden/report/summaries.hpp"

namespace goldvec {
namespace {

constexpr std::string_view kStyle = R"(
body { font: 15px/1.45 system-ui, sans-serif; max-width: 62em; margin: 2em auto; padding: 0 1em; color: #1c1c1c; background: #fff }
table { border-collapse: collapse; width: 100% }
th, td { text-align: left; padding: .2em .7em; border-bottom: 1px solid #ddd }
.number { text-align: right; font-variant-numeric: tabular-nums }
.pass { color: #17692e } .fail { color: #b3001b; font-weight: 600 } .inherited { color: #8a5a00 } .host, .absent, .refused { color: #666 }
section { margin: 1.5em 0 } section p { margin: .2em 0; white-space: pre-wrap }
figure { display: inline-block; vertical-align: top; margin: .8em 1.5em 0 0 } figcaption { color: #666; font-size: 13px }
svg { display: block; background: #f1f3f5; outline: 1px solid #ccc; fill: #d00000; shape-rendering: crispEdges }
)";

/// A grid whose cells are the redder the more errors they hold. Even one error shows.
template <class Count>
std::string heat_figure(std::span<const Count> counts, size_t columns, int width, int height,
                        std::string_view caption) {
  const auto most = static_cast<double>(*std::max_element(counts.begin(), counts.end()));
  std::string cells;
  for (size_t i = 0; i < counts.size(); ++i) {
    if (counts[i] > 0)
      cells += fmt::format(R"(<rect x="{}" y="{}" width="1" height="1" opacity="{:.2f}"/>)", i % columns, i / columns,
                           0.25 + 0.75 * static_cast<double>(counts[i]) / most);
  }
  return fmt::format(
      R"(<figure><svg role="img" aria-label="{0}" width="{1}" height="{2}" viewBox="0 0 {3} {4}" preserveAspectRatio="none">{5}</svg><figcaption>{0}</figcaption></figure>)",
      caption, width, height, columns, counts.size() / columns, cells);
}

std::string layer_section(const LayerResult& layer) {
  std::string html = fmt::format(R"(<section id="{0}"><h3 class="{1}">{0}: {2}</h3>)", escape_markup(layer.name),
                                 name_of(layer.status), escape_markup(outcome(layer)));
  for (const std::string& line : layer.status == Status::fail ? findings(layer) : std::vector<std::string>{})
    html += fmt::format("<p>{}</p>", escape_markup(line));
  if (layer.errors && layer.errors->count > 0) {
    const ErrorMap& errors = *layer.errors;
    html += heat_figure(elements(errors.heat), errors.heat.shape(1), 224, 224,
                        fmt::format("by position ({} rows, {} columns)", errors.shape.height, errors.shape.width));
    html += heat_figure(std::span(errors.by_channel), errors.by_channel.size(), 512, 40,
                        fmt::format("by channel (0 to {})", errors.shape.channels - 1));
  }
  return html + "</section>\n";
}

}  // namespace

std::string html_report(const Report& report) {
  std::string rows;
  std::string own;
  for (const std::string& note : notes_of(report)) own += fmt::format("<p>{}</p>\n", escape_markup(note));
  std::string inherited;
  for (const LayerResult& layer : report.layers) {
    const bool wrong = layer.status == Status::fail || layer.status == Status::inherited;
    rows += fmt::format(fmt::runtime(wrong ? R"(<tr><td><a href="#{0}">{0}</a>)" : "<tr><td>{0}"),
                        escape_markup(layer.name));
    rows += fmt::format(R"(<td>{}<td>{}<td class="number">{}<td class="number">{}<td class="{}">{})"
                        "\n",
                        layer.op, escape_markup(layer.ran_on), layer.elements, layer.mismatches, name_of(layer.status),
                        escape_markup(outcome(layer)));
    if (wrong) (layer.status == Status::fail ? own : inherited) += layer_section(layer);
  }
  return fmt::format(R"(<!DOCTYPE html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=device-width">
<title>goldvec: {0}</title><style>{1}</style>
<h1>{0}</h1><p class="{2}">{3}</p><p>{4}</p>
{5}<table><tr><th>layer<th>op<th>{8}<th class="number">elements<th class="number">mismatches<th>result
{6}</table>
{7}</html>
)",
                     escape_markup(report.model), kStyle, report.passed() ? "pass" : "fail",
                     escape_markup(verdict(report)), report.random_weights ? kRandomWeightsNote : "", own, rows,
                     inherited, report.layers[0].ran_on.empty() ? "" : "ran on");
}

}  // namespace goldvec
