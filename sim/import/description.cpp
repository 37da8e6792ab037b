#include "goldvec/sim/import/description.hpp"

#include <nlohmann/json.hpp>

namespace goldvec::importing {
namespace {

/// Rewrites the list or dictionary at the start of `text` as JSON: Python has other quotes, and numbers as keys.
std::string as_json(std::string_view text) {
  std::string json;
  char quote = 0;
  for (size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (quote != 0 && c == '\\' && i + 1 < text.size()) {
      json += text[++i] == '\'' ? "'" : text.substr(i - 1, 2);
    } else if (quote != 0 && c != quote) {
      json += c == '"' ? "\\\"" : text.substr(i, 1);
    } else if (c == '\'' || c == '"') {
      quote = quote == 0 ? c : '\0';
      json += '"';
    } else {
      const size_t key = json.find_last_not_of("0123456789") + 1;
      if (c == ':' && key < json.size()) json.insert(key, "\"").append("\"");
      json += c;
      if (c == ']' || c == '}') break;
    }
  }
  return json;
}

nlohmann::ordered_json value_under(std::string_view description, std::string_view key) {
  for (const char quote : {'\'', '"'}) {
    const std::string quoted = quote + std::string(key) + quote + ':';
    const size_t place = description.find(quoted);
    if (place != std::string_view::npos)
      return nlohmann::ordered_json::parse(as_json(description.substr(place + quoted.size())), nullptr, false);
  }
  return {};
}

}  // namespace

std::vector<std::string> class_names_in(std::string_view description) {
  const nlohmann::ordered_json listed = value_under(description, "names");
  std::vector<std::string> names;
  for (size_t i = 0; listed.is_structured() && i < listed.size(); ++i) {
    const nlohmann::ordered_json entry =
        listed.is_array() ? listed[i] : listed.value(std::to_string(i), nlohmann::ordered_json());
    if (!entry.is_string() || entry.get<std::string>().empty()) return {};
    std::string& name = names.emplace_back(entry.get<std::string>());
    // Files keep a name a line.
    std::ranges::replace_if(
        name, [](unsigned char c) { return c < ' '; }, ' ');
  }
  return names;
}

std::optional<std::pair<int, int>> picture_size_in(std::string_view description) {
  const nlohmann::ordered_json sides = value_under(description, "imgsz");
  if (!sides.is_array() || sides.size() != 2 || !sides[0].is_number_unsigned() || !sides[1].is_number_unsigned())
    return std::nullopt;
  return std::pair{sides[0].get<int>(), sides[1].get<int>()};
}

}  // namespace goldvec::importing
