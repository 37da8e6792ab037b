// Sorts the lines of a text: values alone, values with labels, or no values.
#pragma once

#include "goldvec/vectors/exchange/text/fields.hpp"

namespace goldvec::text {

struct LabelledLine {
  uint32_t number;
  uint32_t bare_before;  ///< how many bare values come before it
  uint32_t form;
  uint32_t first_value;  ///< among those of all labelled lines
};

struct Lines {
  Source source;
  std::vector<Token> bare{};  ///< the values of the lines that hold nothing else
  size_t first_width = 0;     ///< how many the first such line has
  size_t width = 0;           ///< how many each has; 0 if they differ
  size_t later_width = 0;     ///< the same, for all but the first
  std::vector<LabelledLine> labelled{};
  std::vector<Token> labelled_values{};
  LineForms forms{};
  /// The lines before the first bare value that are neither blank nor comments, from the nearest back. At most two.
  std::vector<std::string_view> headings{};
  std::vector<uint32_t> wordy{};   ///< lines with no value
  std::vector<Skipped> skipped{};  ///< comments, addresses and the like
  bool shows_words = false;        ///< as in Series
  std::string complaint{};         ///< about the first token that begins as a number does and is none
  bool has_text_cells = false;     ///< `bare` holds whole rows of a table, of which some cells may be no values

  std::span<const Token> values_of(const LabelledLine& line, const Field& field) const {
    return std::span(labelled_values).subspan(line.first_value + field.first, field.count);
  }
  /// The values of data that end the line, if any do.
  std::span<const Token> tail_of(const LabelledLine& line) const {
    return std::span(labelled_values).subspan(line.first_value, forms[line.form].size()).last(forms[line.form].tail);
  }
};

Lines sort_lines(std::string_view text, ReadAs usual_radix);

}  // namespace goldvec::text
