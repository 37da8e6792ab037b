#pragma once

#include "goldvec/sim/import/heads/tail.hpp"

namespace goldvec::importing {

/// What a file's own tail does.
struct ShownHeads {
  /// On the draft's last convolutions, finest grid first.
  std::vector<Head> heads;
  /// Whether those give what the tail gives. If not, they only come near it, as when its sigmoids are approximate.
  bool are_exact = true;
  /// On the draft's output, if that alone holds the finished boxes.
  std::optional<Head> of_output{};
};

/// Puts a few made-up objects into the last convolutions' outputs, runs the tail, and finds the rule and the anchors
/// that give the same boxes. A quantized tail's constants are rounded, so it gets more tolerance.
std::optional<ShownHeads> probe_tail(const Network& draft, const Grids& grids, bool is_quantized);

}  // namespace goldvec::importing
