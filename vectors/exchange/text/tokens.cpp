#include "goldvec/vectors/exchange/text/tokens.hpp"

namespace goldvec::text {
namespace {

enum class Letter : uint8_t { word, separator, binder };

constexpr auto kLetters = [] {
  std::array<Letter, 256> letters{};
  for (size_t c = 0; c <= ' '; ++c) letters[c] = Letter::separator;
  for (const char c : std::string_view(",;\"|()[]{}")) letters[c] = Letter::separator;
  letters['='] = letters[':'] = Letter::binder;
  return letters;
}();

Letter letter_of(char c) { return kLetters[static_cast<uint8_t>(c)]; }

}  // namespace

std::string_view take_token(std::string_view& rest) {
  size_t start = 0;
  while (start < rest.size() && letter_of(rest[start]) == Letter::separator) ++start;
  size_t end = start;
  while (end < rest.size() && letter_of(rest[end]) == Letter::word) ++end;
  if (end == start && end < rest.size()) ++end;
  // VHDL's x"FF" is one token.
  if (end == start + 1 && end < rest.size() && rest[end] == '"' && (start == 0 || rest[start - 1] != '"')) {
    const size_t close = rest.find('"', end + 1);
    if (close != std::string_view::npos && is_value(rest.substr(start, close + 1 - start))) end = close + 1;
  }
  std::string_view token = rest.substr(start, end - start);
  rest.remove_prefix(end);
  // Python prints strings in apostrophes.
  if (token.size() > 2 && token.front() == '\'' && token.back() == '\'') token = token.substr(1, token.size() - 2);
  return token;
}

}  // namespace goldvec::text
