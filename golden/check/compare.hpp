#pragma once

#include "goldvec/golden/check/judge.hpp"
#include "goldvec/vectors/exchange/dump.hpp"

namespace goldvec {

struct CompareOptions : DumpOptions {
  bool partial = false;  ///< layers and cases missing from a folder do not fail
};

Report compare(const VectorFile& vectors, const fs::path& dump, const CompareOptions& options = {});

Report compare(const VectorFile& vectors, const Dump& dump, const std::string& subject, bool partial);

/// `golden` is a vector file, or another dump of whole numbers; with no model there is then no cause to name.
Report compare_paths(const fs::path& golden, const fs::path& dump, const CompareOptions& options = {});

/// Puts a dump's values in their places.
Observed interpret(const Values& dump, const Layout& layout, const Tensor& golden, ByteType type);

}  // namespace goldvec
