#include <algorithm>

#include "goldvec/sim/support/table_file.hpp"
#include "goldvec/sim/support/text.hpp"
#include "goldvec/vectors/inputs/arrays.hpp"

namespace goldvec {
namespace {

bool is_number(std::string_view cell) {
  return !cell.empty() && cell.find_first_not_of("0123456789+-.,eE") == std::string_view::npos &&
         cell.find_first_of("0123456789") < 3;
}

/// Whether the cell is meant as a value, even if it is none: "1.5V", "NaN", or a spreadsheet's error.
bool stands_for_number(std::string_view cell) {
  constexpr auto kMissing = name_list("nan", "-nan", "inf", "-inf", "+inf", "infinity", "-infinity", "na", "n/a",
                                      "null", "none", "true", "false", "?", "-");
  const size_t digit = cell.find_first_not_of("+-.");
  const bool starts_as_number = digit != std::string_view::npos && cell[digit] >= '0' && cell[digit] <= '9';
  // As in "[0.5" and "np.float64(0.5)".
  const size_t bracket = cell.find_first_of("([");
  if (bracket != std::string_view::npos && cell.find('.', bracket) != std::string_view::npos &&
      is_number(cell.substr(bracket + 1, cell.find_first_of(")]") - bracket - 1)))
    return true;
  return starts_as_number || cell.starts_with('#') || std::count(kMissing.begin(), kMissing.end(), lower(cell)) > 0;
}

char separator_of(std::string_view line) {
  if (line.find(",\t") != std::string_view::npos) return ',';
  const size_t found = std::string_view(";\t,").find_first_of(line);
  return found == std::string_view::npos ? ' ' : ";\t,"[found];
}

/// Without its comment and any separators at its end.
std::string_view content_of(std::string_view line) {
  if (line.starts_with("//")) return "";
  const size_t mark = std::min(line.find('#'), line.size());
  if (is_comment(line.substr(mark))) line = line.substr(0, mark);
  return line.substr(0, line.find_last_not_of(", \t") + 1);
}

struct NumberRow {
  char separator;
  std::vector<std::string_view> cells;

  explicit NumberRow(std::string_view content)
      : separator(separator_of(content)), cells(separator == ' ' ? split(content, " ") : cells_of(content, separator)) {
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
  }

  double number(size_t column) const {
    if (separator != ';') return parse_number<double>(cells[column]);
    std::string cell(cells[column]);
    std::replace(cell.begin(), cell.end(), ',', '.');
    return parse_number<double>(cell);
  }

  bool is_all_numbers() const { return !cells.empty() && std::all_of(cells.begin(), cells.end(), is_number); }

  /// pandas heads unnamed columns 0, 1, 2 and so on, after an empty cell if it writes row numbers too.
  bool counts_columns() const {
    const size_t first = cells[0].empty() ? 1 : 0;
    for (size_t i = first; i < cells.size(); ++i) {
      if (cells[i] != std::to_string(i - first)) return false;
    }
    return cells.size() > 1;
  }

  /// For a line above the data. One that may be a row with gaps or bad cells is data, and so an error.
  bool is_title_of(const NumberRow& data) const {
    const auto values = std::count_if(cells.begin(), cells.end(), stands_for_number);
    if (values == 0) return true;
    const auto words = std::ssize(cells) - values - std::count(cells.begin(), cells.end(), "");
    if (separator == ' ' && data.separator != ' ') return words > 0 || !is_number(cells[0]);
    return cells.size() != data.cells.size() && words > 0 && !stands_for_number(cells[0]);
  }
};

}  // namespace

NumberArray parse_number_rows(std::string_view text, std::vector<std::string>& notes) {
  std::vector<std::string_view> lines = lines_of(text);
  std::transform(lines.begin(), lines.end(), lines.begin(), content_of);
  const auto whole =
      std::find_if(lines.begin(), lines.end(), [](std::string_view line) { return NumberRow(line).is_all_numbers(); });
  std::vector<double> values;
  size_t rows = 0;
  size_t columns = 0;
  size_t skipped = 0;
  for (size_t index = 0; index < lines.size(); ++index) {
    const NumberRow row(lines[index]);
    if (row.cells.empty()) continue;
    if (rows == 0) {
      const bool counts = row.counts_columns();
      // Among whole numbers alone, a row that counts up may well be an input.
      const bool is_heading = counts && (row.cells[0].empty() || text.find('.') != std::string_view::npos);
      if (counts && !row.cells[0].empty())
        notes.push_back(fmt::format("line {} counts the columns, and was taken as {}.", index + 1,
                                    is_heading ? "their heading; if it is an input, write it as 0.0, 1.0 and so on"
                                               : "an input; if it is a heading, remove it"));
      if (is_heading || row.is_title_of(whole == lines.end() ? row : NumberRow(*whole))) {
        skipped = row.cells[0].empty() ? 1 : 0;
        continue;
      }
    }
    try {
      if (rows++ == 0) columns = row.cells.size() - skipped;
      require(row.cells.size() == columns + skipped, "{} values, but the first row has {}", row.cells.size(),
              columns + skipped);
      for (size_t i = skipped; i < row.cells.size(); ++i) values.push_back(row.number(i));
    } catch (const InputError& error) {
      reject("line {}: {}", index + 1, error.what());
    }
  }
  require(!values.empty(), "it holds no row of numbers");
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()), values.size() * sizeof(double));
  return NumberArray::owning({rows, columns}, {NumberType::Kind::real, sizeof(double)}, std::string(bytes));
}

}  // namespace goldvec
