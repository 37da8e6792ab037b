#pragma once

#include "goldvec/sim/import/load.hpp"

namespace goldvec {

struct Recipe : QuantizeOptions {
  NetworkSource source;
  std::vector<fs::path> calibration;
  std::optional<InputAs> input_as;
  /// Whether the user chose the arithmetic. If not, a quantized file keeps its own.
  bool has_arithmetic = false;
};

/// Quantizes a float network or imports a quantized one, and saves the model. The result always has one.
Loaded make_model(const Recipe& recipe, const fs::path& output);

}  // namespace goldvec
