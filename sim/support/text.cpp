#include "goldvec/sim/support/text.hpp"

#include <algorithm>

namespace goldvec {

std::string lower(std::string_view text) {
  std::string result(text);
  for (char& letter : result) {
    if (letter >= 'A' && letter <= 'Z') letter = static_cast<char>(letter - 'A' + 'a');
  }
  return result;
}

std::string_view trim(std::string_view text) {
  constexpr std::string_view kBlanks = " \t\r\n";
  text.remove_prefix(std::min(text.find_first_not_of(kBlanks), text.size()));
  return text.substr(0, text.find_last_not_of(kBlanks) + 1);
}

std::vector<std::string_view> split(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> pieces;
  for (size_t start = text.find_first_not_of(separators); start < text.size();) {
    const size_t end = text.find_first_of(separators, start);
    pieces.push_back(text.substr(start, end - start));
    start = text.find_first_not_of(separators, end);
  }
  return pieces;
}

std::string_view without_byte_order_mark(std::string_view text) {
  require(!text.starts_with("\xFF\xFE") && !text.starts_with("\xFE\xFF"), "the file is UTF-16; save it as UTF-8");
  return text.substr(text.starts_with("\xEF\xBB\xBF") ? 3 : 0);
}

std::vector<std::string_view> lines_of(std::string_view text) {
  text = without_byte_order_mark(text);
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    const size_t end =
        std::find_if(text.begin(), text.end(), [](char c) { return c == '\n' || c == '\r'; }) - text.begin();
    lines.push_back(trim(text.substr(0, end)));
    text.remove_prefix(std::min(text.size(), end + (text.substr(end).starts_with("\r\n") ? 2 : 1)));
  }
  return lines;
}

std::string printable(std::string_view text) {
  constexpr size_t kLongest = 60;
  // A cut inside a letter would leave text that is not UTF-8.
  size_t end = kLongest;
  while (end > 0 && end < text.size() && (text[end] & 0xC0) == 0x80) --end;
  std::string result(text.substr(0, end));
  std::replace_if(
      result.begin(), result.end(), [](unsigned char c) { return c < ' ' || c == 127; }, '?');
  return text.size() > kLongest ? result + "..." : result;
}

std::string some_of(std::span<const std::string> items) {
  constexpr size_t kMostShown = 6;
  const std::span shown = items.first(std::min(items.size(), kMostShown));
  const std::string rest = items.size() > shown.size() ? fmt::format(" and {} more", items.size() - shown.size()) : "";
  return fmt::format("{}{}", fmt::join(shown, ", "), rest);
}

}  // namespace goldvec
