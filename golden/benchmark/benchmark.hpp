#pragma once

#include "goldvec/sim/engine/engine.hpp"

namespace goldvec {

struct BenchmarkOptions : EngineOptions {
  double seconds = 2;
  int batch = 0;  ///< 0 for enough to keep every core busy
  bool per_layer = false;
};

struct BenchmarkResult {
  std::string_view path;
  int threads = 0;
  int batch = 0;
  double ms = 0;        ///< the median for one input at a time
  double batch_ms = 0;  ///< per input, with many at once
  /// Per layer. A fused pool's time is in its convolution's.
  std::vector<double> layer_ms;
  std::vector<std::string> layer_methods;
};

/// Times the engine from its integer inputs to the last layer, on a generated picture.
BenchmarkResult benchmark(const Model& model, const BenchmarkOptions& options);

}  // namespace goldvec
