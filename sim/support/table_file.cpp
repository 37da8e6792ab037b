#include "goldvec/sim/support/table_file.hpp"

#include <algorithm>
#include <array>

#include "goldvec/sim/support/text.hpp"

namespace goldvec {

std::vector<std::string_view> cells_of(std::string_view line, char separator) {
  std::vector<std::string_view> cells;
  bool quoted = false;
  for (size_t start = 0, i = 0; i <= line.size(); ++i) {
    if (i < line.size() && line[i] == '"') quoted = !quoted;
    if (i < line.size() && (quoted || line[i] != separator)) continue;
    const std::string_view cell = trim(line.substr(start, i - start));
    cells.push_back(
        cell.size() > 1 && cell.starts_with('"') && cell.ends_with('"') ? trim(cell.substr(1, cell.size() - 2)) : cell);
    start = i + 1;
  }
  return cells;
}

std::string unescaped(std::string_view cell) {
  std::string text;
  for (size_t i = 0; i < cell.size(); i += cell.substr(i).starts_with("\"\"") ? 2 : 1) text += cell[i];
  return text;
}

bool is_comment(std::string_view text) {
  constexpr std::array kErrors{"#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!"};
  return text.starts_with('#') &&
         std::none_of(kErrors.begin(), kErrors.end(), [&](const char* error) { return text.starts_with(error); });
}

namespace {

std::vector<std::string> headings_of(std::string_view line, char separator) {
  std::vector<std::string> headings;
  for (const std::string_view cell : cells_of(line, separator)) {
    std::string& heading = headings.emplace_back(lower(cell));
    std::replace(heading.begin(), heading.end(), ' ', '_');
  }
  return headings;
}

}  // namespace

std::string_view TableRow::cell(const std::string& heading, std::optional<std::string_view> usual) const {
  if (const auto found = cells.find(heading); found != cells.end()) return found->second;
  require(usual.has_value(), "there is no {}", heading);
  return *usual;
}

void for_each_table_row(const fs::path& path, std::string_view key, const std::function<void(const TableRow&)>& visit) {
  const std::string text = read_file(path);
  std::vector<std::string> headings;
  char separator = 0;
  int number = 0;
  for (const std::string_view line : located(path.string(), [&] { return lines_of(text); })) {
    ++number;
    if (is_comment(line)) continue;
    if (separator == 0) {
      for (const char tried : {',', ';', '\t'}) {
        std::vector<std::string> found = headings_of(line, tried);
        if (std::count(found.begin(), found.end(), key) == 0) continue;
        headings = std::move(found);
        separator = tried;
      }
      continue;
    }
    located(fmt::format("{}: line {}", path.string(), number), [&] {
      const std::vector<std::string_view> cells = cells_of(line, separator);
      TableRow row;
      for (size_t i = 0; i < cells.size(); ++i) {
        require(i < headings.size() || cells[i].empty(), "more cells than headings");
        if (!cells[i].empty()) row.cells[headings[i]] = cells[i];
      }
      if (!row.cells.empty()) visit(row);
    });
  }
  require(separator != 0, "{}: no line has the heading {}", path.string(), key);
}

}  // namespace goldvec
