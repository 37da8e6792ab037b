#pragma once

#include "goldvec/vectors/case.hpp"

namespace goldvec {

/// Watches the cases that are generated, for layers whose vectors could hardly fail. Keeps a reference to the model.
class StrengthWatch {
 public:
  explicit StrengthWatch(const Model& model) : model_(model), layers_(model.size()) {}

  void observe(const Case& item);
  std::vector<std::string> notes() const;

 private:
  struct Seen {
    std::vector<int64_t> samples;  ///< of the outputs, spread over the cases
    size_t offered = 0;
    size_t stride = 1;  ///< one in this many is kept
    int64_t cases = 0;
    Tensor first_output;  ///< dropped once another case differs from it
  };

  const Model& model_;
  std::vector<Seen> layers_;
};

}  // namespace goldvec
