#include "goldvec/sim/quantize/calibrate.hpp"

#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/quantize/head_values.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {

void Distribution::merge(const Distribution& other) {
  low_ = std::min(low_, other.low_);
  include_high(other.high_);
  runner_up_ = std::max(runner_up_, other.runner_up_);
  std::transform(counts_.begin(), counts_.end(), other.counts_.begin(), counts_.begin(), std::plus{});
}

std::vector<std::pair<double, double>> Distribution::shares() const {
  const auto total = static_cast<double>(std::accumulate(counts_.begin(), counts_.end(), uint64_t{0}));
  std::vector<std::pair<double, double>> result;
  for (uint32_t i = 0; i < counts_.size(); ++i) {
    if (counts_[i] == 0) continue;
    // The last bin has no end, so it stands for the extreme.
    const float middle =
        i / 2 == kBins - 1 ? INFINITY : std::bit_cast<float>((2 * (i / 2 + kFirstBin) + 1) << (kDroppedBits - 1));
    result.emplace_back(std::clamp(i % 2 == 0 ? middle : -middle, low_, high_),
                        static_cast<double>(counts_[i]) / total);
  }
  return result;
}

Distributions calibrate(const Network& network, const Samples& samples, const std::vector<bool>& may_saturate) {
  struct Workspace {
    std::vector<FloatTensor> tensors;
    Distributions seen;
  };
  Pool<Workspace> workspaces;
  Progress progress("calibrating", samples.size());
  parallel_for(samples.size(), [&](size_t i) {
    const auto workspace = workspaces.borrow();
    workspace->seen.resize(network.size());
    const auto record = [&](int layer, const FloatTensor& output) {
      if (network.layers[layer].op->moves_values()) return;
      std::vector<Distribution>& channels = workspace->seen[layer];
      channels.resize(output.shape(2));
      for (const float* value = output.data(); value != output.data() + output.size();) {
        for (Distribution& channel : channels) channel.add(*value++);
      }
      for (Distribution& channel : channels) {
        channel.end_input();
        require(std::isfinite(channel.range().width()),
                "layer {} overflows in float; the weights do not fit this network", network.layers[layer].name);
      }
    };
    run_float(network, samples.fitted(i, network), workspace->tensors, [&](int layer, const FloatTensor& output) {
      const auto limited = may_saturate[layer] ? limited_to_decoded_range(network, layer, output) : std::nullopt;
      record(layer, limited ? *limited : output);
    });
    for (int input = 0; input < network.input_count(); ++input) record(input, workspace->tensors[input]);
    progress.step();
  });
  Distributions merged = std::move(workspaces.all()[0]->seen);
  for (const auto& workspace : workspaces.all().subspan(1)) {
    for (int i = 0; i < network.size(); ++i) {
      for (size_t c = 0; c < merged[i].size(); ++c) merged[i][c].merge(workspace->seen[i][c]);
    }
  }
  return merged;
}

}  // namespace goldvec
