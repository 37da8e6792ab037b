#pragma once

#include "goldvec/golden/support/table.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

struct ExplainOptions {
  std::string layer;
  std::string case_name{};  ///< empty for the first that checks the layer
  Position at{};
  bool all_products = false;  ///< in the text; the JSON always has them
};

/// Follows one output element from its products to its stored byte.
Rendering explain(const VectorFile& vectors, const ExplainOptions& options);

}  // namespace goldvec
