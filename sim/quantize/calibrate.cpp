#include "goldvec/sim/quantize/calibrate.hpp"

#include <mutex>

#include "goldvec/sim/float/run_float.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/image/synthetic.hpp"
#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

std::vector<Range> channel_ranges(const FloatTensor& tensor) {
  const size_t channels = tensor.shape(2);
  std::vector<float> low(channels);
  std::vector<float> high(channels);
  for (const float* pixel = tensor.data(); pixel != tensor.data() + tensor.size(); pixel += channels) {
    for (size_t c = 0; c < channels; ++c) {
      low[c] = std::min(low[c], pixel[c]);
      high[c] = std::max(high[c], pixel[c]);
    }
  }
  std::vector<Range> ranges;
  for (size_t c = 0; c < channels; ++c) ranges.push_back({low[c], high[c]});
  return ranges;
}

}  // namespace

CalibrationSet calibration_pictures(const Network& network, std::span<const fs::path> paths) {
  if (paths.empty()) {
    constexpr size_t kCount = 8;
    return {kCount, [&network](size_t i) { return synthetic_input(network.input().shape, i); },
            fmt::format("{} generated pictures", kCount)};
  }
  const std::vector<fs::path> files = expand_folders(paths, kImageExtensions);
  return {
      files.size(),
      [&network, files](size_t i) { return fit_image(read_image(files[i]), network.input().shape, network.resize); },
      fmt::format("{} picture{}", files.size(), files.size() == 1 ? "" : "s")};
}

Ranges calibrate(const Network& network, const CalibrationSet& set) {
  require(set.count > 0, "calibration needs at least one input");
  Ranges ranges(network.size());
  std::mutex guard;
  const auto record = [&](int layer, const FloatTensor& output) {
    if (layer > 0 && !network.layers[layer].op->accumulates()) return;
    const std::vector<Range> seen = channel_ranges(output);
    const std::scoped_lock lock(guard);
    ranges[layer].resize(seen.size());
    for (size_t c = 0; c < seen.size(); ++c) {
      require(std::isfinite(seen[c].width()), "layer {} overflows in float; the weights do not fit this network",
              network.layers[layer].name);
      ranges[layer][c].include(seen[c]);
    }
  };
  const size_t workers = std::min<size_t>(thread_count(), set.count);
  parallel_for(workers, [&](size_t worker) {
    std::vector<FloatTensor> tensors;
    for (size_t i = worker; i < set.count; i += workers) {
      run_float(network, set.input(i), tensors, record);
      record(0, tensors[0]);
    }
  });
  return ranges;
}

}  // namespace goldvec
