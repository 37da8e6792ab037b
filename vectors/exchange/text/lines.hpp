// Sorts the lines of a text: values alone, values with labels, or no values.
#pragma once

#include "goldvec/vectors/exchange/text/digits.hpp"

namespace goldvec::text {

/// What stands before a value.
struct Label {
  enum class Form {
    plain,
    bracketed,     ///< the value is an index, as in out[3]
    before_colon,  ///< the value ends in ':', as an address or a time does
  };

  std::string text;  ///< in lower case; empty if nothing does
  Form form = Form::plain;
  std::string unit{};  ///< the words after the line's last value
};

/// Values in a row under one label.
struct Field {
  Label label;
  std::vector<Token> values;
};

struct LabelledLine {
  uint32_t number;
  size_t bare_before;  ///< how many bare values come before it
  std::vector<Field> fields;

  /// The values that end the line, if any do.
  std::span<const Token> tail() const;
};

struct Lines {
  Source source;
  std::vector<Token> bare{};  ///< the values of the lines that hold nothing else
  size_t first_width = 0;     ///< how many the first such line has
  size_t width = 0;           ///< how many each has; 0 if they differ
  size_t later_width = 0;     ///< the same, for all but the first
  std::vector<LabelledLine> labelled{};
  /// The lines before the first bare value that are neither blank nor comments, from the nearest back. At most two.
  std::vector<std::string_view> headings{};
  std::vector<uint32_t> wordy{};   ///< lines with no value
  std::vector<Skipped> skipped{};  ///< comments, addresses and the like
  bool shows_words = false;        ///< as in Series
  std::string complaint{};         ///< about the first token that begins as a number does and is none
  bool has_text_cells = false;     ///< `bare` holds whole rows of a table, of which some cells may be no values
};

Lines sort_lines(std::string_view text, ReadAs usual_radix);

}  // namespace goldvec::text
