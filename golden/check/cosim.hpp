#pragma once

#include "goldvec/golden/check/report.hpp"
#include "goldvec/golden/targets/target.hpp"
#include "goldvec/sim/image/samples.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

struct CosimOptions {
  std::string layer{};   ///< empty for all
  bool chained = false;  ///< feed each layer the target's own outputs, not the golden ones
  Shard shard{};         ///< of the cases
  bool partial = false;  ///< layers that the target refuses do not fail
};

Report cosimulate(const VectorFile& vectors, const Target& target, const CosimOptions& options = {});

}  // namespace goldvec
