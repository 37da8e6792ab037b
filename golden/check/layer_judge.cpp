#include "goldvec/golden/check/layer_judge.hpp"

#include "goldvec/sim/engine/engine.hpp"

namespace goldvec {
namespace {

/// Causes are sought on this many of a layer's failing cases, and then held against all the others.
constexpr size_t kFailuresInMemory = 8;

template <class T>
Hwc<T> read_spooled(const Spool& spool, Spool::Slot slot, Shape shape) {
  Hwc<T> tensor = make_tensor<T>(shape);
  spool.get(slot, tensor.data());
  return tensor;
}

}  // namespace

template <class T>
LayerJudge<T>::LayerJudge(const VectorFile& vectors, int index, Feed feed, LayerResult result, Spool& spool)
    : vectors_(vectors),
      model_(vectors.model()),
      layer_(model_.layers[index]),
      index_(index),
      feed_(feed),
      spool_(spool),
      result_(std::move(result)) {}

template <class T>
Hwc<T> LayerJudge<T>::compute(const Inputs& inputs) const {
  if constexpr (std::is_same_v<T, int8_t>) {
    return engine::run_layer(model_, layer_, inputs);
  } else {
    return engine::accumulate(model_, layer_, inputs);
  }
}

template <class T>
Hwc<T> LayerJudge<T>::golden_of(const Case& golden) const {
  if constexpr (std::is_same_v<T, int8_t>) {
    return golden.tensors[index_];
  } else {
    return golden_sums(model_, golden, index_);
  }
}

template <class T>
void LayerJudge<T>::keep_wrong(Sighting& sighting, const Observed<T>& observed) {
  const std::map<int, Spool::Slot>& spooled = sighting.device->wrong_tensors;
  const bool is_spooled = std::is_same_v<T, int8_t> && spooled.contains(index_);
  sighting.actual = is_spooled ? spooled.at(index_) : spool_.put(std::as_bytes(elements(observed.tensor)));
  if (!observed.stream.empty()) sighting.stream = spool_.put(std::as_bytes(std::span(observed.stream)));
}

template <class T>
void LayerJudge<T>::note_first(const DeviceCase& device, const ErrorMap& errors, const Hwc<T>& expected,
                               const Observed<T>& observed) {
  if (result_.first || !errors.first) return;
  const size_t at = layer_.shape.index(*errors.first);
  result_.first = {vectors_.cases()[device.index].name, *errors.first,
                   static_cast<double>(number_of(expected.flat(at), layer_.quantization)),
                   number_of(observed.tensor.flat(at), layer_.quantization), std::is_same_v<T, int32_t>};
  if (observed.defect && observed.defect->shown.contains(at)) result_.first->actual = observed.defect->shown.at(at);
}

template <class T>
void LayerJudge<T>::add(const std::shared_ptr<const DeviceCase>& device, const Hwc<T>& expected,
                        const Observed<T>& observed, const Inputs& wrong_inputs) {
  Sighting& sighting = sightings_.emplace_back(Sighting{.device = device,
                                                        .has_wrong_inputs = !wrong_inputs.empty(),
                                                        .layout = observed.layout,
                                                        .prefilled = observed.prefilled});
  ++result_.cases;
  result_.elements += std::ssize(expected);
  if (!result_.cycles) result_.cycles = observed.cycles;
  if (!observed.defect && identical(observed.tensor, expected)) return;

  keep_wrong(sighting, observed);
  ErrorMap errors = map_errors(expected, observed.tensor, layer_.quantization);
  result_.mismatches += errors.count + (observed.defect ? observed.defect->surplus : 0);
  note_first(*device, errors, expected, observed);
  if (observed.defect) {
    sighting.outcome = Outcome::defective;
    result_.status = Status::fail;
    if (defect_) return;
    defect_ = observed.defect;
    result_.errors = errors;
    return;
  }
  const bool is_first_failure = result_.status != Status::fail;
  if (!wrong_inputs.empty()) {
    const ErrorMap own_errors = map_errors(compute(wrong_inputs), observed.tensor, layer_.quantization);
    if (own_errors.count == 0) {
      sighting.outcome = Outcome::inherited;
      if (is_first_failure) result_.status = Status::inherited;
      if (!result_.errors) result_.errors = errors;
      return;
    }
    if (is_first_failure) seems_chained_ = feed_ == Feed::chained || own_errors.count <= errors.count;
    if (seems_chained_) errors = own_errors;
  }
  sighting.outcome = Outcome::wrong;
  result_.status = Status::fail;
  if (is_first_failure) result_.errors = errors;
  if (result_.note.empty()) result_.note = observed.note;
}

template <class T>
Tensor LayerJudge<T>::device_tensor(const DeviceCase& device, int layer) const {
  const auto wrong = device.wrong_tensors.find(layer);
  if (wrong == device.wrong_tensors.end()) return vectors_.read_tensor(device.index, layer);
  return read_spooled<int8_t>(spool_, wrong->second, model_.layers[layer].shape);
}

template <class T>
Leftover<T> LayerJudge<T>::leftover(const DeviceCase& device, int kind) const {
  if (kind == 0 || kind == Leftover<T>::kOfFirstCase) {
    const std::vector<CaseInfo>& cases = vectors_.cases();
    for (size_t step = 0; index_ > 0 && step < device.index; ++step) {
      const size_t earlier = kind == 0 ? device.index - 1 - step : step;
      if (cases[earlier].checks(index_))
        return {"case " + cases[earlier].name, golden_of(vectors_.read_case(earlier, index_))};
    }
  } else if constexpr (std::is_same_v<T, int8_t>) {
    if (index_ >= kind) return {"layer " + model_.layers[index_ - kind].name, device_tensor(device, index_ - kind)};
  }
  return {};
}

template <class T>
Evidence<T> LayerJudge<T>::load(const Sighting& sighting, bool on_device_inputs) const {
  const DeviceCase& device = *sighting.device;
  Case golden = vectors_.read_case(device.index, index_);
  Evidence<T> evidence{.inputs = {}, .expected = golden_of(golden), .actual = {}, .layout = sighting.layout};
  evidence.actual = sighting.actual ? read_spooled<T>(spool_, *sighting.actual, layer_.shape) : evidence.expected;
  if (sighting.prefilled) evidence.prefill = complement(evidence.expected);
  const bool is_fed_wrongly = on_device_inputs && sighting.has_wrong_inputs;
  for (const int source : index_ == 0 ? std::vector{0} : layer_.inputs)
    evidence.inputs.push_back(is_fed_wrongly ? device_tensor(device, source) : golden.tensors[source]);
  if (is_fed_wrongly) evidence.expected = compute(evidence.input_pointers());
  if (index_ == 0 || layer_.inputs[0] == 0) evidence.pixels = std::move(golden.pixels);
  if (sighting.stream) {
    evidence.stream.resize(sighting.stream->bytes / sizeof(T));
    spool_.get(*sighting.stream, evidence.stream.data());
  } else {
    evidence.stream = Slots(sighting.layout, layer_.shape).arrange(evidence.actual.data());
  }
  evidence.leftover = [this, &device](int kind) { return leftover(device, kind); };
  return evidence;
}

template <class T>
Testimony<T> LayerJudge<T>::testimony(Outcome sought, bool on_device_inputs) const {
  Testimony<T> testimony;
  // Cases that passed come first, and of those the directed ones, since they refute the most.
  std::vector<const Sighting*> others;
  for (const Sighting& sighting : sightings_) {
    if (sighting.outcome == sought && testimony.failures.size() < kFailuresInMemory) {
      testimony.failures.push_back(load(sighting, on_device_inputs));
    } else {
      others.push_back(&sighting);
    }
  }
  std::reverse(others.begin(), others.end());
  std::stable_partition(others.begin(), others.end(),
                        [](const Sighting* each) { return each->outcome == Outcome::right; });
  testimony.other_count = others.size();
  testimony.other = [this, others, on_device_inputs](size_t i) { return load(*others[i], on_device_inputs); };
  return testimony;
}

template <class T>
void LayerJudge<T>::find_causes() {
  if (defect_) {
    result_.note = defect_->message;
    if (defect_->is_of_size()) result_.causes = diagnose_stream(model_, layer_, testimony(Outcome::defective, false));
    if (result_.causes.empty()) result_.causes = {defect_->cause};
    return;
  }
  result_.causes = diagnose(model_, layer_, testimony(Outcome::wrong, seems_chained_));
  const bool inputs_are_open = feed_ == Feed::unknown && std::any_of(sightings_.begin(), sightings_.end(),
                                                                     std::mem_fn(&Sighting::has_wrong_inputs));
  if (result_.causes.empty() && inputs_are_open)
    result_.causes = diagnose(model_, layer_, testimony(Outcome::wrong, !seems_chained_));
  if (result_.causes.empty() && sightings_.size() > 1) explain_lack_of_cause();
}

template <class T>
void LayerJudge<T>::explain_lack_of_cause() {
  const auto is_wrong = [](const Sighting& sighting) { return sighting.outcome == Outcome::wrong; };
  const auto wrong = static_cast<size_t>(std::count_if(sightings_.begin(), sightings_.end(), is_wrong));
  const auto add_note = [&](const std::string& note) { result_.note += (result_.note.empty() ? "" : "; ") + note; };
  if (2 * wrong <= sightings_.size())
    add_note(fmt::format("the error is intermittent: it shows in {} of {} cases, and no known fault gives them all",
                         wrong, sightings_.size()));
  // Some known fault or other fits a few wrong elements by chance.
  constexpr int64_t kLeastErrors = 4;
  if (result_.errors->count < kLeastErrors) return;
  const Sighting& first = *std::find_if(sightings_.begin(), sightings_.end(), is_wrong);
  const std::vector<Cause> alone = diagnose(model_, layer_, Testimony<T>{{load(first, seems_chained_)}});
  if (!alone.empty())
    add_note(fmt::format("{} explains case {}, but not all the others", alone[0].id,
                         vectors_.cases()[first.device->index].name));
}

template <class T>
LayerResult LayerJudge<T>::finish() {
  if (has_failed()) find_causes();
  return std::move(result_);
}

Accumulators golden_sums(const Model& model, const Case& golden, int layer) {
  const bool are_stored = !golden.accumulators.empty() && golden.accumulators[layer].size() > 0;
  return are_stored ? golden.accumulators[layer]
                    : engine::accumulate(model, model.layers[layer], inputs_of(model.layers[layer], golden.tensors));
}

template class LayerJudge<int8_t>;
template class LayerJudge<int32_t>;

}  // namespace goldvec
