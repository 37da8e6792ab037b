#pragma once

#include "goldvec/golden/faults/fault.hpp"
#include "goldvec/sim/image/image.hpp"
#include "goldvec/vectors/exchange/layout.hpp"

namespace goldvec {

/// What a device did with one input of one layer.
struct Evidence {
  std::vector<Tensor> inputs;
  Tensor expected;  ///< for those inputs
  Tensor actual;
  Image pixels{};  ///< the case's picture, for layers that read it

  /// The bytes as they came, and the layout that they were said to have.
  std::vector<int8_t> stream{};
  Layout layout{};
  /// The output held the complement of the golden bytes before the device ran.
  Tensor prefill{};
  /// What the output buffer may have held before: the last case's output, and earlier layers'.
  std::vector<std::pair<std::string, Tensor>> leftovers{};

  Inputs input_pointers() const {
    Inputs pointers;
    for (const Tensor& input : inputs) pointers.push_back(&input);
    return pointers;
  }
};

struct Cause {
  std::string id;  ///< two faults at once are joined by '+'
  std::string fix;
  std::optional<Behaviour> behaviour{};  ///< if it can be replayed

  bool operator==(const Cause& other) const { return id == other.id; }
};

}  // namespace goldvec
