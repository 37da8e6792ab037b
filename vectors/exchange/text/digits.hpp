// From the tokens of a text to numbers.
#pragma once

#include <span>

#include "goldvec/vectors/exchange/text/literal.hpp"
#include "goldvec/vectors/exchange/words.hpp"

namespace goldvec::text {

/// A piece of the text. An empty one stands for a word that a memory file's addresses skip.
struct Token {
  uint32_t offset = 0;
  uint32_t length = 0;
};

/// A text, and where its lines begin.
struct Source {
  std::string_view text;
  std::vector<uint32_t> line_starts{};

  std::string_view operator[](Token token) const { return {text.data() + token.offset, token.length}; }
  uint32_t line_of(Token token, uint32_t near = 1) const;
};

/// A row's index or address, in the first of decimal and hexadecimal that all of `tokens` are. Empty if in neither.
std::vector<int64_t> read_positions(const Source& source, std::span<const Token> tokens, bool prefers_hex);

Words read_integers(const Source& source, std::span<const Token> tokens);
Words read_reals(const Source& source, std::span<const Token> tokens);
/// `has_literals` says that sizes and prefixes are to be read as such.
Words read_patterns(const Source& source, std::span<const Token> tokens, ReadAs radix, bool has_literals);

}  // namespace goldvec::text
