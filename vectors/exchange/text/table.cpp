#include "goldvec/vectors/exchange/text/table.hpp"

#include <numeric>

#include "goldvec/vectors/exchange/text/labels.hpp"

namespace goldvec::text {
namespace {

using Rows = std::vector<size_t>;

/// The first row at which `values` stop counting like one digit of an odometer: in even steps, each held for an equal
/// run of rows, and starting again at even intervals. Their number if they never stop.
size_t first_miscount(std::span<const int64_t> values) {
  const auto differs = [&](int64_t value) { return value != values[0]; };
  const size_t run = std::find_if(values.begin(), values.end(), differs) - values.begin();
  if (run == values.size()) return run;
  const int64_t step = values[run] - values[0];
  if (step < 0) return run;
  const size_t period =
      std::find_if_not(values.begin() + static_cast<ptrdiff_t>(run), values.end(), differs) - values.begin();
  for (size_t row = 0; row < values.size(); ++row) {
    const auto steps = static_cast<uint64_t>(row % period / run);
    if (static_cast<uint64_t>(values[row] - values[0]) != steps * static_cast<uint64_t>(step)) return row;
  }
  return values.size();
}

class TableReader {
 public:
  TableReader(const Source& source, const Table& table) : source_(source), table_(table) {}

  std::vector<Selection> select(std::string_view wanted) {
    Rows all(table_.rows());
    std::iota(all.begin(), all.end(), 0);
    for (size_t column = 0; column < table_.columns.size(); ++column) roles_.push_back(role_in(column, all));
    is_named_by_user_ = !wanted.empty();
    const std::vector<size_t> data = data_columns(lower(wanted));
    if (data.empty()) return {};
    std::vector<Selection> selections;
    const auto has_first_radix = [&](size_t column) {
      return table_.columns[column].radix == table_.columns[data[0]].radix;
    };
    if (std::all_of(data.begin(), data.end(), has_first_radix)) selections.push_back(gather(data, all));
    for (const size_t column : data) {
      if (data.size() > 1 && !table_.columns[column].label.text.empty()) selections.push_back(gather({column}, all));
    }
    return selections;
  }

 private:
  /// Those that have the name, or else those whose names end in it. With no name, all that hold data.
  std::vector<size_t> data_columns(const std::string& name) const {
    std::vector<size_t> named;
    std::vector<size_t> ending;
    for (size_t column = 0; column < roles_.size(); ++column) {
      const Label& label = table_.columns[column].label;
      if (name.empty() && roles_[column] == Role::data) named.push_back(column);
      if (name.empty() || label.form != Label::Form::plain) continue;
      const std::string_view signal = std::string_view(label.text).substr(0, label.text.rfind('['));
      if (label.text == name || signal == name || name == std::to_string(column + 1)) {
        named.push_back(column);
      } else if (signal.ends_with(name) &&
                 std::isalnum(static_cast<unsigned char>(signal[signal.size() - name.size() - 1])) == 0) {
        ending.push_back(column);
      }
    }
    return named.empty() ? ending : named;
  }

  /// Empty unless each cell is one whole number. Addresses are often hexadecimal with no letter in sight.
  std::vector<int64_t> positions(size_t column, const Rows& rows) const {
    std::vector<Token> tokens;
    for (const size_t row : rows) {
      if (table_.cell(row, column).size() != 1) return {};
      tokens.push_back(table_.cell(row, column)[0]);
    }
    std::vector<int64_t> decimal = read_positions(source_, tokens, false);
    if (first_miscount(decimal) == decimal.size()) return decimal;
    std::vector<int64_t> hex = read_positions(source_, tokens, true);
    return first_miscount(hex) == hex.size() ? hex : decimal;
  }

  Role role_in(size_t column, const Rows& rows) const {
    const Label& label = table_.columns[column].label;
    if (label.form == Label::Form::bracketed) return Role::index;
    if (is_time_unit(label.unit) || table_.columns[column].is_text) return Role::aside;
    const Role named = role_of(label.text);
    if (named == Role::aside || named == Role::reference) return named;
    const std::vector<int64_t> values = positions(column, rows);
    if (named == Role::handshake) return is_handshake(column) ? named : Role::data;
    if (table_.columns[column].bits == 1) return Role::aside;
    const bool rises = std::adjacent_find(values.begin(), values.end(), std::greater_equal{}) == values.end();
    const bool counts = !values.empty() && first_miscount(values) == values.size();
    const bool starts_as_index = values.size() > 2 && values[0] <= 1 && values[2] == values[0] + 2;
    if (label.form == Label::Form::before_colon) return starts_as_index || !rises ? Role::index : Role::aside;
    if (counts && is_in_caption(column)) return Role::aside;
    const bool has_other_data =
        column + 1 < table_.columns.size() || std::count(roles_.begin(), roles_.end(), Role::data) > 0;
    if (values.empty() || !has_other_data) return Role::data;
    if (named == Role::index) return named;
    const bool is_constant = std::equal(values.begin() + 1, values.end(), values.begin());
    if (named == Role::position) {
      // A stuck output is constant too, and "y" may be one.
      const bool is_last = column + 1 == table_.columns.size();
      return counts && (!is_constant || !is_last) ? Role::aside : Role::data;
    }
    const bool leads = column + 1 < table_.columns.size() && std::count(roles_.begin(), roles_.end(), Role::data) == 0;
    if (!leads || !label.text.empty() || values.size() < 3) return Role::data;
    if (starts_as_index && values[1] == values[0] + 1) return Role::index;
    return (counts && values[0] <= 1 && !is_constant) || (rises && values.size() > 3) ? Role::aside : Role::data;
  }

  bool is_handshake(size_t column) const {
    for (size_t row = 0; row < table_.rows(); ++row) {
      const std::span<const Token> cell = table_.cell(row, column);
      if (cell.size() != 1 || cell[0].length != 1) return false;
    }
    return true;
  }

  /// Those of the column's own stream, or all if it has none.
  std::vector<size_t> handshakes_of(size_t data_column) const {
    std::vector<size_t> all;
    std::vector<size_t> own;
    for (size_t column = 0; column < roles_.size(); ++column) {
      if (roles_[column] != Role::handshake) continue;
      all.push_back(column);
      if (table_.columns[data_column].label.text.starts_with(stream_of(table_.columns[column].label.text)))
        own.push_back(column);
    }
    return own.empty() ? all : own;
  }

  /// Puts rows that name their places in the order of those. Returns what is wrong with the indices, if anything.
  std::string follow_indices(Rows& rows) const {
    const auto index_count = std::count(roles_.begin(), roles_.end(), Role::index);
    for (size_t column = 0; column < roles_.size() && !rows.empty(); ++column) {
      if (roles_[column] != Role::index) continue;
      const std::vector<int64_t> values = positions(column, rows);
      const size_t wrong = first_miscount(values);
      if (wrong == values.size()) continue;
      if (index_count == 1 && sort_if_each_is_once(values, rows)) return "";
      return fmt::format("line {} has the index {}, after {}", line_of(rows[wrong]), values[wrong], values[wrong - 1]);
    }
    return "";
  }

  static bool sort_if_each_is_once(const std::vector<int64_t>& places, Rows& rows) {
    const int64_t first = *std::min_element(places.begin(), places.end());
    Rows sorted(rows.size(), SIZE_MAX);
    for (size_t i = 0; i < rows.size(); ++i) {
      const int64_t place = places[i] - first;
      if (place >= std::ssize(rows) || sorted[place] != SIZE_MAX) return false;
      sorted[place] = rows[i];
    }
    rows = sorted;
    return true;
  }

  /// A number that further words follow, as in "lane[0].data", is part of a name.
  bool has_stuck_index(const Rows& rows, size_t data_column) const {
    const std::string& data_label = table_.columns[data_column].label.text;
    bool has_index = false;
    for (size_t column = 0; column < roles_.size(); ++column) {
      const Label& label = table_.columns[column].label;
      const bool is_in_name = label.form != Label::Form::plain && !data_label.empty() && data_label != label.text;
      if (roles_[column] != Role::index || is_in_name) continue;
      const auto differs = [&](size_t row) {
        return source_[table_.cell(row, column)[0]] != source_[table_.cell(rows[0], column)[0]];
      };
      if (std::any_of(rows.begin(), rows.end(), differs)) return false;
      has_index = true;
    }
    return has_index;
  }

  /// Whether the column lies before one whose values end in ':' or '=', as "frame" does in "frame 0 pixel 1: 12".
  bool is_in_caption(size_t column) const {
    const auto ends_caption = [](const Column& each) { return each.label.form == Label::Form::before_colon; };
    return std::any_of(table_.columns.begin() + static_cast<ptrdiff_t>(column), table_.columns.end(), ends_caption);
  }

  uint32_t line_of(size_t row) const {
    last_line_ = source_.line_of(table_.cell(row, 0)[0], last_line_);
    return last_line_;
  }

  Selection gather(const std::vector<size_t>& columns, const Rows& all) const {
    const Column& first = table_.columns[columns[0]];
    Selection selection{.radix = first.radix, .bits = first.bits};
    Series& series = selection.series;
    if (columns.size() == 1)
      series.column = first.label.text.empty() ? std::to_string(columns[0] + 1) : first.label.text;
    const std::vector<size_t> handshakes = handshakes_of(columns[0]);
    Rows rows;
    Skipped idle{"rows with no handshake"};
    for (const size_t row : all) {
      const auto is_low = [&](size_t column) { return source_[table_.cell(row, column)[0]] == "0"; };
      std::any_of(handshakes.begin(), handshakes.end(), is_low) ? idle.lines.push_back(line_of(row))
                                                                : rows.push_back(row);
    }
    if (!idle.lines.empty()) series.skipped.push_back(std::move(idle));
    if (columns.size() < table_.columns.size()) {
      Skipped& others = series.skipped.emplace_back(Skipped{"labels, indices and other columns"});
      for (const size_t row : rows) others.lines.push_back(line_of(row));
    }
    if (!is_named_by_user_ && columns.size() == 1 && has_stuck_index(rows, columns[0]))
      series.rows_at_one_index = rows.size();
    series.misplaced = follow_indices(rows);
    selection.is_indexed = series.misplaced.empty() && std::count(roles_.begin(), roles_.end(), Role::index) > 0;
    for (const size_t row : rows) {
      for (const size_t column : columns) {
        const std::span<const Token> cell = table_.cell(row, column);
        selection.tokens.insert(selection.tokens.end(), cell.begin(), cell.end());
      }
    }
    return selection;
  }

  const Source& source_;
  const Table& table_;
  std::vector<Role> roles_;
  bool is_named_by_user_ = false;
  mutable uint32_t last_line_ = 1;
};

}  // namespace

std::vector<Selection> select_columns(const Source& source, const Table& table, std::string_view wanted) {
  return TableReader(source, table).select(wanted);
}

}  // namespace goldvec::text
