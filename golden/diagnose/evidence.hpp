#pragma once

#include "goldvec/golden/faults/fault.hpp"
#include "goldvec/sim/image/image.hpp"
#include "goldvec/vectors/exchange/layout.hpp"

namespace goldvec {

/// What an output buffer may have held before.
struct Leftover {
  /// Of the last case; of the layer before, and the one before that, as two alternating buffers would leave; and of the
  /// first case.
  static constexpr int kKinds = 4;
  static constexpr int kOfFirstCase = 3;

  std::string origin{};
  Tensor tensor{};  ///< empty if there is none of this kind
};

/// What a device did with one input of one layer.
struct Evidence {
  std::vector<Tensor> inputs;
  Tensor expected;  ///< for those inputs
  Tensor actual;
  Image pixels{};  ///< the case's picture, for layers that read it

  /// The values as they came, and the layout that they were said to have.
  IntegerArray stream{};
  Layout layout{};
  /// What the output held before the device ran, if that is known.
  Tensor prefill{};
  std::function<Leftover(int kind)> leftover{};

  Inputs input_pointers() const {
    Inputs pointers;
    for (const Tensor& input : inputs) pointers.push_back(&input);
    return pointers;
  }
};

struct Cause {
  std::string id;  ///< two faults at once are joined by '+'
  std::string fix;
  std::function<void(Behaviour&)> apply{};  ///< if it can be replayed

  bool operator==(const Cause& other) const { return id == other.id; }
};

/// A cause that fits one case, and may fit the others.
struct Suspect {
  Cause cause;
  /// Whether it gives what the device gave, right or wrong. A cause with a behaviour is replayed instead.
  std::function<bool(const Evidence&)> fits{};
  std::optional<Behaviour> behaviour{};
};

}  // namespace goldvec
