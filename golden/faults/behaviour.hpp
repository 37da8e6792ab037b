#pragma once

#include "goldvec/golden/faults/sum_rule.hpp"

namespace goldvec {

/// A register that is too narrow for the finished sum.
struct NarrowRegister {
  int bits = 0;  ///< 0 if there is none
  Overflow overflow = Overflow::wrap;
  bool includes_bias = false;
};

/// What a channel's output stage gives for one sum.
struct StageResult {
  int64_t output;
  /// Where two sums agree on this and on the output, all sums between them give that output too.
  int64_t piece;

  bool operator==(const StageResult&) const = default;
};

/// How some hardware computes a layer. A fault is a change to this.
class Behaviour {
 public:
  /// Hardware that is right. Keeps a reference to `layer`.
  explicit Behaviour(const Layer& layer) : layer_(&layer) {}

  SumRule sums;
  NarrowRegister sum_register;
  /// Masks of the output's bits.
  uint64_t stuck_high = 0;
  uint64_t stuck_low = 0;

  const OutputStage& stage() const { return edited_ ? *edited_ : layer_->stage; }
  /// A copy of its own, for the caller to edit at once.
  OutputStage& edit_stage();
  bool has_edited_stage() const { return edited_ != nullptr; }
  /// Whether it differs from the layer after the sums are stored.
  bool acts_after_sums() const { return has_edited_stage() || stuck_high != 0 || stuck_low != 0; }

  /// A sum as the register holds it.
  int64_t held(int channel, int64_t sum) const;
  /// The sums that it holds as they are.
  Bound held_sums(int channel) const;
  /// From a sum, or from the value that the layer moves.
  int64_t output(int channel, int64_t sum) const { return stored(apply_stage(stage(), channel, held(channel, sum))); }
  /// The same for whole pixels, in place.
  void outputs(std::span<int64_t> values) const;
  /// The same, from only the first `step_count` steps.
  StageResult result(int channel, int64_t sum, size_t step_count = SIZE_MAX) const;

 private:
  int64_t stored(int64_t value) const {
    return layer_->quantization.wrapped(static_cast<int64_t>((value | stuck_high) & ~stuck_low));
  }

  const Layer* layer_;
  std::shared_ptr<const OutputStage> edited_;
};

}  // namespace goldvec
