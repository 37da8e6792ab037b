// Cuts a line into words.
#pragma once

#include "goldvec/vectors/exchange/text/digits.hpp"

namespace goldvec::text {

inline bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// Takes the next token off the front of `rest`: a word, '=' or ':'. Empty at the end.
std::string_view take_token(std::string_view& rest);

}  // namespace goldvec::text
