#include "goldvec/golden/check/judge.hpp"

#include <deque>

#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/ops/operators.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

/// The layer's inputs among `tensors`; empty if those are the golden ones.
Inputs wrong_inputs(const Layer& layer, const Inputs& tensors, const Case& golden) {
  Inputs inputs;
  for (const int source : layer.inputs) inputs.push_back(tensors[source]);
  return inputs == inputs_of(layer, golden.tensors) ? Inputs{} : inputs;
}

/// The sums come before the outputs, so where they are wrong they tell the layer's story.
LayerResult merged(LayerResult output, LayerResult sums) {
  const bool sums_lead =
      sums.status == Status::fail || (sums.status == Status::inherited && output.status == Status::pass);
  const int64_t sum_elements = sums.elements;
  const int64_t sum_mismatches = sums.mismatches;
  const int64_t elements = output.elements + sum_elements;
  const int64_t mismatches = output.mismatches + sum_mismatches;
  LayerResult result = std::move(sums_lead ? sums : output);
  result.elements = elements;
  result.mismatches = mismatches;
  result.sum_elements = sum_elements;
  result.sum_mismatches = sum_mismatches;
  return result;
}

}  // namespace

LayerResult start_result(const Layer& layer, std::string_view ran_on) {
  return {layer.name, std::string(layer.op->name), std::string(ran_on), ran_on == kHost ? Status::host : Status::pass};
}

Judge::Judge(const VectorFile& vectors, Feed feed, const std::map<int, LayerResult>& results)
    : model_(vectors.model()), feed_(feed) {
  for (const auto& [index, result] : results)
    judges_.emplace(index, Judges{{vectors, index, Shown::outputs, feed, result, spool_},
                                  {vectors, index, Shown::sums, feed, result, spool_},
                                  result.ran_on != kHost});
}

void Judge::add_case(size_t case_index, const Case& golden, std::span<const ObservedLayer> observed) {
  // What the device's next layer would read: the very golden tensor where that is right. A layer that was not
  // observed is assumed to work, on whatever it was given.
  Inputs device_tensors;
  std::deque<Tensor> inferred;
  const auto device = std::make_shared<DeviceCase>(DeviceCase{case_index});
  const int last = judges_.rbegin()->first;
  for (int i = 0; i < model_.size(); ++i) {
    const Tensor* tensor = &golden.tensors[i];
    if (feed_ != Feed::golden && golden.checks(i) && !tensor->empty() && i < last) {
      const Inputs inputs = wrong_inputs(model_.layers[i], device_tensors, golden);
      const Tensor* own = observed[i].output ? &observed[i].output->tensor : tensor;
      if (!observed[i].output && !inputs.empty())
        own = &inferred.emplace_back(engine::run_layer(model_, model_.layers[i], inputs));
      if (own != tensor && *own != *tensor) {
        tensor = own;
        device->wrong_tensors[i] = spool_.put(std::as_bytes(own->bytes()));
      }
    }
    device_tensors.push_back(tensor);
  }
  std::vector<int> due;
  bool has_device_output = false;
  for (auto& [index, judges] : judges_) {
    if (!observed[index].output && !observed[index].sums) continue;
    due.push_back(index);
    ++judges.cases;
    has_device_output = has_device_output || is_of_device(index);
  }
  cases_ += has_device_output ? 1 : 0;
  parallel_for(due.size(), [&](size_t slot) {
    const int i = due[slot];
    const Inputs inputs = wrong_inputs(model_.layers[i], device_tensors, golden);
    if (observed[i].output) judges_.at(i).output.add(device, golden.tensors[i], *observed[i].output, inputs);
    if (observed[i].sums) judges_.at(i).sums.add(device, golden_sums(model_, golden, i), *observed[i].sums, inputs);
  });
}

bool Judge::is_of_device(int layer) const {
  return judges_.at(layer).is_on_device && (!model_.is_input(layer) || model_.is_input(judges_.rbegin()->first));
}

bool Judge::wants_wrong_events(int layer, Shown part) {
  return judges_.contains(layer) && judges_.at(layer).of(part).wants_wrong_events();
}

void Judge::add_counted(CaseRange events, int layer, Shown part, const Tensor& expected, const Tensor& actual,
                        const Layout& layout) {
  if (judges_.contains(layer)) judges_.at(layer).of(part).add_counted(events, expected, actual, layout);
}

void Judge::count_cases(CaseRange events, std::span<const int> layers) {
  bool has_device_output = false;
  for (auto& [index, judges] : judges_) {
    if (std::count(layers.begin(), layers.end(), index) == 0) continue;
    judges.cases += static_cast<int64_t>(events.count);
    has_device_output = has_device_output || is_of_device(index);
  }
  cases_ += has_device_output ? static_cast<int64_t>(events.count) : 0;
}

Report Judge::finish(const std::string& subject) {
  Report report{
      .subject = subject, .model = model_.name, .random_weights = model_.has_random_weights(), .cases = cases_};
  report.layers.resize(judges_.size());
  std::vector<std::pair<Judges*, LayerResult*>> failed;
  const auto finish_layer = [](Judges& judges, LayerResult& result) {
    result = merged(judges.output.finish(), judges.sums.finish());
    result.cases = judges.cases;
  };
  // A lone failing layer then has all the threads to itself.
  auto result = report.layers.begin();
  for (auto& [index, judges] : judges_) {
    if (judges.output.has_failed() || judges.sums.has_failed()) {
      failed.emplace_back(&judges, &*result++);
    } else {
      finish_layer(judges, *result++);
    }
  }
  parallel_for(failed.size(), [&](size_t i) { finish_layer(*failed[i].first, *failed[i].second); });
  return report;
}

}  // namespace goldvec
