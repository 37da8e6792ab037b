#pragma once

#include "goldvec/hw/compiler/pl/cost.hpp"

namespace goldvec::pl {

/// Plays the part of DDR, the DMA and the processor around the HLS accelerator.
class Board {
 public:
  /// Keeps a reference to `schedule`.
  explicit Board(const Schedule& schedule);

  void put(int layer, const Tensor& tensor) { write_blocks(tensor, schedule_.places[layer], memory_); }
  Tensor get(int layer, Shape shape) const { return read_blocks(shape, schedule_.places[layer], memory_); }

  void write(std::span<const RegisterWrite> writes);
  /// Returns what the kernel counted. A broken protocol throws std::logic_error.
  Counts run(const Start& start);

 private:
  const Schedule& schedule_;
  std::vector<uint64_t> memory_;
  Registers registers_{};
};

}  // namespace goldvec::pl
