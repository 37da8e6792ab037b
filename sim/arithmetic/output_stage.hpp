#pragma once

#include <optional>

#include "goldvec/sim/arithmetic/steps.hpp"

namespace goldvec {

/// How a sum becomes an output: a list of steps, each of which takes an int64 and gives one.
struct OutputStage {
  std::vector<steps::Step> steps{};
  /// Names what the negative factors or the table compute. The arithmetic never reads it.
  Activation activation = Activation::linear;

  bool operator==(const OutputStage&) const = default;

  /// The place of the first step of a kind, if there is one.
  template <class Kind>
  std::optional<size_t> place_of() const {
    for (size_t i = 0; i < steps.size(); ++i) {
      if (std::holds_alternative<Kind>(steps[i])) return i;
    }
    return std::nullopt;
  }

  /// That step, or null.
  template <class Kind>
  const Kind* find() const {
    const std::optional<size_t> place = place_of<Kind>();
    return place ? &std::get<Kind>(steps[*place]) : nullptr;
  }
  template <class Kind>
  Kind* find() {
    return const_cast<Kind*>(std::as_const(*this).template find<Kind>());
  }

  /// The bias that is added to the sum before anything else; 0 if there is none.
  int64_t first_bias(int channel) const {
    const auto* bias = steps.empty() ? nullptr : std::get_if<steps::Bias>(steps.data());
    return bias == nullptr ? 0 : bias->values[channel];
  }
};

/// The definition of the output stage, or of a part of one.
inline int64_t apply_steps(std::span<const steps::Step> list, int channel, int64_t value) {
  for (const steps::Step& step : list) value = std::visit([&](const auto& own) { return own(channel, value); }, step);
  return value;
}

inline int64_t apply_stage(const OutputStage& stage, int channel, int64_t sum) {
  return apply_steps(stage.steps, channel, sum);
}

/// The same for whole pixels of `channels` values, in place.
void apply_stage(const OutputStage& stage, int channels, std::span<int64_t> values);

/// Gives that rule to every step that rounds, as far as any interpolated table, which has a rule of its own.
void set_rounding(OutputStage& stage, Rounding rule);

/// What is proven of a stage, for all sums within their bounds.
struct StageProof {
  Bound output;
  int widest_bits;  ///< of any value between two steps, but for one that the next step wraps to 32 bits
};

/// Checks each step's constants, and that no value can overflow 64 bits.
StageProof prove(const OutputStage& stage, std::vector<Bound> sums);

std::string_view step_name(const steps::Step& step);
/// A step of that name, whose fields are still to be filled.
steps::Step make_step(std::string_view name);
Fields step_fields(steps::Step& step);

/// One step in a few words, such as "mish table".
std::string describe(const steps::Step& step, Activation activation);
/// All steps in order, on one line.
std::string describe(const OutputStage& stage);

}  // namespace goldvec
