#pragma once

#include "goldvec/sim/engine/buffer.hpp"
#include "goldvec/sim/engine/bytes/byte_stage.hpp"

namespace goldvec::engine {

/// The form in which a convolution's kernel reads its input.
enum class CellType { signed_bytes, unsigned_bytes, signed_halves };

/// A run of one group's filters, one or two vectors wide: what one pass of the multiply kernel covers.
struct Panel {
  int first_filter;
  int filters;
  int first_column;  ///< in the output stage
  int columns;
};

/// What the three ways to convolve share: a padded copy of a band of the input, and the output stage.
class ByteConv : public PreparedLayer {
 protected:
  /// `column_groups` runs of filters each start on a vector of their own.
  ByteConv(const LayerSource& source, CellType cells, int column_groups);

  /// Copies `rows` x `columns` cells of the padded input, from the window of output row `first_row`, to scratch.
  const uint8_t* stage_band(const int8_t* input, int first_row, int rows, int columns) const;

  /// Shares `rows` and the panels among the cores, and calls work(first_row, last_row, panels) for each share.
  void share_work(int rows, int64_t cycles, size_t weight_bytes,
                  const std::function<void(int, int, std::span<const Panel>)>& work) const;

  bool pools_exactly() const;
  int cell_bytes() const { return cells_ == CellType::signed_halves ? 2 : 1; }

  CellType cells_;
  std::vector<Panel> panels_;
  ByteStage stage_;
};

/// Whether the CPU has a byte dot product, and the weights are plain signed bytes that it can take.
bool can_multiply_bytes(const LayerSource& source);

}  // namespace goldvec::engine
