#include "goldvec/sim/arithmetic/output_stage.hpp"

#include <fmt/ranges.h>

namespace goldvec {
namespace {

template <size_t... kIndices>
std::vector<steps::Step> one_of_each(std::index_sequence<kIndices...>) {
  return {steps::Step(std::in_place_index<kIndices>)...};
}

bool wraps_to_32_bits(const steps::Step& step) {
  const auto* narrow = std::get_if<steps::Narrow>(&step);
  return narrow != nullptr && *narrow == steps::Narrow{{32}, Overflow::wrap};
}

Bound union_of(std::span<const Bound> bounds) {
  Bound all = bounds[0];
  for (const Bound bound : bounds) all.include(bound);
  return all;
}

}  // namespace

void apply_stage(const OutputStage& stage, int channels, std::span<int64_t> values) {
  const auto apply_to_all = [&](const auto& step) {
    for (size_t first = 0; first < values.size(); first += channels) {
      for (int c = 0; c < channels; ++c) values[first + c] = step(c, values[first + c]);
    }
  };
  for (const steps::Step& step : stage.steps) std::visit(apply_to_all, step);
}

void set_rounding(OutputStage& stage, Rounding rule) {
  const auto set = [&](auto& step) {
    if constexpr (requires { step.rounding; }) step.rounding = rule;
  };
  const size_t end = stage.place_of<steps::Interpolate>().value_or(stage.steps.size());
  for (size_t i = 0; i < end; ++i) std::visit(set, stage.steps[i]);
}

StageProof prove(const OutputStage& stage, std::vector<Bound> sums) {
  constexpr size_t kMostSteps = 64;
  require(stage.steps.size() <= kMostSteps, "an output stage has at most {} steps", kMostSteps);
  int widest_bits = 1;
  for (const steps::Step& step : stage.steps) {
    if (!wraps_to_32_bits(step)) widest_bits = std::max(widest_bits, union_of(sums).signed_bits());
    located(step_name(step), [&] { std::visit([&](const auto& own) { own.prove(sums); }, step); });
  }
  const Bound output = union_of(sums);
  return {output, std::max(widest_bits, output.signed_bits())};
}

std::string_view step_name(const steps::Step& step) {
  return std::visit([](const auto& own) { return own.kName; }, step);
}

steps::Step make_step(std::string_view name) {
  const std::vector<steps::Step> all = one_of_each(std::make_index_sequence<std::variant_size_v<steps::Step>>());
  std::vector<std::string_view> all_names;
  for (const steps::Step& step : all) all_names.push_back(step_name(step));
  return all[choose(all_names, name)];
}

Fields step_fields(steps::Step& step) {
  return std::visit([](auto& own) { return own.fields(); }, step);
}

std::string describe(const steps::Step& step, Activation activation) {
  const std::string text = std::visit([](const auto& own) { return own.text(); }, step);
  const bool is_named_table = needs_table(activation) && text.ends_with("table");
  return is_named_table ? fmt::format("{} {}", name_of(activation), text) : text;
}

std::string describe(const OutputStage& stage) {
  std::vector<std::string> parts;
  for (const steps::Step& step : stage.steps) parts.push_back(describe(step, stage.activation));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace goldvec
