#pragma once

#include "goldvec/sim/image/samples.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

enum class EngineKind { fast, reference };
constexpr auto names(EngineKind) { return name_list("fast", "reference"); }

struct GenerateOptions {
  EngineKind engine = EngineKind::fast;
  bool accumulators = false;
  bool directed = false;  ///< add cases that close the gaps in the pictures' coverage
  DecodeOptions decode{};
  Shard shard{};
};

struct Generated {
  size_t cases = 0;
  std::vector<std::string> notes{};  ///< on inputs that clip, and on vectors that could hardly fail
};

/// Writes the model and one case per input.
Generated generate(const Model& model, const Samples& inputs, const GenerateOptions& options, const fs::path& output);

}  // namespace goldvec
