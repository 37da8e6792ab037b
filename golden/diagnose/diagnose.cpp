#include "goldvec/golden/diagnose/diagnose.hpp"

#include <deque>

#include "goldvec/golden/faults/replay.hpp"
#include "goldvec/golden/faults/stream_faults.hpp"

namespace goldvec {
namespace {

/// Tests behaviours against one piece of evidence: first on a few elements, which is nearly always enough to say no.
class Witness {
 public:
  Witness(const Model& model, const Layer& layer, const Evidence& evidence)
      : actual_(evidence.actual), replay_(model, layer, evidence.input_pointers(), evidence.pixels) {
    constexpr size_t kSamples = 24;
    const size_t size = actual_.size();
    const int8_t* actual = actual_.data();
    for (size_t part = 0; part < kSamples; ++part) {
      const size_t end = size * (part + 1) / kSamples;
      const size_t start = size * part / kSamples;
      const size_t wrong = std::mismatch(actual + start, actual + end, evidence.expected.data() + start).first - actual;
      if (wrong < end) samples_.push_back(wrong);
    }
    for (uint64_t i = 1; i <= kSamples; ++i) samples_.push_back(i * 2654435761 % size);
  }

  bool agrees_on_samples(const Behaviour& behaviour) {
    for (auto sample = samples_.begin(); sample != samples_.end(); ++sample) {
      if (replay_.at(behaviour, *sample) == actual_.data()[*sample]) continue;
      // An element that refuted one behaviour is likely to refute the next.
      std::rotate(samples_.begin(), sample, sample + 1);
      return false;
    }
    return true;
  }

  bool agrees_everywhere(const Behaviour& behaviour) {
    const std::vector<size_t> wrong = replay_.differences(behaviour, actual_, 4);
    samples_.insert(samples_.begin(), wrong.begin(), wrong.end());
    return wrong.empty();
  }

 private:
  const Tensor& actual_;
  Replay replay_;
  std::vector<size_t> samples_;
};

class Jury {
 public:
  Jury(const Model& model, const Layer& layer, std::span<const Evidence> evidence) {
    for (const Evidence& each : evidence) witnesses_.emplace_back(model, layer, each);
  }

  bool accepts(const Behaviour& behaviour) {
    return std::all_of(witnesses_.begin(), witnesses_.end(),
                       [&](Witness& witness) { return witness.agrees_on_samples(behaviour); }) &&
           std::all_of(witnesses_.begin(), witnesses_.end(),
                       [&](Witness& witness) { return witness.agrees_everywhere(behaviour); });
  }

 private:
  std::deque<Witness> witnesses_;
};

void try_singles(std::span<const Fault> faults, bool rare, Jury& jury, std::vector<Cause>& fitting) {
  for (const Fault& fault : faults) {
    if ((fault.search == Fault::Search::last) == rare && jury.accepts(fault.behaviour()))
      fitting.push_back({fault.id, fault.fix, fault.behaviour()});
  }
}

void try_pairs(std::span<const Fault> all, Jury& jury, std::vector<Cause>& fitting) {
  std::vector<const Fault*> faults;
  for (const Fault& fault : all) {
    if (fault.search == Fault::Search::with_others && (fault.harmless.empty() || !fault.counted))
      faults.push_back(&fault);
  }
  // With the fault that changes the sums in the outer loop, they are computed once for all its partners.
  const auto stage_faults = std::stable_partition(
      faults.begin(), faults.end(), [](const Fault* fault) { return fault->behaviour().sums != SumRule{}; });
  for (auto first = faults.begin(); first != faults.end(); ++first) {
    const Behaviour alone = (*first)->behaviour();
    for (auto second = first + 1; second != faults.end(); ++second) {
      // Variants of two faults in the sums are too many and too costly to cross.
      const bool costly = second < stage_faults && !((*first)->counted && (*second)->counted);
      if (costly || ((*first)->family() == (*second)->family() && (*first)->family() != "unsigned" &&
                     (*first)->family() != "zero_point"))
        continue;
      Behaviour both = alone;
      (*second)->apply(both);
      if (jury.accepts(both))
        fitting.push_back({fmt::format("{}+{}", (*first)->id, (*second)->id),
                           fmt::format("{} {}", (*first)->fix, (*second)->fix), both});
    }
  }
}

/// The causes that `find` gives for every failure.
template <class Find>
std::vector<Cause> common_causes(std::span<const Evidence> failures, Find find) {
  std::vector<Cause> causes = find(failures[0]);
  for (const Evidence& evidence : failures.subspan(1)) {
    if (causes.empty()) break;
    const std::vector<Cause> here = find(evidence);
    std::erase_if(causes, [&](const Cause& cause) { return std::find(here.begin(), here.end(), cause) == here.end(); });
  }
  return causes;
}

}  // namespace

std::vector<Cause> diagnose_stream(const Tensor& expected, std::span<const int8_t> stream, const Layout& layout) {
  std::vector<Cause> causes;
  const std::vector<int8_t> right = Slots(layout, shape_of(expected)).arrange(expected.data());
  // Bytes that shift in prove nothing, so an offset must also mend errors elsewhere.
  const auto differs_inside = [&](int64_t offset) {
    const int64_t end = std::min(std::ssize(stream), std::ssize(right)) + std::min<int64_t>(offset, 0);
    int64_t count = 0;
    for (int64_t i = std::max<int64_t>(offset, 0); i < end && count < 4; ++i) count += stream[i] != right[i] ? 1 : 0;
    return count >= 4;
  };
  for (const StreamFault& fault : stream_faults(layout, shape_of(expected))) {
    if (fault.turns(expected, stream) && (fault.offset == 0 || differs_inside(fault.offset)))
      causes.push_back({fault.id, fault.fix});
  }
  return causes;
}

std::vector<Cause> diagnose(const Model& model, const Layer& layer, std::span<const Evidence> failures,
                            const std::function<std::vector<Evidence>()>& passes) {
  const std::vector<Fault> faults = faults_of(model, layer);
  Jury jury(model, layer, failures);
  std::vector<Cause> fitting;
  try_singles(faults, false, jury, fitting);
  const std::vector<Cause> misplaced =
      common_causes(failures, [](const Evidence& e) { return diagnose_stream(e.expected, e.stream, e.layout); });
  if (fitting.empty() && misplaced.empty()) try_singles(faults, true, jury, fitting);
  if (fitting.empty() && misplaced.empty()) try_pairs(faults, jury, fitting);
  if (fitting.size() > 1 && passes) {
    const std::vector<Evidence> right = passes();
    Jury second_jury(model, layer, right);
    std::vector<Cause> narrowed = fitting;
    std::erase_if(narrowed, [&](const Cause& candidate) { return !second_jury.accepts(*candidate.behaviour); });
    // If none is left, the hardware fails only sometimes, and the failures are all there is to go on.
    if (!narrowed.empty()) fitting = narrowed;
  }
  std::vector<Cause> causes;
  for (const Cause& candidate : fitting) {
    if (std::find(causes.begin(), causes.end(), candidate) == causes.end()) causes.push_back(candidate);
  }
  causes.insert(causes.end(), misplaced.begin(), misplaced.end());
  for (const Cause& gap : common_causes(failures, [&](const Evidence& e) { return diagnose_gaps(layer, e); }))
    causes.push_back(gap);
  return causes;
}

}  // namespace goldvec
