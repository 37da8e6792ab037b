#pragma once

#include "goldvec/golden/check/judge.hpp"
#include "goldvec/vectors/exchange/dump.hpp"

namespace goldvec {

struct CompareOptions : DumpOptions {
  bool partial = false;  ///< layers and cases missing from a folder do not fail
};

Report compare(const VectorFile& vectors, const fs::path& dump, const CompareOptions& options = {});

/// Two dumps of whole numbers, one taken as golden. With no model there is no cause to name.
Report compare_files(const fs::path& golden, const fs::path& dump, const DumpOptions& options = {});

/// Puts a dump's values in their places.
Observed interpret(const Values& dump, const Layout& layout, const Tensor& golden, ByteType type);

}  // namespace goldvec
