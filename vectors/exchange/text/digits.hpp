// From the tokens of a text to numbers.
#pragma once

#include <span>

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

/// Whether it is a number in some notation: decimal, real, hexadecimal or binary digits, or a C, Verilog or VHDL
/// literal.
bool is_value(std::string_view token);
/// A value that is no word too, as "bad" is.
bool is_number(std::string_view token);

/// Whether it could be unknown bits alone, as a simulator prints them.
bool is_unknown(std::string_view token);

/// A row's index or address, in the first of decimal and hexadecimal that all of `tokens` are. Empty if in neither.
std::vector<int64_t> read_positions(const Source& source, std::span<const Token> tokens, bool prefers_hex);

struct Radix {
  ReadAs usual;
  bool is_stated;
};

/// Fills in every notation that the tokens could be in. If none is the usual one, the series gets a complaint.
void read_notations(const Source& source, std::span<const Token> tokens, Radix radix, Series& series);

}  // namespace goldvec::text
