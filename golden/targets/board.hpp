#pragma once

#include "goldvec/golden/targets/target.hpp"
#include "goldvec/hw/compiler/pl/schedule.hpp"

namespace goldvec::pl {

/// Plays the part of DDR, the DMA and the processor around an accelerator.
class Board {
 public:
  /// Keeps a reference to `schedule`.
  explicit Board(const Schedule& schedule);
  Board(const Board&) = delete;
  Board& operator=(const Board&) = delete;
  virtual ~Board() = default;

  void put(int layer, const Tensor& tensor) { write_blocks(tensor, schedule_.places[layer], memory_); }
  Tensor get(int layer, Shape shape, Storage storage) const {
    return read_blocks(shape, storage, schedule_.places[layer], memory_);
  }

  /// The accelerator has them by its next start.
  void write(std::span<const RegisterWrite> writes);
  /// Returns the cycles. `layer` is the number in the model of the layer that it yields. A broken protocol throws
  /// Violation.
  virtual int64_t run(const Start& start, int layer) = 0;

 protected:
  const Registers& registers() const { return registers_; }
  /// A chain's words, in order.
  std::vector<uint64_t> gather(std::span<const Segment> chain);
  void scatter(std::span<const uint64_t> words, std::span<const Segment> chain);

 private:
  std::span<uint64_t> words_of(Segment segment);

  const Schedule& schedule_;
  std::vector<uint64_t> memory_;
  Registers registers_{};
};

size_t length_of(std::span<const Segment> chain);

/// Sets up a board for one run. `input` is what the run begins with.
using BoardMaker = std::function<std::unique_ptr<Board>(const Schedule&, const Tensor& input)>;

/// The accelerator's side of a Target, whatever it is made of.
DeviceLayer prepare_on_board(const BoardMaker& make_board, const Model& model, const Layer& layer);
DeviceNetwork deploy_on_board(const BoardMaker& make_board, const Model& model);

}  // namespace goldvec::pl
