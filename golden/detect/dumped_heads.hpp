#pragma once

#include "goldvec/vectors/exchange/dump.hpp"

namespace goldvec {

struct DumpedHeads {
  /// For each picture, the tensors of the layers that the heads read.
  std::vector<Activations> tensors;
  std::vector<std::string> notes{};
};

/// Reads what a device gave for those pictures, in any form that `compare` reads.
DumpedHeads read_dumped_heads(const Model& model, std::span<const fs::path> pictures, const fs::path& dump,
                              DumpOptions options);

}  // namespace goldvec
