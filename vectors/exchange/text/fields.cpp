#include "goldvec/vectors/exchange/text/fields.hpp"

#include "goldvec/vectors/exchange/text/labels.hpp"
#include "goldvec/vectors/exchange/text/tokens.hpp"

namespace goldvec::text {
namespace {

/// The length of the indices, such as "[3][1]" or "(3, 1)", with which `rest` begins. They are values if nothing
/// follows.
size_t length_of_indices(std::string_view rest) {
  size_t end = 0;
  while (end < rest.size() && (rest[end] == '[' || rest[end] == '(')) {
    const size_t close = rest.find_first_not_of("0123456789, :", end + 1);
    if (close == std::string_view::npos || (rest[close] != ']' && rest[close] != ')')) break;
    end = close + 1;
  }
  std::string_view after = rest.substr(end);
  return take_token(after).empty() ? 0 : end;
}

bool starts_with_value(std::string_view rest) {
  const std::string_view next = take_token(rest);
  return !next.empty() && is_value(next);
}

class FieldReader {
 public:
  FieldReader(std::string_view line, std::vector<std::string_view>& values)
      : line_(line), rest_(line), values_(values) {}

  LineForm read() {
    for (std::string_view piece = take_token(rest_); !piece.empty(); piece = take_token(rest_)) read_piece(piece);
    if (fields_.empty()) return {};
    Field& last = fields_.back();
    if (!label_.empty()) last.label.unit = label_;
    const Role role = role_of(last.label.text);
    const bool ends_in_data = last.label.form == Label::Form::plain && last.label.unit.empty() && role != Role::aside &&
                              role != Role::reference;
    return {fields_, ends_in_data ? last.count : 0};
  }

 private:
  void read_piece(std::string_view piece) {
    if (piece == ":" || piece == "=") {
      if (is_open_) split_before_colon();
      is_open_ = false;
      return;
    }
    const size_t indices = is_digit(piece[0]) ? 0 : length_of_indices(rest_);
    const bool is_named = !is_digit(piece[0]) && (indices > 0 || trim(rest_).starts_with('='));
    if (!is_named && is_value(piece)) return add_value(piece);
    if (is_open_ && is_time_unit(lower(piece))) fields_.back().label.unit = lower(piece);
    label_ += (label_.empty() ? "" : " ") + lower(piece);
    add_indices(rest_.substr(0, indices));
    rest_.remove_prefix(indices);
    is_open_ = false;
  }

  void add_value(std::string_view piece) {
    const std::string_view before = line_.substr(0, piece.data() - line_.data());
    // "12 (0x0c)" shows one value twice.
    const bool is_echo = is_open_ && fields_.back().count == 1 && before.ends_with('(') && rest_.starts_with(')');
    if (is_echo) label_ = "bracketed " + fields_.back().label.text;
    if (!is_open_ || is_echo) fields_.push_back({{std::exchange(label_, "")}, values_.size(), 0});
    Field& field = fields_.back();
    ++field.count;
    values_.push_back(piece);
    // In "i=3 12" and "row 3 1 2", the index is one value and the data follow it.
    const Role role = role_of(field.label.text);
    const bool begins_a_list = before.ends_with(' ') && trim(before).ends_with(':');
    is_open_ =
        role == Role::data || role == Role::reference || begins_a_list || field.count > 1 || !starts_with_value(rest_);
  }

  /// Each value before a colon, as in "(0, 3): 12", is a field of its own.
  void split_before_colon() {
    const Field whole = std::move(fields_.back());
    fields_.pop_back();
    for (size_t i = 0; i < whole.count; ++i)
      fields_.push_back({{whole.label.text, Label::Form::before_colon}, whole.first + i});
  }

  /// A bit range, as in data[7:0], is no index.
  void add_indices(std::string_view brackets) {
    if (brackets.find(':') != std::string_view::npos) return;
    for (const std::string_view index : split(brackets, "[](), ")) {
      fields_.push_back({{label_, Label::Form::bracketed}, values_.size()});
      values_.push_back(index);
    }
  }

  std::string_view line_;
  std::string_view rest_;
  std::vector<std::string_view>& values_;
  std::vector<Field> fields_;
  std::string label_;
  bool is_open_ = false;  ///< the next value joins the last field
};

/// The line with a mark for each value, and one space for each run of them.
void write_outline(std::string_view line, std::span<const std::string_view> pieces, std::string& outline) {
  outline.clear();
  const char* next = line.begin();
  const auto copy_until = [&](const char* end) {
    for (; next < end; ++next) {
      if (*next != ' ' || !outline.ends_with(' ')) outline.push_back(*next);
    }
  };
  for (const std::string_view piece : pieces) {
    const std::string_view rest(piece.end(), line.end());
    const bool may_be_name =
        !is_digit(piece[0]) && (rest.starts_with('[') || rest.starts_with('(') || trim(rest).starts_with('='));
    if (may_be_name || !is_value(piece)) continue;
    copy_until(piece.begin());
    outline.push_back('\n');
    next = piece.end();
  }
  copy_until(line.end());
}

}  // namespace

uint32_t LineForms::read(std::string_view line, std::span<const std::string_view> pieces,
                         std::vector<std::string_view>& values) {
  values.clear();
  write_outline(line, pieces, outline_);
  if (const auto known = by_outline_.find(outline_); known != by_outline_.end()) {
    for (const size_t piece : known->second.value_pieces) values.push_back(pieces[piece]);
    return known->second.form;
  }
  constexpr size_t kMostForms = 1 << 20;
  require(forms_.size() < kMostForms, "it has over {} kinds of line; print each index apart from its label",
          kMostForms);
  Known known{static_cast<uint32_t>(forms_.size()), {}};
  forms_.push_back(FieldReader(line, values).read());
  for (size_t piece = 0; piece < pieces.size() && known.value_pieces.size() < values.size(); ++piece) {
    if (pieces[piece].data() == values[known.value_pieces.size()].data()) known.value_pieces.push_back(piece);
  }
  if (known.value_pieces.size() == values.size()) by_outline_.emplace(outline_, known);
  return known.form;
}

}  // namespace goldvec::text
