#include "goldvec/golden/benchmark/benchmark.hpp"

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

/// Copies of one example, and room for their outputs.
struct Batch {
  std::vector<IntegerArray> memory;
  std::vector<const int8_t*> inputs;
  std::vector<int8_t*> outputs;

  Batch(const Model& model, std::span<const Tensor> examples, size_t count) {
    memory.reserve(examples.size() + model.outputs.size());
    for (const Tensor& example : examples) {
      IntegerArray& copies = memory.emplace_back(count * example.size(), example.storage());
      for (size_t i = 0; i < count; ++i)
        std::copy_n(example.data(), example.bytes().size(), copies.address(i * example.size()));
      inputs.push_back(copies.data());
    }
    for (const int output : model.outputs) {
      const Layer& layer = model.layers[output];
      outputs.push_back(memory.emplace_back(count * layer.shape.size(), layer.storage()).data());
    }
  }
};

}  // namespace

BenchmarkResult benchmark(const Model& model, const BenchmarkOptions& options) {
  const BatchEngine batches(model, options);
  const Engine& engine = batches.single();
  std::vector<Tensor> examples;
  for (const Layer& input : model.inputs())
    examples.push_back(quantize_input(synthetic_input(input.shape, 0), input.quantization));
  BenchmarkResult result;
  result.path = engine::choose_path(options).name;
  result.threads = thread_count();
  Batch one(model, examples, 1);
  result.ms = median_ms(options.seconds / 2, [&] { engine.run(one.inputs, one.outputs); });

  constexpr int kProfiledRuns = 10;
  result.layer_ms.resize(model.size());
  for (int run = 0; options.per_layer && run < kProfiledRuns; ++run)
    engine.run(one.inputs, one.outputs, result.layer_ms);
  for (double& time : result.layer_ms) time *= 1e3 / kProfiledRuns;
  for (int i = 0; i < model.size(); ++i)
    result.layer_methods.emplace_back(model.is_input(i) ? "" : engine.layer(i).method());

  result.batch =
      options.batch > 0 ? options.batch : result.threads * static_cast<int>(std::clamp(20 / result.ms, 4.0, 256.0));
  require(int64_t{result.batch} * std::ssize(examples[0]) <= kMaxNetworkElements,
          "a batch of {} is over the limit of size", result.batch);
  Batch many(model, examples, result.batch);
  result.batch_ms =
      median_ms(options.seconds / 2, [&] { batches.run(result.batch, many.inputs, many.outputs); }) / result.batch;
  return result;
}

}  // namespace goldvec
