// Ways in which hardware's output stage may depart from the model's, each as an edit of the list of steps.
#pragma once

#include "goldvec/sim/arithmetic/output_stage.hpp"

namespace goldvec::edits {

/// The place of the step that narrows the result to the output's width, if there is one.
std::optional<size_t> place_of_overflow(const OutputStage& stage);

/// Whether negative values are scaled otherwise than positive ones, and if so whether after the rounding.
bool has_slope(const OutputStage& stage);
/// Whether an edit did no more than rewrite a plain shift as a scaling step.
bool is_unchanged(const OutputStage& edited, OutputStage original);
bool has_late_slope(const OutputStage& stage);

/// The leaky slope with which hardware would apply a channel's activation after its shift.
Factor late_slope_of(const OutputStage& stage, int channel);

// Each edit leaves alone a stage that lacks the steps which it is about.

/// Rounds first to that many fraction bits, and then to a whole number.
void round_twice(OutputStage& stage, int fraction_bits);
/// Rounds after a multiplier in [0.5, 1), and again after the shift.
void round_as_gemmlowp(OutputStage& stage);
void shift_further(OutputStage& stage, int bits);
void use_first_channels_factors(OutputStage& stage);
void set_overflow(OutputStage& stage, Overflow rule);

enum class BiasPlace {
  nowhere,
  before_shift,
  after_shift,       ///< the stored number, added to the shifted sum
  shifted_apart,     ///< sum and bias are each scaled and rounded, then added
  after_activation,  ///< the stored number, added last
};
void move_bias(OutputStage& stage, BiasPlace place);

enum class SlopePlace { before_bias, before_shift, after_shift, after_overflow };
void move_slope(OutputStage& stage, SlopePlace place);

/// If `folded` is given, the slope is multiplied into each channel's multiplier with that rounding.
void set_slope(OutputStage& stage, Factor slope, std::optional<Rounding> folded);

void drop_zero_point(OutputStage& stage);
void add_zero_point_after_overflow(OutputStage& stage);
void skip_table(OutputStage& stage);

}  // namespace goldvec::edits
