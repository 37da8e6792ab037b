#include "goldvec/golden/check/cosim.hpp"

#include "goldvec/golden/check/judge.hpp"
#include "goldvec/hw/compiler/tiling.hpp"
#include "goldvec/sim/reference/reference.hpp"
#include "goldvec/sim/support/parallel.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

Defect protocol_defect(const std::string& message) {
  return {message,
          {"protocol", "The kernel broke a rule of its interface, which on a device would hang or be undefined."}};
}

/// Absent if the target has no schedule of its own, or must leave a layer to its host; layers then run in turn.
std::optional<DeviceNetwork> try_deploy(const Target& target, const Model& model) {
  try {
    return target.deploy ? std::optional(target.deploy(model)) : std::nullopt;
  } catch (const compiler::Unsupported&) {
    return std::nullopt;
  }
}

void run_deployed(const Model& model, const DeviceNetwork& network, const Case& golden,
                  std::span<ObservedLayer> observed) {
  std::vector<DeviceOutput> outputs;
  for (int i = 0; i < model.size(); ++i)
    outputs.push_back(
        {model.is_input(i) ? golden.tensors[i] : complement(golden.tensors[i], model.layers[i].quantization)});
  network.run(outputs);
  for (size_t i = model.input_count(); i < outputs.size(); ++i) {
    observed[i].output = {.tensor = std::move(outputs[i].tensor), .prefilled = true, .cycles = outputs[i].cycles};
    if (!outputs[i].violation.empty()) observed[i].output->defect = protocol_defect(outputs[i].violation);
  }
}

Observed run_on_host(const Model& model, int index, const Inputs& inputs, const Case& golden) {
  Observed output{reference::run_layer(model, index, inputs)};
  const auto is_golden = [&](const Tensor* input, int source) { return *input == golden.tensors[source]; };
  const bool has_golden_inputs =
      std::equal(inputs.begin(), inputs.end(), model.layers[index].inputs.begin(), is_golden);
  if (has_golden_inputs && output.tensor != golden.tensors[index])
    throw std::logic_error(
        fmt::format("the reference and the vectors differ in {} of case {}", model.layers[index].name, golden.name));
  return output;
}

Observed run_on(const DeviceLayer& device, const Inputs& inputs, const Tensor& golden, const NumberFormat& format) {
  Observed observed{.tensor = complement(golden, format), .prefilled = true};
  try {
    DeviceTrace trace = device(inputs, observed.tensor);
    observed.cycles = trace.cycles;
    observed.stream = std::move(trace.stream);
    observed.layout = trace.layout;
    const size_t wrong = first_difference(golden, observed.tensor, 0, golden.size());
    observed.note = trace.wrong_inside.empty() && wrong < golden.size() && trace.blame
                        ? trace.blame(golden.shape().position(wrong))
                        : trace.wrong_inside;
    if (wrong == golden.size() && !trace.wrong_inside.empty())
      observed.defect = {trace.wrong_inside,
                         {"partial_sums", "These inputs hide the error from the output; other inputs will not."}};
  } catch (const Violation& violation) {
    observed.tensor = complement(golden, format);
    observed.defect = protocol_defect(violation.what());
  }
  return observed;
}

/// A target made ready for the layers that the options and the cases need.
class Runner {
 public:
  Runner(const VectorFile& vectors, const Target& target, bool chained, std::optional<int> only,
         std::span<const size_t> cases)
      : vectors_(vectors),
        model_(vectors.model()),
        target_(target),
        chained_(chained),
        only_(only),
        first_(chained ? model_.input_count() : only.value_or(model_.input_count())),
        last_(only.value_or(model_.size() - 1)),
        network_(chained ? try_deploy(target, model_) : std::nullopt),
        devices_(model_.size()),
        refusals_(model_.size()) {
    // With a deployed network, only a directed case runs its layer alone.
    const auto runs_alone = [&](int layer) {
      return !network_ || std::any_of(cases.begin(), cases.end(),
                                      [&](size_t index) { return vectors.group_of(index).only_layer == layer; });
    };
    for_each_layer_in_parallel([&](int i) {
      try {
        if (runs_alone(i)) devices_[i] = target.prepare(model_, model_.layers[i]);
      } catch (const compiler::Unsupported& reason) {
        refusals_[i] = reason.what();
      }
    });
  }

  bool on_device(int layer) const {
    return refusals_[layer].empty() && (network_ ? network_->on_device[layer] : devices_[layer] != nullptr);
  }
  /// Why the device cannot run the layer, if it should.
  const std::string& refusal(int layer) const { return refusals_[layer]; }

  Case read_case(size_t index) const { return vectors_.read_case(index, chained_ ? std::nullopt : only_); }

  std::vector<ObservedLayer> run(const Case& golden) const {
    std::vector<ObservedLayer> observed(model_.size());
    const auto run_layer = [&](int i) {
      if (!golden.checks(i)) return;
      Inputs inputs;
      for (const int source : model_.layers[i].inputs)
        inputs.push_back(chained_ && observed[source].output ? &observed[source].output->tensor
                                                             : &golden.tensors[source]);
      observed[i].output = devices_[i] ? run_on(devices_[i], inputs, golden.tensors[i], model_.layers[i].quantization)
                                       : run_on_host(model_, i, inputs, golden);
      if (network_) observed[i].output->cycles.reset();
    };
    if (network_ && !golden.only_layer) {
      run_deployed(model_, *network_, golden, observed);
    } else if (chained_ || !target_.concurrent) {
      for (int i = first_; i <= last_; ++i) run_layer(i);
    } else {
      for_each_layer_in_parallel(run_layer);
    }
    return observed;
  }

 private:
  /// From the last layer back, since the late ones tend to be the long ones.
  void for_each_layer_in_parallel(const std::function<void(int)>& task) const {
    parallel_for(last_ - first_ + 1, [&](size_t i) { task(last_ - static_cast<int>(i)); });
  }

  const VectorFile& vectors_;
  const Model& model_;
  const Target& target_;
  bool chained_;
  std::optional<int> only_;
  int first_, last_;
  std::optional<DeviceNetwork> network_;
  std::vector<DeviceLayer> devices_;
  std::vector<std::string> refusals_;
};

/// Runs the first failure again while the target records it. Returns a note for the report.
std::string record_failure(const VectorFile& vectors, const Target& target, bool chained, const Report& report) {
  const LayerResult* wrong = report.first_wrong();
  if (wrong == nullptr || !wrong->first) return "No layer failed, so no waveform was written.";
  const int layer = vectors.model().find_layer(wrong->name);
  const size_t index = vectors.find_case(wrong->first->case_name);
  const Target recorder = target.recording(layer);
  const Runner runner(vectors, recorder, chained, layer, {&index, 1});
  runner.run(runner.read_case(index));
  return fmt::format("The waveform is of {} in case {}.", wrong->name, wrong->first->case_name);
}

}  // namespace

Report cosimulate(const VectorFile& vectors, const Target& target, const CosimOptions& options) {
  vectors.require_cases();
  const Model& model = vectors.model();
  const std::optional<int> only = options.layer.empty() ? std::nullopt : std::optional(model.find_layer(options.layer));
  const int last = only.value_or(model.size() - 1);
  const std::vector<size_t> picked = options.shard.pick(vectors.case_count());
  const Runner runner(vectors, target, options.chained, only, picked);

  std::map<int, LayerResult> results;
  bool on_device = false;
  std::string first_refusal;
  for (int i = only.value_or(model.input_count()); i <= last; ++i) {
    if (std::none_of(picked.begin(), picked.end(), [&](size_t index) { return vectors.group_of(index).checks(i); }))
      continue;
    results[i] = start_result(model.layers[i], runner.on_device(i) ? target.name : kHost);
    if (!runner.refusal(i).empty()) {
      results[i].note = fmt::format("{} cannot run it exactly: {}", target.name, runner.refusal(i));
      first_refusal = first_refusal.empty() ? ": " + runner.refusal(i) : first_refusal;
    }
    on_device = on_device || runner.on_device(i);
  }
  require(on_device, "{} runs none of these layers, so nothing would be checked{}", target.name, first_refusal);

  Judge judge(vectors, options.chained ? Feed::chained : Feed::golden, results);
  Progress progress("cases", picked.size());
  for (const size_t index : picked) {
    progress.step();
    if (only && !vectors.group_of(index).checks(*only)) continue;
    const Case golden = runner.read_case(index);
    judge.add_case(index, golden, runner.run(golden));
  }
  Report report = judge.finish(std::string(target.name));
  report.is_partial = options.partial;
  for (LayerResult& layer : report.layers) {
    // What the host computed in its place only fed the later layers.
    if (layer.ran_on != kHost || layer.status == Status::fail) continue;
    if (!runner.refusal(model.find_layer(layer.name)).empty()) layer.status = Status::refused;
    if (layer.status != Status::inherited) layer.elements = layer.cases = 0;
  }
  if (!target.note.empty()) report.notes.push_back(target.note);
  if (target.recording) report.notes.push_back(record_failure(vectors, target, options.chained, report));
  return report;
}

}  // namespace goldvec
