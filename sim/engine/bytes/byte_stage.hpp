#pragma once

#include "goldvec/sim/arithmetic/standard_stage.hpp"
#include "goldvec/sim/engine/bytes/byte_layers.hpp"

namespace goldvec::engine {

/// A block of sums, [row][column], and where in the output its first element belongs.
struct SumBlock {
  const int32_t* sums;
  ptrdiff_t pitch;
  int rows;
  int first_column;
  int columns;
  size_t out_index;
  ptrdiff_t out_pitch;
  ptrdiff_t pool_right = 0;  ///< see FinishJob
  ptrdiff_t pool_down = 0;
};

/// A standard output stage from 32-bit sums to bytes, laid out for the kernels.
class ByteStage {
 public:
  /// Column i holds channel `channel_of[i]`, or none if that is negative. Adding `corrections[channel]` to a column's
  /// sums, modulo 2^32, gives the true accumulators.
  ByteStage(const LayerSource& source, std::vector<int> channel_of, std::span<const int64_t> corrections);
  ByteStage(const ByteStage&) = delete;
  ByteStage& operator=(const ByteStage&) = delete;

  void write(const SumBlock& block, const Destination& to) const;

  /// Whether a larger sum never gives a smaller output, so that a max pool may come before the stage.
  bool is_monotonic() const { return !tables_.wrap && tables_.table == nullptr; }

 private:
  bool use_high_halves(const StandardStage& stage);
  bool use_floats(const StandardStage& stage);

  const Kernels& kernels_;
  std::vector<int32_t> corrections_, offset_, multiplier_, negative_multiplier_, shift_, late_bias_, fraction_,
      negative_fraction_;
  std::vector<float> factor_, negative_factor_;
  std::vector<int64_t> addend_;
  IntegerArray table_;
  StageTables tables_{};
};

/// Columns for `groups` runs of `channels / groups` channels, each padded to whole vectors.
std::vector<int> padded_columns(int channels, int groups, int lanes);

}  // namespace goldvec::engine
