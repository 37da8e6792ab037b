#pragma once

#include "goldvec/vectors/exchange/format.hpp"

namespace goldvec::text {

/// Reads a list, table, memory file, C array or simulator's log. `usual_radix` is the one that its format suggests.
DumpContents read_dump(std::string_view contents, ReadAs usual_radix, const ReadRequest& request);

}  // namespace goldvec::text
