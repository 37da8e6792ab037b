#include "goldvec/golden/diagnose/diagnose.hpp"

#include <deque>

#include "goldvec/golden/diagnose/error_map.hpp"
#include "goldvec/golden/faults/replay.hpp"
#include "goldvec/golden/faults/stream_faults.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

/// Tests behaviours against one piece of evidence: first on a few elements, which is nearly always enough to say no.
class Witness {
 public:
  Witness(const Model& model, const Layer& layer, const Evidence& evidence, Shown part)
      : actual_(evidence.actual), part_(part), replay_(model, layer, evidence.input_pointers(), evidence.pixels) {
    constexpr size_t kSamples = 24;
    const size_t size = actual_.size();
    for (size_t stretch = 0; stretch < kSamples; ++stretch) {
      const size_t end = size * (stretch + 1) / kSamples;
      const size_t wrong = first_difference(actual_, evidence.expected, size * stretch / kSamples, end);
      if (wrong < end) samples_.push_back(wrong);
    }
    for (uint64_t i = 1; i <= kSamples; ++i) samples_.push_back(i * 2654435761 % size);
  }

  bool agrees_on_samples(const Behaviour& behaviour) {
    for (auto sample = samples_.begin(); sample != samples_.end(); ++sample) {
      if (replay_.at(behaviour, *sample, part_) == actual_[*sample]) continue;
      // An element that refuted one behaviour is likely to refute the next.
      std::rotate(samples_.begin(), sample, sample + 1);
      return false;
    }
    return true;
  }

  bool agrees_everywhere(const Behaviour& behaviour) {
    const std::vector<size_t> wrong = replay_.differences(behaviour, actual_, 4, part_);
    samples_.insert(samples_.begin(), wrong.begin(), wrong.end());
    return wrong.empty();
  }

 private:
  const Tensor& actual_;
  Shown part_;
  Replay replay_;
  std::vector<size_t> samples_;
};

using Suspects = std::vector<Suspect>;

/// Holds suspects against all the cases of a layer.
class CaseMatcher {
 public:
  CaseMatcher(const Model& model, const Layer& layer, const Testimony& testimony)
      : model_(model), layer_(layer), testimony_(testimony) {
    for (const Evidence& each : testimony.failures) witnesses_.emplace_back(model, layer, each, testimony.part);
  }

  /// By the first failures alone, which is quick and rules out nearly everything.
  bool admits(const Behaviour& behaviour) {
    return std::all_of(witnesses_.begin(), witnesses_.end(),
                       [&](Witness& witness) { return witness.agrees_on_samples(behaviour); }) &&
           std::all_of(witnesses_.begin(), witnesses_.end(),
                       [&](Witness& witness) { return witness.agrees_everywhere(behaviour); });
  }

  /// The causes that fit every case. Behaviours have been admitted already.
  std::vector<Cause> confirm(Suspects suspects) const {
    for (const Evidence& evidence : testimony_.failures)
      std::erase_if(suspects, [&](const Suspect& suspect) { return suspect.fits && !suspect.fits(evidence); });
    for (size_t i = 0; i < testimony_.other_count && !suspects.empty(); ++i) {
      const Evidence evidence = testimony_.other(i);
      Witness witness(model_, layer_, evidence, testimony_.part);
      std::erase_if(suspects, [&](const Suspect& suspect) {
        return !(suspect.fits ? suspect.fits(evidence) : witness.agrees_everywhere(*suspect.behaviour));
      });
      ProgressListener::poll();
    }
    std::vector<Cause> causes;
    for (const Suspect& suspect : suspects) {
      if (std::find(causes.begin(), causes.end(), suspect.cause) == causes.end()) causes.push_back(suspect.cause);
    }
    return causes;
  }

 private:
  const Model& model_;
  const Layer& layer_;
  const Testimony& testimony_;
  std::deque<Witness> witnesses_;
};

/// A fault, with what it alone makes of the layer.
struct Candidate {
  const Fault* fault;
  Behaviour behaviour;
};

Suspects suspect_singles(std::span<const Candidate> candidates, bool rare, CaseMatcher& matcher) {
  Suspects suspects;
  for (const auto& [fault, behaviour] : candidates) {
    if ((fault->search == Fault::Search::last) == rare && matcher.admits(behaviour))
      suspects.push_back({{fault->id, fault->advice(), fault->apply}, {}, behaviour});
  }
  return suspects;
}

bool may_pair(const Candidate& first, const Candidate& second) {
  // Variants of two faults in the sums are too many and too costly to cross.
  const bool is_costly = second.behaviour.sums != SumRule{} && !(first.fault->counted && second.fault->counted);
  const std::string_view family = first.fault->family();
  return !is_costly && (family != second.fault->family() || family == "unsigned" || family == "zero_point");
}

Suspects suspect_pairs(std::span<const Candidate> all, CaseMatcher& matcher) {
  std::vector<const Candidate*> candidates;
  for (const Candidate& each : all) {
    const Fault& fault = *each.fault;
    if (fault.search == Fault::Search::with_others && (fault.harmless.empty() || !fault.counted))
      candidates.push_back(&each);
  }
  // With the fault that changes the sums in the outer loop, they are computed once for all its partners.
  std::stable_partition(candidates.begin(), candidates.end(),
                        [](const Candidate* each) { return each->behaviour.sums != SumRule{}; });
  Suspects suspects;
  for (size_t i = 0; i < candidates.size(); ++i) {
    for (size_t j = i + 1; j < candidates.size(); ++j) {
      const Candidate& first = *candidates[i];
      const Candidate& second = *candidates[j];
      if (!may_pair(first, second)) continue;
      // Starting from the one that edits the stage spares a copy of it.
      const bool starts_with_second =
          first.fault->applies_last ? second.behaviour.has_edited_stage() : !first.behaviour.has_edited_stage();
      const Candidate& earlier = starts_with_second ? second : first;
      const Candidate& later = starts_with_second ? first : second;
      Behaviour both = earlier.behaviour;
      later.fault->apply(both);
      if (!matcher.admits(both)) continue;
      const auto apply = [one = earlier.fault->apply, other = later.fault->apply](Behaviour& behaviour) {
        one(behaviour);
        other(behaviour);
      };
      const std::string id = fmt::format("{}+{}", first.fault->id, second.fault->id);
      suspects.push_back({{id, advice_for_pair(*first.fault, *second.fault), apply}, {}, both});
    }
  }
  return suspects;
}

Suspects suspect_stream(const Evidence& evidence) {
  const IntegerArray& stream = evidence.stream;
  const Shape shape = evidence.expected.shape();
  const IntegerArray right = Slots(evidence.layout, shape).arrange(evidence.expected);
  // Values that shift in prove nothing, so an offset must also mend errors elsewhere.
  const auto differs_inside = [&](int64_t offset) {
    const int64_t end = std::min(std::ssize(stream), std::ssize(right)) + std::min<int64_t>(offset, 0);
    int64_t count = 0;
    for (int64_t i = std::max<int64_t>(offset, 0); i < end && count < 4; ++i) count += stream[i] != right[i] ? 1 : 0;
    return count >= 4;
  };
  Suspects suspects;
  for (const StreamFault& fault : stream_faults(evidence.layout, shape, evidence.expected.storage().bytes)) {
    const auto fits = [fault](const Evidence& each) { return fault.turns(each.expected, each.stream); };
    if (fits(evidence) && (fault.offset == 0 || differs_inside(fault.offset)))
      suspects.push_back({{fault.id, fault.fix}, fits});
  }
  return suspects;
}

}  // namespace

std::vector<Cause> diagnose_stream(const Model& model, const Layer& layer, const Testimony& testimony) {
  return CaseMatcher(model, layer, testimony).confirm(suspect_stream(testimony.failures[0]));
}

std::vector<Cause> diagnose(const Model& model, const Layer& layer, const Testimony& testimony) {
  const std::vector<Fault> all_faults = faults_of(model, layer);
  std::vector<Candidate> faults;
  for (const Fault& fault : all_faults) {
    Behaviour behaviour = fault.behaviour(layer);
    if (testimony.part == Shown::outputs || !behaviour.acts_after_sums())
      faults.push_back({&fault, std::move(behaviour)});
  }
  CaseMatcher matcher(model, layer, testimony);
  std::vector<Cause> causes = matcher.confirm(suspect_singles(faults, false, matcher));
  for (const Cause& misplaced : matcher.confirm(suspect_stream(testimony.failures[0]))) causes.push_back(misplaced);
  if (causes.empty()) causes = matcher.confirm(suspect_singles(faults, true, matcher));
  if (causes.empty()) causes = matcher.confirm(suspect_pairs(faults, matcher));
  for (const Cause& gap : matcher.confirm(suspect_gaps(layer, testimony.failures[0]))) causes.push_back(gap);
  return causes;
}

}  // namespace goldvec
