#include "goldvec/golden/check/layer_judge.hpp"

#include "goldvec/sim/engine/engine.hpp"

namespace goldvec {
namespace {

/// Causes are sought on this many of a layer's failing cases, and then held against all the others.
constexpr size_t kFailuresInMemory = 8;

Tensor read_spooled(const Spool& spool, Spool::Slot slot, Shape shape, Storage storage) {
  Tensor tensor(shape, storage);
  spool.get(slot, tensor.data());
  return tensor;
}

}  // namespace

LayerJudge::LayerJudge(const VectorFile& vectors, int index, Shown part, Feed feed, LayerResult result, Spool& spool)
    : vectors_(vectors),
      model_(vectors.model()),
      layer_(model_.layers[index]),
      index_(index),
      part_(part),
      feed_(feed),
      spool_(spool),
      result_(std::move(result)) {}

NumberFormat LayerJudge::format() const {
  return part_ == Shown::sums ? NumberFormat::of(layer_.sum_storage()) : layer_.quantization.format();
}

Tensor LayerJudge::compute(const Inputs& inputs) const {
  return part_ == Shown::sums ? engine::accumulate(model_, layer_, inputs) : engine::run_layer(model_, layer_, inputs);
}

Tensor LayerJudge::golden_of(const Case& golden) const {
  return part_ == Shown::sums ? golden_sums(model_, golden, index_) : golden.tensors[index_];
}

bool LayerJudge::takes_room_for(size_t case_index, bool is_right) {
  if (!vectors_.group_of(case_index).stack) return true;
  size_t& kept = is_right ? right_events_kept_ : wrong_events_kept_;
  const bool has_room = kept < kMostEventsKept;
  kept += has_room ? 1 : 0;
  has_dropped_events_ = has_dropped_events_ || !has_room;
  return has_room;
}

void LayerJudge::add_counted(CaseRange events, const Tensor& expected, const Tensor& actual, const Layout& layout) {
  const int64_t wrong = expected == actual ? 0 : count_differences(expected, actual);
  result_.cases += static_cast<int64_t>(events.count);
  result_.elements += std::ssize(expected);
  result_.mismatches += wrong;
  has_dropped_events_ = has_dropped_events_ || wrong > 0;
  for (size_t index = events.first; wrong == 0 && index < events.end() && takes_room_for(index, true); ++index)
    sightings_.push_back({.device = std::make_shared<DeviceCase>(DeviceCase{index}), .layout = layout});
}

void LayerJudge::keep_wrong(Sighting& sighting, const Observed& observed) {
  const std::map<int, Spool::Slot>& spooled = sighting.device->wrong_tensors;
  const bool is_spooled = part_ == Shown::outputs && spooled.contains(index_);
  sighting.actual = is_spooled ? spooled.at(index_) : spool_.put(std::as_bytes(observed.tensor.bytes()));
  if (!observed.stream.empty()) sighting.stream = spool_.put(std::as_bytes(observed.stream.bytes()));
}

void LayerJudge::note_first(const DeviceCase& device, const ErrorMap& errors, const Tensor& expected,
                            const Observed& observed) {
  if (result_.first || !errors.first) return;
  const size_t at = layer_.shape.index(*errors.first);
  result_.first = {vectors_.case_name(device.index), *errors.first, expected[at], observed.tensor[at],
                   part_ == Shown::sums};
  if (observed.defect && observed.defect->shown.contains(at)) result_.first->actual = observed.defect->shown.at(at);
}

void LayerJudge::add(const std::shared_ptr<const DeviceCase>& device, const Tensor& expected, const Observed& observed,
                     const Inputs& wrong_inputs) {
  ++result_.cases;
  result_.elements += std::ssize(expected);
  if (!result_.cycles) result_.cycles = observed.cycles;
  const bool is_right = !observed.defect && observed.tensor == expected;
  if (!takes_room_for(device->index, is_right) && (!observed.defect || defect_)) {
    result_.mismatches +=
        count_differences(expected, observed.tensor) + (observed.defect ? observed.defect->surplus : 0);
    return;
  }
  Sighting& sighting = sightings_.emplace_back(Sighting{.device = device,
                                                        .has_wrong_inputs = !wrong_inputs.empty(),
                                                        .layout = observed.layout,
                                                        .prefilled = observed.prefilled});
  if (is_right) return;

  keep_wrong(sighting, observed);
  ErrorMap errors = map_errors(expected, observed.tensor);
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
    const ErrorMap own_errors = map_errors(compute(wrong_inputs), observed.tensor);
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

Tensor LayerJudge::device_tensor(const DeviceCase& device, int layer) const {
  const auto wrong = device.wrong_tensors.find(layer);
  if (wrong == device.wrong_tensors.end()) return vectors_.read_tensor({device.index}, layer);
  return read_spooled(spool_, wrong->second, model_.layers[layer].shape, model_.layers[layer].storage());
}

Leftover LayerJudge::leftover(const DeviceCase& device, int kind) const {
  if (kind == 0 || kind == Leftover::kOfFirstCase) {
    for (size_t step = 0; !model_.is_input(index_) && step < device.index; ++step) {
      const size_t earlier = kind == 0 ? device.index - 1 - step : step;
      if (vectors_.group_of(earlier).checks(index_))
        return {"case " + vectors_.case_name(earlier), golden_of(vectors_.read_case(earlier, index_))};
    }
  } else if (part_ == Shown::outputs && index_ >= kind) {
    return {"layer " + model_.layers[index_ - kind].name, device_tensor(device, index_ - kind)};
  }
  return {};
}

Evidence LayerJudge::load(const Sighting& sighting, bool on_device_inputs) const {
  const DeviceCase& device = *sighting.device;
  Case golden = vectors_.read_case(device.index, index_);
  Evidence evidence{.inputs = {}, .expected = golden_of(golden), .actual = {}, .layout = sighting.layout};
  evidence.actual =
      sighting.actual ? read_spooled(spool_, *sighting.actual, layer_.shape, format().storage()) : evidence.expected;
  if (sighting.prefilled) evidence.prefill = complement(evidence.expected, format());
  const bool is_fed_wrongly = on_device_inputs && sighting.has_wrong_inputs;
  for (const int source : model_.is_input(index_) ? std::vector{index_} : layer_.inputs)
    evidence.inputs.push_back(is_fed_wrongly ? device_tensor(device, source) : golden.tensors[source]);
  if (is_fed_wrongly) evidence.expected = compute(evidence.input_pointers());
  if (model_.is_input(index_) || layer_.inputs[0] == 0) evidence.pixels = std::move(golden.pixels);
  if (sighting.stream) {
    const Storage storage = format().storage();
    evidence.stream.resize(sighting.stream->bytes / storage.bytes, storage);
    spool_.get(*sighting.stream, evidence.stream.data());
  } else {
    evidence.stream = Slots(sighting.layout, layer_.shape).arrange(evidence.actual);
  }
  evidence.leftover = [this, &device](int kind) { return leftover(device, kind); };
  return evidence;
}

Testimony LayerJudge::testimony(Outcome sought, bool on_device_inputs) const {
  Testimony testimony{part_, {}};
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

void LayerJudge::find_causes() {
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

void LayerJudge::explain_lack_of_cause() {
  const auto is_wrong = [](const Sighting& sighting) { return sighting.outcome == Outcome::wrong; };
  const auto wrong = static_cast<size_t>(std::count_if(sightings_.begin(), sightings_.end(), is_wrong));
  const auto add_note = [&](const std::string& note) { result_.note += (result_.note.empty() ? "" : "; ") + note; };
  if (2 * wrong <= sightings_.size() && !has_dropped_events_)
    add_note(fmt::format("the error is intermittent: it shows in {} of {} cases, and no known fault gives them all",
                         wrong, sightings_.size()));
  // Some known fault or other fits a few wrong elements by chance.
  constexpr int64_t kLeastErrors = 4;
  if (result_.errors->count < kLeastErrors) return;
  const Sighting& first = *std::find_if(sightings_.begin(), sightings_.end(), is_wrong);
  const std::vector<Cause> alone = diagnose(model_, layer_, Testimony{part_, {load(first, seems_chained_)}});
  if (!alone.empty())
    add_note(fmt::format("{} explains case {}, but not all the others", alone[0].id,
                         vectors_.case_name(first.device->index)));
}

LayerResult LayerJudge::finish() {
  if (has_failed()) find_causes();
  if (has_dropped_events_ && result_.status != Status::pass) {
    result_.note += fmt::format("{}every event was compared, and {} of them were looked at for a cause",
                                result_.note.empty() ? "" : "; ", sightings_.size());
  }
  return std::move(result_);
}

Tensor golden_sums(const Model& model, const Case& golden, int index) {
  if (!golden.accumulators.empty() && !golden.accumulators[index].empty()) return golden.accumulators[index];
  const Layer& layer = model.layers[index];
  return engine::accumulate(model, layer, inputs_of(layer, golden.tensors), golden.count);
}

}  // namespace goldvec
