// Which notations a series of tokens could be in.
#pragma once

#include "goldvec/vectors/exchange/text/digits.hpp"

namespace goldvec::text {

struct Radix {
  ReadAs usual;
  bool is_stated;
};

/// Fills in every notation that the tokens could be in. If none is the usual one, the series gets a complaint.
void read_notations(const Source& source, std::span<const Token> tokens, Radix radix, Series& series);

}  // namespace goldvec::text
