#pragma once

#include "goldvec/golden/check/read_part.hpp"
#include "goldvec/golden/check/report.hpp"
#include "goldvec/vectors/exchange/dump.hpp"

namespace goldvec {

Report compare(const VectorFile& vectors, const fs::path& dump, const DumpOptions& options = {});

Report compare(const VectorFile& vectors, const Dump& dump, const std::string& subject);

/// Two dumps, each in any notation. With no model there is no cause to name.
Report compare_dumps(const fs::path& golden, const fs::path& dump, const DumpOptions& options = {});

/// `golden` is a vector file, or another dump.
Report compare_paths(const fs::path& golden, const fs::path& dump, const DumpOptions& options = {});

}  // namespace goldvec
