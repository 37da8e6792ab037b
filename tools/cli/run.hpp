#pragma once

namespace goldvec::cli {

/// The whole command line. Returns 0 for success, 1 for a mismatch and 2 for bad input.
int run(int argc, const char* const* argv);

}  // namespace goldvec::cli
