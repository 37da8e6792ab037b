#include <algorithm>

#include "goldvec/sim/support/table_file.hpp"
#include "goldvec/sim/support/text.hpp"
#include "goldvec/vectors/inputs/arrays.hpp"

namespace goldvec {
namespace {

struct NumberRow {
  std::vector<std::string_view> cells;
  bool has_decimal_commas = false;

  explicit NumberRow(std::string_view line) {
    line = line.substr(0, line.find_last_not_of(", \t") + 1);
    const size_t found = std::string_view(";\t,").find_first_of(line);
    const bool is_aligned = line.find(",\t") != std::string_view::npos;
    const char separator = is_aligned ? ',' : found == std::string_view::npos ? ' ' : ";\t,"[found];
    has_decimal_commas = separator == ';';
    cells = separator == ' ' ? split(line, " ") : cells_of(line, separator);
    while (!cells.empty() && cells.back().empty()) cells.pop_back();
  }

  double number(size_t column) const {
    std::string cell(has_decimal_commas ? cells[column] : "");
    std::replace(cell.begin(), cell.end(), ',', '.');
    return parse_number<double>(has_decimal_commas ? cell : cells[column]);
  }

  /// A first row with one bad cell is still data, and so an error; a title or headings are mostly words.
  bool is_mostly_numbers() const {
    const auto is_number = [](std::string_view cell) {
      return !cell.empty() && cell.find_first_not_of("0123456789+-.,eE") == std::string_view::npos &&
             cell.find_first_of("0123456789") < 3;
    };
    const auto is_special = [](std::string_view cell) {
      return cell.starts_with('#') || lower(cell) == "nan" || lower(cell).ends_with("inf");
    };
    const auto count =
        std::count_if(cells.begin(), cells.end(), is_number) + std::count_if(cells.begin(), cells.end(), is_special);
    return 2 * count > std::ssize(cells) || (count > 0 && is_number(cells[0]) && cells.size() == 2);
  }

  /// pandas heads unnamed columns 0, 1, 2 and so on, after an empty cell if it writes row numbers too.
  bool counts_columns() const {
    const size_t first = cells[0].empty() ? 1 : 0;
    for (size_t i = first; i < cells.size(); ++i) {
      if (cells[i] != std::to_string(i - first)) return false;
    }
    return cells.size() > 1;
  }
};

}  // namespace

InputArray parse_number_rows(std::string_view text) {
  InputArray array{{0, 0}, {}};
  size_t& rows = array.dimensions[0];
  size_t& columns = array.dimensions[1];
  size_t skipped = 0;
  int number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    const size_t mark = std::min(line.find('#'), line.size());
    const NumberRow row(line.starts_with("//") ? "" : is_comment(line.substr(mark)) ? line.substr(0, mark) : line);
    if (row.cells.empty()) continue;
    // Among whole numbers alone, a row that counts up may well be an input.
    if (rows == 0 && (!row.is_mostly_numbers() ||
                      (row.counts_columns() && (row.cells[0].empty() || text.find('.') != std::string_view::npos)))) {
      skipped = row.cells[0].empty() ? 1 : 0;
      continue;
    }
    try {
      if (rows++ == 0) columns = row.cells.size() - skipped;
      require(row.cells.size() == columns + skipped, "{} values, but the first row has {}", row.cells.size(),
              columns + skipped);
      for (size_t i = skipped; i < row.cells.size(); ++i) array.values.push_back(static_cast<float>(row.number(i)));
    } catch (const InputError& error) {
      reject("line {}: {}", number, error.what());
    }
  }
  require(!array.values.empty(), "it holds no row of numbers");
  return array;
}

}  // namespace goldvec
