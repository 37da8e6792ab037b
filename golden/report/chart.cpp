#include "goldvec/golden/report/chart.hpp"

#include "goldvec/golden/report/check_report.hpp"

namespace goldvec {
namespace {

struct Axis {
  bool logarithmic;
  double low = std::numeric_limits<double>::infinity();
  double high = -std::numeric_limits<double>::infinity();

  double scaled(double value) const { return logarithmic ? std::log10(std::max(value, 1e-3)) : value; }
  void include(double value) {
    low = std::min(low, logarithmic ? std::floor(scaled(value)) : value);
    high = std::max({high, logarithmic ? std::ceil(scaled(value)) : value, low + 1});
  }
  double fraction(double value) const { return (scaled(value) - low) / (high - low); }

  std::vector<double> ticks(int steps) const {
    if (logarithmic) steps = static_cast<int>(high - low);
    std::vector<double> values;
    for (int i = 0; i <= steps; ++i)
      values.push_back(logarithmic ? std::pow(10, low + i) : low + (high - low) * i / steps);
    return values;
  }
};

}  // namespace

std::string to_svg(const Chart& chart) {
  constexpr auto kColours = name_list("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000");
  Axis across{chart.categories.empty()};
  Axis up = across;
  if (!up.logarithmic) up.include(0);
  for (const Curve& series : chart.series) {
    for (const auto& [x, y] : series.points) {
      across.include(x);
      up.include(y);
    }
  }
  const auto left = [&](double x) { return 90 + 520 * across.fraction(x); };
  const auto top = [&](double y) { return 280 - 250 * up.fraction(y); };
  std::string svg =
      R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 820 330" width="820" font-family="sans-serif" font-size="11"><rect width="820" height="330" fill="#fff"/>)";
  const auto label = [&](double x, double y, std::string_view anchor, std::string_view text,
                         std::string_view colour = "#000") {
    svg += fmt::format(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}" fill="{}">{}</text>)", x, y, anchor, colour,
                       escape_markup(text));
  };
  for (const double y : up.ticks(5)) {
    svg += fmt::format(R"(<path d="M90 {:.1f}H610" stroke="#ddd"/>)", top(y));
    label(82, top(y) + 4, "end", fmt::format("{:.4g}", y));
  }
  for (const double x : across.logarithmic ? across.ticks(0) : std::vector<double>{})
    label(left(x), 298, "middle", fmt::format("{:g}", x));
  for (size_t i = 0; i < chart.categories.size(); ++i)
    label(left(static_cast<double>(i)), 298, "middle", chart.categories[i]);
  label(350, 320, "middle", chart.x_title);
  label(90, 16, "start", chart.y_title);
  for (size_t i = 0; i < chart.series.size(); ++i) {
    const std::string_view colour = kColours.at(i % kColours.size());
    std::string line;
    for (const auto& [x, y] : chart.series[i].points) {
      line += fmt::format("{:.1f},{:.1f} ", left(x), top(y));
      svg += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{}" fill="{}"/>)", left(x), top(y),
                         chart.series[i].points.size() == 1 ? 6 : 2.5, colour);
    }
    svg += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}"/>)", line, colour);
    label(640, 34 + 14 * static_cast<double>(i), "start", chart.series[i].name, colour);
  }
  return svg + "</svg>\n";
}

}  // namespace goldvec
