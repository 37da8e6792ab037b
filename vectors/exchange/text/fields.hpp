// Finds which label each value of a line stands under.
#pragma once

#include <unordered_map>

#include "goldvec/vectors/exchange/text/digits.hpp"

namespace goldvec::text {

/// What stands before a value.
struct Label {
  enum class Form {
    plain,
    bracketed,     ///< the value is an index, as in out[3]
    before_colon,  ///< ':' or '=' follows the value, as it does an address or a time
  };

  std::string text;  ///< in lower case; empty if nothing does
  Form form = Form::plain;
  std::string unit{};  ///< the words after the line's last value
};

/// Values in a row under one label.
struct Field {
  Label label;
  size_t first = 0;  ///< among the line's values
  size_t count = 1;
};

/// All that lines have in common which differ only in their values.
struct LineForm {
  std::vector<Field> fields{};
  size_t tail = 0;  ///< how many values of data end the line
  size_t size() const { return fields.empty() ? 0 : fields.back().first + fields.back().count; }
};

/// A log has millions of lines but few forms, so each form is worked out once.
class LineForms {
 public:
  /// `pieces` are the line's tokens. Sets `values`, and returns the number of its form.
  uint32_t read(std::string_view line, std::span<const std::string_view> pieces, std::vector<std::string_view>& values);

  const LineForm& operator[](uint32_t number) const { return forms_[number]; }
  size_t size() const { return forms_.size(); }

 private:
  struct Known {
    uint32_t form;
    std::vector<size_t> value_pieces;
  };

  std::vector<LineForm> forms_;
  std::unordered_map<std::string, Known> by_outline_;
  std::string outline_;
};

}  // namespace goldvec::text
