#include "goldvec/golden/check/cosim.hpp"

#include "goldvec/golden/check/judge.hpp"
#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

Observed::Defect protocol_defect(const std::string& message) {
  return {message,
          {{"protocol", "The kernel broke a rule of its interface, which on a device would hang or be undefined."}}};
}

/// Empty if the target has no schedule of its own, or must leave a layer to its host; layers then run in turn.
DeviceNetwork try_deploy(const Target& target, const Model& model) {
  try {
    return target.deploy != nullptr ? target.deploy(model) : nullptr;
  } catch (const compiler::Unsupported&) {
    return {};
  }
}

void run_deployed(const DeviceNetwork& network, const Case& golden, std::span<std::optional<Observed>> observed,
                  std::span<std::optional<int64_t>> cycles) {
  std::vector<DeviceOutput> outputs;
  for (const Tensor& tensor : golden.tensors) outputs.push_back({outputs.empty() ? tensor : complement(tensor)});
  network(outputs);
  for (size_t i = 1; i < outputs.size(); ++i) {
    observed[i] = {.tensor = std::move(outputs[i].tensor), .prefilled = true};
    if (!outputs[i].violation.empty()) observed[i]->defect = protocol_defect(outputs[i].violation);
    cycles[i] = outputs[i].cycles;
  }
}

Observed run_on(const DeviceLayer& device, const Model& model, int index, const Inputs& inputs, const Tensor& golden) {
  if (!device) return {reference::run_layer(model, index, inputs)};
  Observed observed{.tensor = complement(golden), .prefilled = true};
  try {
    const DeviceTrace trace = device(inputs, observed.tensor);
    const size_t wrong =
        std::mismatch(golden.data(), golden.data() + golden.size(), observed.tensor.data()).first - golden.data();
    observed.note = trace.wrong_inside.empty() && wrong < golden.size() && trace.blame
                        ? trace.blame(shape_of(golden).position(wrong))
                        : trace.wrong_inside;
    if (wrong == golden.size() && !trace.wrong_inside.empty())
      observed.defect = {trace.wrong_inside,
                         {{"partial_sums", "These inputs hide the error from the output; other inputs will not."}}};
  } catch (const std::logic_error& violation) {
    observed.tensor = complement(golden);
    observed.defect = protocol_defect(violation.what());
  }
  return observed;
}

}  // namespace

Report cosimulate(const VectorFile& vectors, const Target& target, const CosimOptions& options) {
  vectors.require_cases();
  const Model& model = vectors.model();
  const std::optional<int> only = options.layer.empty() ? std::nullopt : std::optional(model.find_layer(options.layer));
  const int last = only.value_or(model.size() - 1);
  const int first = options.chained ? 1 : only.value_or(1);
  const size_t count = last - first + 1;

  const std::vector<size_t> picked = options.shard.pick(vectors.cases().size());

  std::vector<DeviceLayer> devices(model.size());
  std::vector<std::string> refusals(model.size());
  parallel_for(count, [&](size_t i) {
    try {
      devices[last - i] = target.prepare(model, model.layers[last - i]);
    } catch (const compiler::Unsupported& reason) {
      refusals[last - i] = reason.what();
    }
  });
  std::map<int, LayerResult> results;
  bool on_device = false;
  for (int i = only.value_or(1); i <= last; ++i) {
    if (std::none_of(picked.begin(), picked.end(), [&](size_t index) { return vectors.cases()[index].checks(i); }))
      continue;
    results[i] = start_result(model.layers[i], devices[i] ? target.name : kHost);
    if (!refusals[i].empty()) results[i].note = fmt::format("{} cannot run it exactly: {}", target.name, refusals[i]);
    on_device = on_device || devices[i];
  }
  require(on_device, "{} runs none of these layers, so nothing would be checked{}{}", target.name,
          refusals[last].empty() ? "" : ": ", refusals[last]);

  Judge judge(vectors, options.chained ? Judge::Feed::chained : Judge::Feed::golden, results);

  const DeviceNetwork deployed = options.chained ? try_deploy(target, model) : nullptr;
  std::vector<std::optional<int64_t>> cycles(model.size());
  Progress progress("cases", picked.size());
  for (const size_t index : picked) {
    progress.step();
    if (only && !vectors.cases()[index].checks(*only)) continue;
    const Case golden = vectors.read_case(index, options.chained ? std::nullopt : only);
    std::vector<std::optional<Observed>> observed(model.size());
    const auto run = [&](int i) {
      if (!golden.checks(i)) return;
      Inputs inputs;
      for (const int source : model.layers[i].inputs)
        inputs.push_back(options.chained && observed[source] ? &observed[source]->tensor : &golden.tensors[source]);
      observed[i] = run_on(devices[i], model, i, inputs, golden.tensors[i]);
    };
    if (deployed && !golden.only_layer) {
      run_deployed(deployed, golden, observed, cycles);
    } else if (options.chained || !target.concurrent) {
      for (int i = first; i <= last; ++i) run(i);
    } else {
      parallel_for(count, [&](size_t i) { run(last - static_cast<int>(i)); });
    }
    judge.add_case(index, golden, observed);
  }
  Report report = judge.finish(std::string(target.name));
  for (LayerResult& layer : report.layers) layer.cycles = cycles[model.find_layer(layer.name)];
  if (!target.note.empty()) report.notes.push_back(target.note);
  return report;
}

}  // namespace goldvec
