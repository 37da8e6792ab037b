#include "goldvec/sim/engine/benchmark.hpp"

#include <chrono>

#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/image/synthetic.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

double median_ms(double seconds, const std::function<void()>& action) {
  using Clock = std::chrono::steady_clock;
  action();
  std::vector<double> times;
  for (double total = 0; times.size() < 3 || total < 1e3 * seconds; total += times.back()) {
    const auto start = Clock::now();
    action();
    times.push_back(std::chrono::duration<double, std::milli>(Clock::now() - start).count());
  }
  std::sort(times.begin(), times.end());
  return times[times.size() / 2];
}

}  // namespace

BenchmarkResult benchmark(const Model& model, const EngineOptions& options, double seconds) {
  const Engine engine(model, options);
  const Tensor input = quantize_input(synthetic_input(model.input().shape, 0), model.input().quantization);
  BenchmarkResult result;
  result.path = engine::choose_path(options).name;
  result.threads = thread_count();
  Activations tensors;
  result.ms = median_ms(seconds / 2, [&] { engine.run(input, Keep::outputs, tensors); });

  const size_t batch = static_cast<size_t>(result.threads) * std::clamp(static_cast<int>(20 / result.ms), 4, 256);
  std::vector<Activations> outputs(batch);
  result.batch_ms =
      median_ms(seconds / 2,
                [&] { parallel_for(batch, [&](size_t i) { engine.run(input, Keep::outputs, outputs[i]); }); }) /
      static_cast<double>(batch);

  constexpr int kProfiledRuns = 10;
  result.layer_ms.resize(model.size());
  for (int run = 0; run < kProfiledRuns; ++run) engine.run(input, Keep::outputs, tensors, result.layer_ms);
  for (double& time : result.layer_ms) time *= 1e3 / kProfiledRuns;
  for (int i = 0; i < model.size(); ++i) result.layer_methods.emplace_back(i == 0 ? "" : engine.method(i));
  return result;
}

}  // namespace goldvec
