#pragma once

#include "goldvec/golden/rtl/bench.hpp"

namespace goldvec::rtl {

/// A design and how it is to be run.
struct Setup {
  std::shared_ptr<const Design> design;
  Conditions conditions;
  /// The layer to record, by its number in the model, and where.
  std::optional<int> recorded_layer{};
  fs::path waveform{};

  /// The conditions for one run. They vary with its input, so each case meets other stalls, and the same each time.
  Conditions conditions_for(const Tensor& input) const;

  /// Calls `use`, and records it if `layer` is the one. After a recording or a violation, the bench is gone.
  void run(std::unique_ptr<Bench>& bench, int layer, const std::function<void()>& use) const;
};

}  // namespace goldvec::rtl
