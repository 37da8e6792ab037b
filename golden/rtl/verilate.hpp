#pragma once

#include <map>

#include "goldvec/sim/support/files.hpp"

namespace goldvec::rtl {

struct Sources {
  fs::path folder;  ///< empty for the core of hw/rtl, at the sizes that goldvec plans for
  std::string top;
  /// Relative to the folder, in order. If there are none, its .v and .sv files, packages first.
  std::vector<std::string> files{};
  std::map<std::string, int64_t> parameters{};  ///< of the top module
};

/// The library that simulates a design. Verilator builds it, unless the cache holds one from the same text.
fs::path verilate(const Sources& sources, bool with_waveform);

/// Whether a name can stand in Verilog and on a command line as it is.
bool is_identifier(std::string_view name);

}  // namespace goldvec::rtl
