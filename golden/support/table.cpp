#include "goldvec/golden/support/table.hpp"

#include <fmt/format.h>

namespace goldvec {

std::string to_string(const Json& json) { return json.dump(2, ' ', false, Json::error_handler_t::replace) + "\n"; }

std::string Table::text() const {
  const std::vector<std::string>& headings = rows_[0];
  std::vector<size_t> widths(headings.size());
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], row[i].size());
  }
  std::string text;
  for (const auto& row : rows_) {
    for (size_t i = 0; i < row.size(); ++i) {
      if (widths[i] == 0) continue;
      const bool right = headings[i].starts_with('>');
      const std::string cell = row[i].substr(right && &row == &headings ? 1 : 0);
      text += right ? fmt::format("{:>{}}  ", cell, widths[i]) : fmt::format("{:<{}}  ", cell, widths[i]);
    }
    text.erase(text.find_last_not_of(' ') + 1).push_back('\n');
  }
  return text;
}

}  // namespace goldvec
