#pragma once

#include "goldvec/golden/targets/board.hpp"
#include "goldvec/hw/compiler/pl/cost.hpp"

namespace goldvec::pl {

/// The HLS accelerator, compiled for the host.
class HlsBoard : public Board {
 public:
  using Board::Board;

  /// Returns what the kernel counted. A broken protocol throws Violation.
  Counts simulate(const Start& start);
  /// The planner's cycles for those counts.
  int64_t run(const Start& start, int layer) override;
};

}  // namespace goldvec::pl
