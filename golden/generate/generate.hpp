#pragma once

#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

enum class EngineKind { fast, reference };
constexpr auto names(EngineKind) { return name_list("fast", "reference"); }

struct GenerateOptions {
  EngineKind engine = EngineKind::fast;
  bool accumulators = false;
  bool directed = false;  ///< add cases that close the gaps in the pictures' coverage
  DecodeOptions decode{};
};

/// Writes the model and one case per picture in `inputs` (files or folders). Returns the number of cases.
size_t generate(const Model& model, std::span<const fs::path> inputs, const GenerateOptions& options,
                const fs::path& output);

}  // namespace goldvec
