#pragma once

#include "goldvec/golden/support/table.hpp"
#include "goldvec/vectors/exchange/dump.hpp"

namespace goldvec {

/// Writes two tiny 1x1 layers, one linear and one leaky, whose outputs differ under every arithmetic that
/// read_probe() knows.
void write_probe(const fs::path& output, int bits = 8);

struct ProbeResult {
  Rendering rendering;
  bool passed = false;
};

/// Reads a device's answers to those vectors. It passes if they identify the arithmetic, and none that is due is
/// missing.
ProbeResult read_probe(const VectorFile& vectors, const fs::path& dump, const DumpOptions& options);

}  // namespace goldvec
