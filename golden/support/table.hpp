#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace goldvec {

using Json = nlohmann::ordered_json;

/// A result in both its forms: for people, and for `--json`.
struct Rendering {
  std::string text;
  Json json;
};

/// Indented, and valid even where a file name was not UTF-8.
std::string to_string(const Json& json);

/// Columns of text. A heading that starts with '>' aligns its column to the right.
class Table {
 public:
  explicit Table(std::vector<std::string> headings) : rows_{std::move(headings)} {}
  void add(std::vector<std::string> row) { rows_.push_back(std::move(row)); }
  std::string text() const;

 private:
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace goldvec
