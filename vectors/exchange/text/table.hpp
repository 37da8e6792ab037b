// Rows that all have the same columns: a CSV file, an ILA capture, or the lines of a log that look alike.
#pragma once

#include "goldvec/vectors/exchange/text/lines.hpp"

namespace goldvec::text {

struct Column {
  Label label;
  std::optional<ReadAs> radix{};  ///< an ILA's capture gives this, and the width
  int bits = 0;
  bool is_text = false;
};

struct Table {
  std::vector<Column> columns;
  /// Row by row. In a log, a cell may hold several values.
  std::vector<std::span<const Token>> cells{};

  size_t rows() const { return cells.size() / columns.size(); }
  std::span<const Token> cell(size_t row, size_t column) const { return cells[row * columns.size() + column]; }
};

/// Tokens that could be the data.
struct Selection {
  std::vector<Token> tokens{};
  Series series{};  ///< all but its notations
  std::optional<ReadAs> radix{};
  int bits = 0;
  bool is_indexed = false;  ///< a column beside it counts its rows
};

/// The table's data columns together, and each named one alone; or only the column that is `wanted`.
std::vector<Selection> select_columns(const Source& source, const Table& table, std::string_view wanted);

}  // namespace goldvec::text
