#include "goldvec/sim/engine/benchmark.hpp"

#include <chrono>

#include "goldvec/sim/engine/batch_engine.hpp"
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

BenchmarkResult benchmark(const Model& model, const BenchmarkOptions& options) {
  const BatchEngine batches(model, options);
  const Engine& engine = batches.single();
  const Tensor input = quantize_input(synthetic_input(model.input().shape, 0), model.input().quantization);
  BenchmarkResult result;
  result.path = engine::choose_path(options).name;
  result.threads = thread_count();
  std::vector<std::vector<int8_t>> outputs(engine.output_layers().size());
  const auto room_for = [&](size_t count) {
    std::vector<int8_t*> places;
    for (size_t i = 0; i < outputs.size(); ++i) {
      outputs[i].resize(count * model.layers[engine.output_layers()[i]].shape.size());
      places.push_back(outputs[i].data());
    }
    return places;
  };
  std::vector<int8_t*> places = room_for(1);
  result.ms = median_ms(options.seconds / 2, [&] { engine.run(input.data(), places); });

  constexpr int kProfiledRuns = 10;
  result.layer_ms.resize(model.size());
  for (int run = 0; options.per_layer && run < kProfiledRuns; ++run) engine.run(input.data(), places, result.layer_ms);
  for (double& time : result.layer_ms) time *= 1e3 / kProfiledRuns;
  for (int i = 0; i < model.size(); ++i) result.layer_methods.emplace_back(i == 0 ? "" : engine.method(i));

  result.batch =
      options.batch > 0 ? options.batch : result.threads * static_cast<int>(std::clamp(20 / result.ms, 4.0, 256.0));
  require(int64_t{result.batch} * std::ssize(input) <= kMaxNetworkElements, "a batch of {} is over the limit of size",
          result.batch);
  std::vector<int8_t> inputs;
  for (int i = 0; i < result.batch; ++i) inputs.insert(inputs.end(), input.data(), input.data() + input.size());
  places = room_for(result.batch);
  result.batch_ms = median_ms(options.seconds / 2, [&] { batches.run(inputs, places); }) / result.batch;
  return result;
}

}  // namespace goldvec
