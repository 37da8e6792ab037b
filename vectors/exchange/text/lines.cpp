#include "goldvec/vectors/exchange/text/lines.hpp"

#include <map>

#include "goldvec/sim/support/table_file.hpp"
#include "goldvec/vectors/exchange/text/labels.hpp"
#include "goldvec/vectors/exchange/text/tokens.hpp"

namespace goldvec::text {
namespace {

constexpr size_t npos = std::string_view::npos;

enum class Plain : uint8_t { other, decimal_digit, hex_letter, minus, separator };

constexpr auto kPlainLetters = [] {
  std::array<Plain, 256> letters{};
  for (const char c : std::string_view("0123456789")) letters[c] = Plain::decimal_digit;
  for (const char c : std::string_view("abcdefABCDEF")) letters[c] = Plain::hex_letter;
  for (const char c : std::string_view(" \t,")) letters[c] = Plain::separator;
  letters['-'] = Plain::minus;
  return letters;
}();

/// Reads the lines of one text in turn.
class LineSorter {
 public:
  LineSorter(std::string_view text, ReadAs usual_radix, bool is_transcript)
      : lines_{{text}}, usual_radix_(usual_radix), is_transcript_(is_transcript) {}

  Lines sort() {
    const std::string_view text = lines_.source.text;
    const bool has_comments = text.find('#') != npos || text.find('/') != npos;
    lines_.source.line_starts.reserve(std::count(text.begin(), text.end(), '\n') + 1);
    // Memory that is reserved costs nothing until it is used, and growing would copy it.
    lines_.bare.reserve(std::min(text.size() / 2 + 1, kMaxDumpValues));
    for (size_t start = 0; start < text.size();) {
      size_t end = start;
      while (end < text.size() && text[end] != '\n' && text[end] != '\r') ++end;
      lines_.source.line_starts.push_back(static_cast<uint32_t>(start));
      const std::string_view line = text.substr(start, end - start);
      try {
        if (!read_plain_line(line)) has_comments ? read_with_comments(line) : read_line(line);
      } catch (const InputError& error) {
        reject("line {}: {}", line_number(), error.what());
      }
      start = end + (text.substr(end).starts_with("\r\n") ? 2 : 1);
    }
    for (auto& [what, numbers] : skipped_) lines_.skipped.push_back({std::string(what), std::move(numbers)});
    return std::move(lines_);
  }

  size_t hashed_lines() const { return hashed_lines_; }

 private:
  uint32_t line_number() const { return static_cast<uint32_t>(lines_.source.line_starts.size()); }
  Token token_of(std::string_view piece) const {
    return {static_cast<uint32_t>(piece.data() - lines_.source.text.data()), static_cast<uint32_t>(piece.size())};
  }

  void skip(std::string_view what) {
    std::vector<uint32_t>& numbers = skipped_[what];
    if (numbers.empty() || numbers.back() != line_number()) numbers.push_back(line_number());
  }

  /// The quick way for nearly all lines: whole decimal or hexadecimal numbers, once the data have begun.
  bool read_plain_line(std::string_view line) {
    std::vector<Token>& bare = lines_.bare;
    const size_t before = bare.size();
    if (before == 0 || in_block_comment_ || ila_columns_ > 0) return false;
    const auto letter_at = [&](size_t i) {
      return i < line.size() ? kPlainLetters[static_cast<uint8_t>(line[i])] : Plain::separator;
    };
    for (size_t i = 0; i < line.size(); ++i) {
      if (letter_at(i) == Plain::separator) continue;
      const size_t start = i;
      const bool is_negative = letter_at(i) == Plain::minus && letter_at(i + 1) == Plain::decimal_digit;
      i += is_negative ? 1 : 0;
      while (letter_at(i) == Plain::decimal_digit || (letter_at(i) == Plain::hex_letter && !is_negative)) ++i;
      if (letter_at(i) != Plain::separator) {
        bare.resize(before);
        return false;
      }
      bare.push_back(token_of(line.substr(start, i - start)));
    }
    if (bare.size() > before) count_bare_line(bare.size() - before);
    return true;
  }

  void read_with_comments(std::string_view line) {
    if (line.starts_with('#') && !in_block_comment_) {
      ++hashed_lines_;
      if (is_transcript_) line.remove_prefix(1);
    }
    while (!line.empty()) {
      if (in_block_comment_) {
        skip("comments");
        const size_t close = line.find("*/");
        in_block_comment_ = close == npos;
        line.remove_prefix(in_block_comment_ ? line.size() : close + 2);
        continue;
      }
      const size_t block = line.find("/*");
      const size_t mark = std::min({block, line.find("//"), find_hash_comment(line)});
      read_line(line.substr(0, mark));
      if (mark == npos) return;
      skip("comments");
      in_block_comment_ = mark == block;
      line.remove_prefix(in_block_comment_ ? mark + 2 : line.size());
    }
  }

  /// The mark in "sample #3: 12" begins none.
  static size_t find_hash_comment(std::string_view line) {
    const size_t hash = line.find('#');
    const size_t end = hash == npos ? npos : line.find_first_not_of("0123456789", hash + 1);
    const bool numbers_a_row =
        end != npos && end > hash + 1 && line.find_first_of(":=", end) != npos && !trim(line.substr(0, hash)).empty();
    return numbers_a_row ? npos : hash;
  }

  /// Some of a capture's cells hold text, such as "Stream Beat", and a row may have more of those than there are names.
  bool read_ila_row(std::string_view line) {
    if (lines_.bare.empty() && is_ila_heading(line) && line.find(',') != npos) {
      std::vector<std::string_view> names = cells_of(line, ',');
      std::erase(names, "");
      ila_columns_ = names.size();
    }
    if (ila_columns_ == 0 || line.empty() || !is_digit(line[0])) return false;
    const std::vector<std::string_view> cells = cells_of(line, ',');
    require(cells.size() >= ila_columns_, "this row of the ILA capture lacks some of its {} columns", ila_columns_);
    add_cells(std::span(cells).first(ila_columns_));
    return true;
  }

  /// A row of a CSV file, under its headings, that has text in some cells, such as a status.
  bool read_row_with_text(std::string_view line) {
    if (lines_.headings.empty() || line.find(',') == npos || line.find_first_of("=[(") != npos) return false;
    const std::vector<std::string_view> cells = cells_of(line, ',');
    const std::vector<std::string_view> names = cells_of(lines_.headings[0], ',');
    const bool is_row =
        cells.size() > 1 && cells.size() == names.size() && (lines_.bare.empty() || lines_.has_text_cells) &&
        std::any_of(cells.begin(), cells.end(), is_number) && std::none_of(names.begin(), names.end(), is_number);
    if (is_row) add_cells(cells);
    return is_row;
  }

  void add_cells(std::span<const std::string_view> cells) {
    for (const std::string_view cell : cells) lines_.bare.push_back(token_of(cell));
    count_bare_line(cells.size());
    lines_.has_text_cells = true;
  }

  void read_line(std::string_view line) {
    if (read_ila_row(line)) return;
    pieces_.clear();
    bool is_bare = true;
    for (std::string_view rest = line;;) {
      const std::string_view piece = take_token(rest);
      if (piece.empty()) break;
      pieces_.push_back(piece);
      const bool names_an_array = !rest.empty() && (rest[0] == '[' || rest[0] == '(') && !is_digit(piece[0]);
      is_bare = is_bare && !names_an_array && (is_value(piece) || piece[0] == '@');
    }
    if (pieces_.empty()) return;
    // In a decimal log, "@120 5" is a time and a value.
    const bool has_time = pieces_[0][0] == '@' && pieces_.size() > 1 && usual_radix_ == ReadAs::decimal;
    if (is_bare && !has_time && !(lines_.bare.empty() && is_numeric_title(line))) return add_bare_line(line);
    if (read_plio_command() || (!is_bare && read_row_with_text(line))) return;
    if (lines_.bare.empty() && starts_simulation(line)) {
      lines_.headings.clear();
    } else if (lines_.bare.empty()) {
      lines_.headings.insert(lines_.headings.begin(), line);
      lines_.headings.resize(std::min<size_t>(lines_.headings.size(), 2));
    }
    if (is_bare && !has_time) return lines_.wordy.push_back(line_number());
    add_labelled_line(line);
  }

  /// pandas numbers its columns after an empty cell, and ModelSim prints its version after reading its preferences.
  bool is_numeric_title(std::string_view line) const {
    if (is_transcript_ && !lines_.headings.empty() && lines_.headings[0].find("pref.tcl") != npos) return true;
    for (size_t i = 0; i < pieces_.size(); ++i) {
      if (pieces_[i] != std::to_string(i)) return false;
    }
    return line.starts_with(',');
  }

  void add_bare_line(std::string_view line) {
    // Spreadsheets in many countries write 12,0 for 12.
    if (const size_t semicolon = pieces_.size() > 2 ? line.find(';') : npos; semicolon != npos)
      require(line.find(',') == npos || line.data() + semicolon > pieces_.back().data(),
              "both ';' and ',' appear, so a comma may be a decimal point");
    size_t count = 0;
    for (const std::string_view piece : pieces_) {
      if (piece[0] == '@') {
        move_to_address(piece);
        continue;
      }
      lines_.bare.push_back(token_of(piece));
      ++count;
    }
    if (count > 0) count_bare_line(count);
  }

  void count_bare_line(size_t count) {
    require_dump_size(lines_.bare.size());
    ++bare_lines_;
    if (bare_lines_ == 1) lines_.first_width = count;
    lines_.width = bare_lines_ == 1 || lines_.width == count ? count : 0;
    lines_.later_width = bare_lines_ == 2 || lines_.later_width == count ? count : 0;
  }

  /// The first address is the base. Words that a later one skips are unknown.
  void move_to_address(std::string_view piece) {
    // An address takes memory for all that it skips.
    constexpr uint64_t kMostSkipped = 1 << 24;
    const std::string_view digits = piece.substr(lower(piece).starts_with("@0x") ? 3 : 1);
    uint64_t address = 0;
    const auto [end, error] = std::from_chars(digits.begin(), digits.end(), address, 16);
    require(error == std::errc{} && end == digits.end(), "the address '{}' is unreadable", printable(piece));
    skip("addresses");
    std::vector<Token>& bare = lines_.bare;
    if (bare.empty() && !base_address_) base_address_ = address;
    const uint64_t offset = address - base_address_.value_or(0);
    // objcopy's addresses count bytes, however wide its words are.
    const uint64_t word_bytes = bare.empty() ? 1 : bare.back().length / 2;
    if (!bare.empty() && !address_unit_)
      address_unit_ = word_bytes > 1 && offset == bare.size() * word_bytes ? word_bytes : 1;
    const uint64_t word = offset / address_unit_.value_or(1);
    require(
        address >= base_address_.value_or(0) && word >= bare.size() && word < kMostSkipped + lines_.source.text.size(),
        "the address '{}' is too large or goes backwards", printable(piece));
    bare.resize(word, {token_of(piece).offset, 0});
  }

  /// The lines of the AI Engine simulators' files, other than plain words.
  bool read_plio_command() {
    if (plio_columns_ == 0 && std::string_view("tTcC").find(pieces_[0][0]) == npos) return false;
    const std::string command = lower(pieces_[0]);
    const bool is_time = command == "t" && pieces_.size() == 3 && is_time_unit(lower(pieces_[2]));
    if (command == "cmd")
      plio_columns_ =
          std::count_if(pieces_.begin(), pieces_.end(), [](std::string_view piece) { return lower(piece) == "d"; });
    const bool is_csv =
        plio_columns_ > 0 && (command == "cmd" || command == "data" || command == "stall" || command == "comment");
    if (!is_time && !is_csv && !(command == "tlast" && pieces_.size() == 1)) return false;
    lines_.shows_words = true;
    skip("times and commands");
    if (command != "data") return true;
    const bool is_repeated = pieces_.size() > 2 && pieces_[1] == ":";
    const size_t first = is_repeated ? 3 : 1;
    require(pieces_.size() >= first + plio_columns_, "the header promises {} values", plio_columns_);
    for (size_t repeats = is_repeated ? parse_number<uint16_t>(pieces_[2]) : 1; repeats > 0; --repeats) {
      for (const std::string_view piece : std::span(pieces_).subspan(first, plio_columns_)) {
        require(is_value(piece), "'{}' is not a number", printable(piece));
        lines_.bare.push_back(token_of(piece));
      }
      count_bare_line(plio_columns_);
    }
    return true;
  }

  void add_labelled_line(std::string_view line) {
    note_bad_number();
    if (ends_simulation(line)) return lines_.wordy.push_back(line_number());
    const uint32_t number = lines_.forms.read(line, pieces_, values_);
    if (values_.empty()) return lines_.wordy.push_back(line_number());
    const std::span<const std::string_view> listed = part_of_list(line, lines_.forms[number]);
    if (!listed.empty()) {
      skip("labels");
      for (const std::string_view value : listed) lines_.bare.push_back(token_of(value));
      return count_bare_line(listed.size());
    }
    std::vector<Token>& all = lines_.labelled_values;
    lines_.labelled.push_back(
        {line_number(), static_cast<uint32_t>(lines_.bare.size()), number, static_cast<uint32_t>(all.size())});
    for (const std::string_view value : values_) all.push_back(token_of(value));
  }

  /// "y = [1, 2," goes on in the lines below, and "3, 4], dtype=int8)" ends such a list. So does "5 last".
  std::span<const std::string_view> part_of_list(std::string_view line, const LineForm& form) const {
    int depth = 0;
    for (const char c : line) depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    if (depth > 0) return std::span(values_).last(form.tail);
    const Label& label = form.fields[0].label;
    const bool has_remark =
        form.fields.size() == 1 && label.text.empty() && label.form == Label::Form::plain && !is_time_unit(label.unit);
    if (has_remark && !label.unit.empty() && (values_.size() > 2 || is_end_mark(label.unit))) return values_;
    return std::span(values_).first(depth < 0 && form.fields[0].label.text.empty() ? form.fields[0].count : 0);
  }

  void note_bad_number() {
    const auto begins_as_number = [](std::string_view piece) {
      const bool is_typeset = piece.starts_with("\u2212") || (piece >= "\uFF10" && piece < "\uFF1A");
      return is_value(piece) || is_typeset || is_digit(piece[piece.size() > 1 && piece[0] == '-' ? 1 : 0]);
    };
    if (!lines_.complaint.empty() || !std::all_of(pieces_.begin(), pieces_.end(), begins_as_number)) return;
    const auto bad = std::find_if_not(pieces_.begin(), pieces_.end(), is_value);
    if (bad == pieces_.end()) return;
    const std::string_view radix = usual_radix_ == ReadAs::hex ? "hexadecimal" : name_of(usual_radix_);
    lines_.complaint = fmt::format("line {}: '{}' is not a {} number", line_number(), printable(*bad), radix);
  }

  Lines lines_;
  ReadAs usual_radix_;
  bool is_transcript_;
  std::vector<std::string_view> pieces_;
  std::vector<std::string_view> values_;
  std::map<std::string_view, std::vector<uint32_t>> skipped_;
  bool in_block_comment_ = false;
  size_t hashed_lines_ = 0;
  size_t bare_lines_ = 0;
  size_t plio_columns_ = 0;
  size_t ila_columns_ = 0;
  std::optional<uint64_t> base_address_;
  std::optional<uint64_t> address_unit_;
};

}  // namespace

Lines sort_lines(std::string_view text, ReadAs usual_radix) {
  text = without_byte_order_mark(text);
  LineSorter sorter(text, usual_radix, false);
  Lines lines = sorter.sort();
  // ModelSim puts "# " before all that a bench prints, and leaves only the user's commands without it.
  const bool is_transcript = lines.bare.empty() && sorter.hashed_lines() > lines.labelled.size();
  return is_transcript ? LineSorter(text, usual_radix, true).sort() : std::move(lines);
}

}  // namespace goldvec::text
