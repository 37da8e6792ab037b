#pragma once

#include <functional>
#include <map>
#include <optional>

#include "goldvec/sim/support/files.hpp"

namespace goldvec {

/// A line's cells, trimmed and without their quotes.
std::vector<std::string_view> cells_of(std::string_view line, char separator);

/// A cell's text, with each doubled quote as one.
std::string unescaped(std::string_view cell);

/// Whether the text starts with '#', other than as a spreadsheet's error value does.
bool is_comment(std::string_view text);

struct TableRow {
  /// By heading, in lower case and with '_' for spaces. Empty cells are left out.
  std::map<std::string, std::string_view> cells;

  /// Without a `usual` value, a missing cell is an error.
  std::string_view cell(const std::string& heading, std::optional<std::string_view> usual = {}) const;
};

/// Reads a table whose cells are parted by commas, semicolons or tabs. Its headings are the first line that has `key`
/// among them, and blank rows are passed over. Any error names the file and the line.
void for_each_table_row(const fs::path& path, std::string_view key, const std::function<void(const TableRow&)>& visit);

}  // namespace goldvec
