// Lists each choice of a text's values that could be its data. A line of values alone is data in every choice, unless
// it is the first and could be a heading.

#include "goldvec/vectors/exchange/text/read.hpp"

#include <map>
#include <memory>
#include <set>

#include "goldvec/sim/support/table_file.hpp"
#include "goldvec/vectors/exchange/text/labels.hpp"
#include "goldvec/vectors/exchange/text/notations.hpp"
#include "goldvec/vectors/exchange/text/table.hpp"

namespace goldvec::text {
namespace {

/// Appends those of a labelled line's values that are data.
using Taker = std::function<void(const LabelledLine&, std::vector<Token>& taken)>;

std::vector<std::string_view> heading_cells(std::string_view line) {
  const size_t found = std::string_view(",;\t").find_first_of(line);
  std::vector<std::string_view> cells =
      found == std::string_view::npos ? split(line, " ") : cells_of(line, ",;\t"[found]);
  while (!cells.empty() && cells.back().empty()) cells.pop_back();
  return cells;
}

/// Of a probe such as "tdata[7:0]".
int width_in_label(std::string_view label) {
  const std::vector<std::string_view> ends = split(label.substr(std::min(label.rfind('['), label.size())), "[:]");
  const auto is_bit = [](std::string_view end) {
    return end.size() < 5 && end.find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (ends.size() != 2 || !is_bit(ends[0]) || !is_bit(ends[1])) return 1;
  return std::abs(parse_number<int>(ends[0]) - parse_number<int>(ends[1])) + 1;
}

/// Absent for one that is not read, such as ASCII.
std::optional<ReadAs> parse_ila_radix(std::string_view cell) {
  const std::string name = lower(cell);
  if (name.ends_with("signed")) return ReadAs::decimal;
  if (name.starts_with("bin")) return ReadAs::binary;
  return name == "hex" ? std::optional(ReadAs::hex) : std::nullopt;
}

/// Digits make no difference, so that "out_0" and "out_1" are one label. Nor does a closing remark, such as "ok".
std::string shape_of(const LineForm& form) {
  std::string shape;
  for (const Field& field : form.fields)
    shape += fmt::format("{}\n{}\n{}\n", field.label.text, static_cast<int>(field.label.form),
                         is_time_unit(field.label.unit));
  std::erase_if(shape, [](char c) { return c >= '0' && c <= '9'; });
  return shape;
}

class Chooser {
 public:
  Chooser(Lines lines, ReadAs usual_radix, const ReadRequest& request)
      : lines_(std::move(lines)), source_(lines_.source), usual_radix_(usual_radix), request_(request) {}

  DumpContents choose() {
    if (lines_.bare.empty()) {
      add_logs();
    } else {
      add_tables();
    }
    require(request_.column.empty() || !contents_.series.empty(), "it has no column or label '{}'",
            printable(request_.column));
    const size_t tables = contents_.series.size();
    const bool shows_expectations = request_.column.empty() && !request_.wants_everything && heads_expected_values();
    require(!shows_expectations || tables > 0,
            "it has a heading for expected values, but no whole column of the device's; name that with --column");
    if (request_.column.empty() && !is_ila_capture() && !has_headed_index_ && !shows_expectations) add_lists();
    // A list that takes in indices of another radix, a heading or a column of text need not be readable.
    const bool has_better_choice = has_index_ || has_text_column_ || first_line_could_be_heading();
    for (Series& list : std::span(contents_.series).subspan(tables))
      list.is_likely = list.is_likely && !(has_better_choice && list.notations.empty());
    if (contents_.series.empty()) add({});
    if (doubtful_column_ && !request_.wants_everything) add(*std::move(doubtful_column_));
    const bool has_more = contents_.series.size() > 1 || !lines_.labelled.empty();
    if (request_.wants_everything && has_more && !is_ila_capture()) {
      add(join(0, all_values()));
      contents_.everything = std::move(contents_.series.back());
      contents_.series.pop_back();
    }
    return std::move(contents_);
  }

 private:
  Taker all_values() const {
    return [this](const LabelledLine& line, std::vector<Token>& taken) {
      for (const Field& field : lines_.forms[line.form].fields) {
        const bool is_aside = field.label.form != Label::Form::plain || is_time_unit(field.label.unit) ||
                              role_of(field.label.text) == Role::aside;
        const std::span<const Token> values = lines_.values_of(line, field);
        if (!is_aside) taken.insert(taken.end(), values.begin(), values.end());
      }
    };
  }

  Taker tails_of_at_least(size_t length) const {
    return [this, length](const LabelledLine& line, std::vector<Token>& taken) {
      const std::span<const Token> tail = lines_.tail_of(line);
      if (tail.size() >= length) taken.insert(taken.end(), tail.begin(), tail.end());
    };
  }

  bool is_ila_capture() const { return std::any_of(lines_.headings.begin(), lines_.headings.end(), is_ila_heading); }

  /// Whether the line over the values names some of them as what the bench expected.
  bool heads_expected_values() const {
    if (lines_.headings.empty() || lines_.bare.empty()) return false;
    const std::vector<std::string_view> names = heading_cells(lines_.headings[0]);
    const bool is_title =
        lines_.headings[0].find_first_of(",;\t") == std::string_view::npos && names.size() > lines_.width + 1;
    const auto is_reference = [](std::string_view name) { return role_of(lower(name)) == Role::reference; };
    return !is_title && lines_.width > 0 && std::any_of(names.begin(), names.end(), is_reference);
  }

  /// The bare values from `first` on, with what `take` gives of each labelled line in its place.
  Selection join(size_t first, const Taker& take) const {
    Selection selection;
    std::vector<Token>& tokens = selection.tokens;
    Skipped labels{"labels"};
    size_t next = first;
    const auto add_bare_until = [&](size_t end) {
      if (end > next) tokens.insert(tokens.end(), lines_.bare.data() + next, lines_.bare.data() + end);
      next = std::max(next, end);
    };
    for (const LabelledLine& line : lines_.labelled) {
      add_bare_until(line.bare_before);
      const size_t before = tokens.size();
      take(line, tokens);
      if (tokens.size() > before) labels.lines.push_back(line.number);
    }
    add_bare_until(lines_.bare.size());
    if (labels.lines.empty()) selection.series.per_line = first == 0 ? lines_.width : lines_.later_width;
    if (!labels.lines.empty()) selection.series.skipped.push_back(std::move(labels));
    return selection;
  }

  /// Choices that go by whole lines: with the lists that follow labels, without them, and with single values too.
  void add_lists() {
    size_t longest = 0;
    size_t shortest = SIZE_MAX;
    for (const LabelledLine& line : lines_.labelled) {
      const size_t tail = lines_.forms[line.form].tail;
      longest = std::max(longest, tail);
      if (tail > 0) shortest = std::min(shortest, tail);
    }
    const bool has_bare = !lines_.bare.empty();
    // A table of all those lines has said more about them.
    const bool is_covered = !has_bare && shapes_with_tails_ == 1;
    if (longest > 1 && !is_covered) add(join(0, tails_of_at_least(2)));
    if (has_bare) add(join(0, tails_of_at_least(SIZE_MAX)));
    if (first_line_could_be_heading()) add(join(lines_.first_width, tails_of_at_least(SIZE_MAX)));
    if (shortest != 1 || is_covered) return;
    Selection every_tail = join(0, tails_of_at_least(1));
    every_tail.series.is_likely = !has_bare && longest == 1;
    add(std::move(every_tail));
  }

  /// "a,b,c" is hexadecimal too, and pandas heads its columns "0,1,2".
  bool first_line_could_be_heading() const {
    const std::span first = std::span(lines_.bare).first(lines_.first_width);
    if (first.size() < 2 || lines_.bare.size() == first.size() || usual_radix_ != ReadAs::decimal) return false;
    bool counts = lines_.width > 0 && source_.text[first[0].offset + first[0].length] == ',';
    bool is_words = true;
    for (size_t i = 0; i < first.size(); ++i) {
      counts = counts && source_[first[i]] == std::to_string(i);
      is_words = is_words && std::isalpha(static_cast<unsigned char>(source_[first[i]][0])) != 0;
    }
    const auto has_letter = [&](Token token) {
      return source_[token].find_first_of("abcdfABCDF") != std::string_view::npos;
    };
    const auto is_unknown_value = [&](Token token) { return is_unknown(source_[token]); };
    const std::span rest = std::span(lines_.bare).subspan(first.size());
    return counts || (is_words && !std::all_of(first.begin(), first.end(), is_unknown_value) &&
                      std::none_of(rest.begin(), rest.end(), has_letter));
  }

  /// Absent if the lines above the values do not head their columns.
  std::optional<std::vector<Column>> headed_columns() const {
    if (lines_.headings.empty()) return std::nullopt;
    const bool has_radix_row = lines_.headings.size() == 2 && lower(lines_.headings[0]).starts_with("radix - ");
    const std::vector<std::string_view> names = heading_cells(lines_.headings[has_radix_row ? 1 : 0]);
    const std::vector<std::string_view> radices =
        has_radix_row ? heading_cells(lines_.headings[0]) : std::vector<std::string_view>{};
    const bool fits = names.size() == lines_.width && (!has_radix_row || radices.size() >= names.size());
    require(fits || !is_ila_capture(), "the rows of this ILA capture do not all have its {} columns", names.size());
    if (!fits) return std::nullopt;
    std::vector<Column> columns;
    for (size_t i = 0; i < names.size(); ++i) {
      // pandas' numbers name nothing.
      Column& column = columns.emplace_back(
          Column{{names[0].empty() && names.back() == std::to_string(names.size() - 2) ? "" : lower(names[i])}});
      if (names[0].empty() && i == 0) column.label.text = "index";
      if (is_ila_capture()) describe_probe(column, has_radix_row ? radices[i] : "");
    }
    return columns;
  }

  /// `radix` is empty if the capture does not give it.
  void describe_probe(Column& column, std::string_view radix) const {
    column.bits = width_in_label(column.label.text);
    if (column.bits != 1) column.radix = parse_ila_radix(radix);
    const bool has_other_radix = column.bits != 1 && !radix.empty() && !column.radix;
    const bool is_wanted =
        !request_.column.empty() && column.label.text.find(lower(request_.column)) != std::string::npos;
    require(!has_other_radix || !is_wanted, "the probe's radix is {}; export it as HEX, BINARY, SIGNED or UNSIGNED",
            printable(radix));
    column.is_text = has_other_radix;
  }

  bool is_all_text(size_t column) const {
    if (!lines_.has_text_cells) return false;
    // Hexadecimal words may all begin with a letter, but then none is plain text.
    bool are_values = true;
    for (size_t i = column; i < lines_.bare.size(); i += lines_.width) {
      const std::string_view cell = source_[lines_.bare[i]];
      if (is_number(cell)) return false;
      are_values = are_values && !cell.empty() && is_value(cell);
    }
    return !are_values;
  }

  void add_tables() {
    const size_t width = lines_.width;
    const std::optional<std::vector<Column>> headed = headed_columns();
    if (width == 0 || (request_.column.empty() && width == 1)) return;
    // A plain list is not worth the making of a table, unless its first column begins as a count does.
    if (!headed && request_.column.empty() && (heads_expected_values() || !first_column_may_count())) return;
    Table table{headed.value_or(std::vector<Column>(width))};
    for (size_t i = 0; i < width; ++i) {
      table.columns[i].is_text = table.columns[i].is_text || is_all_text(i);
      has_text_column_ = has_text_column_ || table.columns[i].is_text;
    }
    for (const Token& token : lines_.bare) table.cells.emplace_back(&token, 1);
    for (Selection& selection : select_columns(source_, table, request_.column)) {
      const bool is_whole_list = selection.tokens.size() == lines_.bare.size() && request_.column.empty();
      has_index_ = has_index_ || selection.is_indexed;
      has_headed_index_ = has_index_ && headed && lines_.labelled.empty();
      if (!is_whole_list) add(std::move(selection));
    }
    // Very few rows cannot show that their first column is an index or a time.
    constexpr size_t kFewRows = 4;
    if (!contents_.series.empty() || headed || !request_.column.empty() || table.rows() > kFewRows) return;
    for (Selection& selection : select_columns(source_, table, std::to_string(width))) {
      selection.series.is_likely = false;
      doubtful_column_ = std::move(selection);
    }
  }

  bool first_column_may_count() const {
    constexpr size_t kRowsLookedAt = 8;
    std::vector<Token> firsts;
    for (size_t i = 0; i < lines_.bare.size() && firsts.size() < kRowsLookedAt; i += lines_.width)
      firsts.push_back(lines_.bare[i]);
    const std::vector<int64_t> values = read_positions(source_, firsts, false);
    return !values.empty() && (values[0] <= 1 || std::is_sorted(values.begin(), values.end()));
  }

  /// Labels that differ only in digits are one kind, unless the user names one of them.
  Table& find_table(const LineForm& form, std::map<std::string, Table>& tables) {
    const auto is_wanted = [&](const Field& field) { return field.label.text == lower(request_.column); };
    const bool has_wanted = std::any_of(form.fields.begin(), form.fields.end(), is_wanted);
    const auto [entry, is_new] = tables.try_emplace((has_wanted ? "=" : "") + shape_of(form));
    if (!is_new) return entry->second;
    for (const Field& field : form.fields) entry->second.columns.push_back({field.label});
    return entry->second;
  }

  /// Each kind of labelled line is a table. The one with the most values comes first.
  void add_logs() {
    std::map<std::string, Table> tables;
    std::set<const Table*> with_tails;
    std::vector<Table*> table_of_form(lines_.forms.size());
    for (const LabelledLine& line : lines_.labelled) {
      const LineForm& form = lines_.forms[line.form];
      Table*& table = table_of_form[line.form];
      if (table == nullptr) {
        table = &find_table(form, tables);
        if (form.tail > 0) with_tails.insert(table);
      }
      for (const Field& field : form.fields) table->cells.push_back(lines_.values_of(line, field));
    }
    shapes_with_tails_ = with_tails.size();
    std::vector<Selection> selections;
    for (const auto& entry : tables) {
      for (Selection& selection : select_columns(source_, entry.second, request_.column))
        selections.push_back(std::move(selection));
    }
    std::stable_sort(selections.begin(), selections.end(),
                     [](const Selection& a, const Selection& b) { return a.tokens.size() > b.tokens.size(); });
    // A log may hold any number of one-off remarks.
    constexpr size_t kMostChoices = 64;
    selections.resize(std::min(selections.size(), kMostChoices));
    for (Selection& selection : selections) add(std::move(selection));
  }

  /// The lines that have values or words, of which `selection` takes nothing.
  std::vector<uint32_t> unused_lines(const Selection& selection) const {
    std::vector<uint32_t> unused = lines_.wordy;
    if (lines_.labelled.empty() && selection.tokens.size() == lines_.bare.size()) return unused;
    std::vector<bool> is_accounted(source_.line_starts.size() + 1);
    uint32_t line_number = 1;
    for (const Token token : selection.tokens) {
      line_number = source_.line_of(token, line_number);
      is_accounted[line_number] = true;
    }
    for (const Skipped& part : selection.series.skipped) {
      for (const uint32_t line : part.lines) is_accounted[line] = true;
    }
    for (const LabelledLine& line : lines_.labelled) {
      if (!is_accounted[line.number]) unused.push_back(line.number);
    }
    if (!lines_.bare.empty() && !is_accounted[source_.line_of(lines_.bare[0])])
      unused.push_back(source_.line_of(lines_.bare[0]));
    std::sort(unused.begin(), unused.end());
    return unused;
  }

  void add(Selection selection) {
    const std::vector<uint32_t> unused = unused_lines(selection);
    Series& series = contents_.series.emplace_back(std::move(selection.series));
    if (!unused.empty()) series.skipped.push_back({"text", unused});
    series.skipped.insert(series.skipped.end(), lines_.skipped.begin(), lines_.skipped.end());
    series.shows_words = lines_.shows_words;
    series.has_bad_number = !lines_.bare.empty() && !lines_.complaint.empty();
    if (series.has_bad_number) series.complaint = lines_.complaint;
    const Radix radix{selection.radix.value_or(usual_radix_), selection.radix || request_.format_is_stated};
    try {
      read_notations(source_, selection.tokens, radix, series);
    } catch (const InputError& error) {
      series.notations.clear();
      series.complaint = error.what();
    }
    for (Words& words : series.notations) {
      if (selection.bits == 0) break;
      words.shown_bits = selection.bits;
      words.digit_bits = 1;
    }
    series.line_of = [starts = line_starts_,
                      tokens = std::make_shared<std::vector<Token>>(std::move(selection.tokens))](size_t word) {
      return starts->line_of(tokens->at(word));
    };
  }

  Lines lines_;
  const Source& source_;
  /// Outlives the text, and so may only number its lines.
  std::shared_ptr<const Source> line_starts_ = std::make_shared<Source>(Source{{}, source_.line_starts});
  ReadAs usual_radix_;
  const ReadRequest& request_;
  size_t shapes_with_tails_ = 0;
  std::optional<Selection> doubtful_column_;
  bool has_index_ = false;
  bool has_text_column_ = false;
  bool has_headed_index_ = false;
  DumpContents contents_;
};

}  // namespace

DumpContents read_dump(std::string_view contents, ReadAs usual_radix, const ReadRequest& request) {
  return Chooser(sort_lines(contents, usual_radix), usual_radix, request).choose();
}

}  // namespace goldvec::text
