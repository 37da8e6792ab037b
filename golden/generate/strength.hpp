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
    std::array<int64_t, 256> counts{};  ///< of each byte, in a sample of the outputs
    int64_t cases = 0;
    Tensor first_output;  ///< dropped once another case differs from it
  };

  const Model& model_;
  std::vector<Seen> layers_;
};

}  // namespace goldvec
