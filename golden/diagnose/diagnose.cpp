#include "goldvec/golden/diagnose/diagnose.hpp"

#include <deque>

#include "goldvec/golden/faults/replay.hpp"
#include "goldvec/golden/faults/stream_faults.hpp"
#include "goldvec/sim/support/progress.hpp"

namespace goldvec {
namespace {

/// Tests behaviours against one piece of evidence: first on a few elements, which is nearly always enough to say no.
template <class T>
class Witness {
 public:
  Witness(const Model& model, const Layer& layer, const Evidence<T>& evidence)
      : actual_(evidence.actual), replay_(model, layer, evidence.input_pointers(), evidence.pixels) {
    constexpr size_t kSamples = 24;
    const size_t size = actual_.size();
    const T* actual = actual_.data();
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
      const int32_t replayed = sizeof(T) == 1 ? replay_.at(behaviour, *sample) : replay_.sum_at(behaviour, *sample);
      if (replayed == actual_.data()[*sample]) continue;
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
  const Hwc<T>& actual_;
  Replay replay_;
  std::vector<size_t> samples_;
};

template <class T>
using Suspects = std::vector<Suspect<T>>;

/// Holds suspects against all the cases of a layer.
template <class T>
class Jury {
 public:
  Jury(const Model& model, const Layer& layer, const Testimony<T>& testimony)
      : model_(model), layer_(layer), testimony_(testimony) {
    for (const Evidence<T>& each : testimony.failures) witnesses_.emplace_back(model, layer, each);
  }

  /// By the first failures alone, which is quick and rules out nearly everything.
  bool admits(const Behaviour& behaviour) {
    return std::all_of(witnesses_.begin(), witnesses_.end(),
                       [&](Witness<T>& witness) { return witness.agrees_on_samples(behaviour); }) &&
           std::all_of(witnesses_.begin(), witnesses_.end(),
                       [&](Witness<T>& witness) { return witness.agrees_everywhere(behaviour); });
  }

  /// The causes that fit every case. Behaviours have been admitted already.
  std::vector<Cause> convict(Suspects<T> suspects) const {
    for (const Evidence<T>& evidence : testimony_.failures)
      std::erase_if(suspects, [&](const Suspect<T>& suspect) { return suspect.fits && !suspect.fits(evidence); });
    for (size_t i = 0; i < testimony_.other_count && !suspects.empty(); ++i) {
      const Evidence<T> evidence = testimony_.other(i);
      Witness<T> witness(model_, layer_, evidence);
      std::erase_if(suspects, [&](const Suspect<T>& suspect) {
        return !(suspect.fits ? suspect.fits(evidence) : witness.agrees_everywhere(*suspect.cause.behaviour));
      });
      ProgressListener::poll();
    }
    std::vector<Cause> causes;
    for (const Suspect<T>& suspect : suspects) {
      if (std::find(causes.begin(), causes.end(), suspect.cause) == causes.end()) causes.push_back(suspect.cause);
    }
    return causes;
  }

 private:
  const Model& model_;
  const Layer& layer_;
  const Testimony<T>& testimony_;
  std::deque<Witness<T>> witnesses_;
};

template <class T>
Suspects<T> suspect_singles(std::span<const Fault> faults, bool rare, Jury<T>& jury) {
  Suspects<T> suspects;
  for (const Fault& fault : faults) {
    if ((fault.search == Fault::Search::last) == rare && jury.admits(fault.behaviour()))
      suspects.push_back({{fault.id, fault.advice(), fault.behaviour()}});
  }
  return suspects;
}

template <class T>
Suspects<T> suspect_pairs(std::span<const Fault> all, Jury<T>& jury) {
  std::vector<const Fault*> faults;
  for (const Fault& fault : all) {
    if (fault.search == Fault::Search::with_others && (fault.harmless.empty() || !fault.counted))
      faults.push_back(&fault);
  }
  // With the fault that changes the sums in the outer loop, they are computed once for all its partners.
  const auto stage_faults = std::stable_partition(
      faults.begin(), faults.end(), [](const Fault* fault) { return fault->behaviour().sums != SumRule{}; });
  Suspects<T> suspects;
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
      if (jury.admits(both))
        suspects.push_back(
            {{fmt::format("{}+{}", (*first)->id, (*second)->id), advice_for_pair(**first, **second), both}});
    }
  }
  return suspects;
}

template <class T>
Suspects<T> suspect_stream(const Evidence<T>& evidence) {
  const std::span<const T> stream = evidence.stream;
  const Shape shape = shape_of(evidence.expected);
  const std::vector<T> right = Slots(evidence.layout, shape).arrange(evidence.expected.data());
  // Values that shift in prove nothing, so an offset must also mend errors elsewhere.
  const auto differs_inside = [&](int64_t offset) {
    const int64_t end = std::min(std::ssize(stream), std::ssize(right)) + std::min<int64_t>(offset, 0);
    int64_t count = 0;
    for (int64_t i = std::max<int64_t>(offset, 0); i < end && count < 4; ++i) count += stream[i] != right[i] ? 1 : 0;
    return count >= 4;
  };
  Suspects<T> suspects;
  for (const StreamFault& fault : stream_faults(evidence.layout, shape, sizeof(T))) {
    const auto fits = [fault](const Evidence<T>& each) { return fault.turns<T>(each.expected, each.stream); };
    if (fits(evidence) && (fault.offset == 0 || differs_inside(fault.offset)))
      suspects.push_back({{fault.id, fault.fix}, fits});
  }
  return suspects;
}

/// Of the output stage, only the accumulator's width comes before a dump of the sums.
bool shows_in_sums(const Fault& fault) {
  const StageRule stage = fault.behaviour().stage;
  return stage == StageRule{.sum_bits = stage.sum_bits,
                            .sum_saturates = stage.sum_saturates,
                            .sum_includes_bias = stage.sum_includes_bias};
}

}  // namespace

template <class T>
std::vector<Cause> diagnose_stream(const Model& model, const Layer& layer, const Testimony<T>& testimony) {
  return Jury<T>(model, layer, testimony).convict(suspect_stream(testimony.failures[0]));
}

template <class T>
std::vector<Cause> diagnose(const Model& model, const Layer& layer, const Testimony<T>& testimony) {
  std::vector<Fault> faults = faults_of(model, layer);
  if (std::is_same_v<T, int32_t>) std::erase_if(faults, std::not_fn(shows_in_sums));
  Jury<T> jury(model, layer, testimony);
  std::vector<Cause> causes = jury.convict(suspect_singles(faults, false, jury));
  for (const Cause& misplaced : jury.convict(suspect_stream(testimony.failures[0]))) causes.push_back(misplaced);
  if (causes.empty()) causes = jury.convict(suspect_singles(faults, true, jury));
  if (causes.empty()) causes = jury.convict(suspect_pairs(faults, jury));
  for (const Cause& gap : jury.convict(suspect_gaps(layer, testimony.failures[0]))) causes.push_back(gap);
  return causes;
}

template std::vector<Cause> diagnose(const Model&, const Layer&, const Testimony<int8_t>&);
template std::vector<Cause> diagnose(const Model&, const Layer&, const Testimony<int32_t>&);
template std::vector<Cause> diagnose_stream(const Model&, const Layer&, const Testimony<int8_t>&);
template std::vector<Cause> diagnose_stream(const Model&, const Layer&, const Testimony<int32_t>&);

}  // namespace goldvec
