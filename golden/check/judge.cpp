#include "goldvec/golden/check/judge.hpp"

#include <deque>

#include "goldvec/golden/diagnose/diagnose.hpp"
#include "goldvec/sim/engine/engine.hpp"
#include "goldvec/sim/ops/operator.hpp"
#include "goldvec/sim/support/parallel.hpp"

namespace goldvec {
namespace {

/// A layer's causes must fit this many of its failing cases, and as many that passed.
constexpr size_t kMostEvidence = 8;

int64_t count_differences(const Tensor& a, const Tensor& b) {
  return std::inner_product(a.data(), a.data() + a.size(), b.data(), int64_t{0}, std::plus{}, std::not_equal_to{});
}

Inputs select_inputs(const Layer& layer, const Inputs& tensors) {
  Inputs inputs;
  for (const int source : layer.inputs) inputs.push_back(tensors[source]);
  return inputs;
}

}  // namespace

LayerResult start_result(const Layer& layer, std::string_view ran_on) {
  return {layer.name, std::string(layer.op->name), std::string(ran_on), ran_on == kHost ? Status::host : Status::pass};
}

Tensor complement(const Tensor& golden) {
  Tensor result = make_tensor(shape_of(golden));
  std::transform(golden.data(), golden.data() + golden.size(), result.data(),
                 [](int8_t byte) { return static_cast<int8_t>(~byte); });
  return result;
}

Judge::Judge(const VectorFile& vectors, Feed feed, const std::map<int, LayerResult>& results)
    : vectors_(vectors), model_(vectors.model()), feed_(feed) {
  for (const auto& [index, result] : results) records_.emplace(index, Record{result});
}

void Judge::add_case(size_t case_index, const Case& golden, std::span<const std::optional<Observed>> observed) {
  ++cases_;
  // What the device's next layer would read: the very golden tensor where that is right. A layer that was not
  // observed is assumed to work, on whatever it was given.
  Inputs device_tensors;
  std::deque<Tensor> inferred;
  const int last = records_.rbegin()->first;
  for (int i = 0; i < model_.size(); ++i) {
    const Layer& layer = model_.layers[i];
    const Tensor* tensor = &golden.tensors[i];
    if (feed_ != Feed::golden && golden.checks(i) && tensor->size() > 0 && i < last) {
      const Inputs inputs = select_inputs(layer, device_tensors);
      if (observed[i] && !identical(observed[i]->tensor, *tensor)) tensor = &observed[i]->tensor;
      if (!observed[i] && inputs != inputs_of(layer, golden.tensors))
        tensor = &inferred.emplace_back(engine::run_layer(model_, layer, inputs));
    }
    device_tensors.push_back(tensor);
  }
  std::vector<int> due;
  for (const auto& entry : records_) {
    if (observed[entry.first]) due.push_back(entry.first);
  }
  parallel_for(due.size(), [&](size_t i) {
    judge(records_.at(due[i]), due[i], case_index, golden, *observed[due[i]], device_tensors);
  });
}

Evidence Judge::golden_evidence(const Case& golden, int index) const {
  const Layer& layer = model_.layers[index];
  Evidence evidence{{}, golden.tensors[index], golden.tensors[index]};
  for (const int source : index == 0 ? std::vector{0} : layer.inputs) evidence.inputs.push_back(golden.tensors[source]);
  if (index == 0 || layer.inputs[0] == 0) evidence.pixels = golden.pixels;
  return evidence;
}

void Judge::judge(Record& record, int index, size_t case_index, const Case& golden, const Observed& observed,
                  const Inputs& device_tensors) const {
  const Layer& layer = model_.layers[index];
  const Tensor& expected = golden.tensors[index];
  const Tensor& actual = observed.tensor;
  const Inputs device_inputs = select_inputs(layer, device_tensors);
  const bool inputs_right = device_inputs == inputs_of(layer, golden.tensors);
  LayerResult& result = record.result;
  result.elements += std::ssize(expected);
  if (!result.cycles) result.cycles = observed.cycles;
  if (!observed.defect && identical(actual, expected)) {
    if (inputs_right) record.passed_cases.push_back(case_index);
    return;
  }
  ErrorMap errors = map_errors(expected, actual, layer.quantization);
  result.mismatches += errors.count + (observed.defect ? observed.defect->surplus : 0);
  if (!result.first && errors.first) {
    const size_t at = layer.shape.index(*errors.first);
    result.first = {golden.name, *errors.first, layer.quantization.value(expected.flat(at)),
                    layer.quantization.value(actual.flat(at))};
    if (observed.defect && observed.defect->shown.contains(at)) result.first->actual = observed.defect->shown.at(at);
  }
  if (observed.defect) {
    if (!record.defective)
      result = {result.name,
                result.op,
                result.ran_on,
                Status::fail,
                observed.defect->message,
                result.elements,
                result.mismatches,
                result.first,
                observed.defect->causes,
                errors,
                result.cycles};
    record.defective = true;
    return;
  }

  Evidence evidence = golden_evidence(golden, index);
  evidence.actual = actual;
  evidence.layout = observed.layout;
  evidence.stream =
      observed.stream.empty() ? std::vector(actual.data(), actual.data() + actual.size()) : observed.stream;
  if (observed.prefilled) evidence.prefill = complement(expected);
  // Two alternating buffers would leave the input, or the input's input.
  for (int earlier = index - 1; !observed.prefilled && earlier >= std::max(0, index - 2); --earlier) {
    if (device_tensors[earlier]->size() > 0)
      evidence.leftovers.emplace_back("layer " + model_.layers[earlier].name, *device_tensors[earlier]);
  }
  std::optional<Evidence> alternative;
  if (!inputs_right) {
    Evidence chained = evidence;
    for (size_t i = 0; i < device_inputs.size(); ++i) chained.inputs[i] = *device_inputs[i];
    chained.expected = engine::run_layer(model_, layer, device_inputs);
    if (identical(chained.expected, actual)) {
      if (result.status != Status::fail) result.status = Status::inherited;
      if (!result.errors) result.errors = errors;
      return;
    }
    if (feed_ == Feed::chained || count_differences(chained.expected, actual) <= errors.count)
      std::swap(chained, evidence);
    if (feed_ == Feed::unknown) alternative = std::move(chained);
    errors = map_errors(evidence.expected, actual, layer.quantization);
  }
  if (result.status != Status::fail) result.errors = errors;
  if (result.note.empty()) result.note = observed.note;
  result.status = Status::fail;
  if (record.failures.size() == kMostEvidence) return;
  if (alternative && record.alternatives.size() == record.failures.size())
    record.alternatives.push_back(std::move(*alternative));
  record.failures.push_back(std::move(evidence));
  record.failed_cases.push_back(case_index);
}

void Judge::find_causes(Record& record, int index) const {
  const std::vector<CaseInfo>& cases = vectors_.cases();
  for (size_t i = 0; index > 0 && i < record.failures.size(); ++i) {
    const auto before = std::make_reverse_iterator(cases.begin() + static_cast<ptrdiff_t>(record.failed_cases[i]));
    const auto previous = std::find_if(before, cases.rend(), [&](const CaseInfo& info) { return info.checks(index); });
    if (previous == cases.rend() || record.failures[i].prefill.size() > 0) continue;
    record.failures[i].leftovers.emplace_back("case " + previous->name,
                                              vectors_.read_case(cases.rend() - previous - 1, index).tensors[index]);
  }
  const auto passes = [&] {
    // Directed cases, which come last, tell faults apart best.
    std::vector<Evidence> evidence;
    for (auto i = record.passed_cases.rbegin(); i != record.passed_cases.rend() && evidence.size() < kMostEvidence;
         ++i) {
      evidence.push_back(golden_evidence(vectors_.read_case(*i, index), index));
    }
    return evidence;
  };
  for (const auto* evidence : {&record.failures, &record.alternatives}) {
    if (record.result.causes.empty() && !evidence->empty())
      record.result.causes = diagnose(model_, model_.layers[index], *evidence, passes);
  }
  // A dump may be wrong in different ways from case to case, as when only the first has nothing stale to hold.
  if (record.result.causes.empty() && record.failures.size() > 1) {
    const std::vector<Cause> first = diagnose(model_, model_.layers[index], std::span(record.failures).first(1));
    if (!first.empty())
      record.result.note =
          fmt::format("{} explains case {}, but not all the others", first[0].id, cases[record.failed_cases[0]].name);
  }
}

Report Judge::finish(const std::string& subject) {
  std::vector<int> failed;
  for (const auto& [index, record] : records_) {
    if (!record.failures.empty() && !record.defective) failed.push_back(index);
  }
  parallel_for(failed.size(), [&](size_t i) { find_causes(records_.at(failed[i]), failed[i]); });
  Report report{
      .subject = subject, .model = model_.name, .random_weights = model_.has_random_weights(), .cases = cases_};
  for (auto& entry : records_) report.layers.push_back(std::move(entry.second.result));
  return report;
}

}  // namespace goldvec
