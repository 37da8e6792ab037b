#pragma once

#include <functional>

#include "goldvec/golden/rtl/bench.hpp"
#include "goldvec/vectors/exchange/layout.hpp"

namespace goldvec::rtl {

/// A number that may depend on the layer. Rejects one that does not fit its bits.
using Quantity = std::function<uint32_t(const Model&, const Layer&)>;

/// One array that a stream carries.
struct Cargo {
  enum class Kind { input, second_input, weights, bias, multiplier, negative_multiplier, shift, table };

  Kind kind = Kind::input;
  Layout layout{Layout::Kind::hwc};
  int bits = 0;  ///< of an element; 0 for those of its storage, or 32 for a constant of the output stage
};
constexpr auto names(Cargo::Kind) {
  return name_list("input", "second_input", "weights", "bias", "multiplier", "negative_multiplier", "shift", "table");
}

/// A user's streaming design, as their file describes it. docs/rtl.md gives the format.
struct Interface {
  Sources sources;
  Wiring wiring;
  /// What it runs: those of these operators, or only the layers named.
  std::vector<const Operator*> ops;
  std::vector<std::string> layers;
  std::map<std::string, Quantity> pins;
  std::vector<std::pair<uint32_t, Quantity>> writes;  ///< by offset, before each start
  std::vector<std::vector<Cargo>> inputs;             ///< for each of the wiring's
  Cargo output;
};

/// The sources' folder is the file's own.
Interface read_interface(const fs::path& path);

}  // namespace goldvec::rtl
