#include "goldvec/golden/generate/strength.hpp"

#include <numeric>

namespace goldvec {
namespace {

/// Boyer and Moore's vote: if most of the values are alike, it gives that value.
int64_t majority_candidate(std::span<const int64_t> values) {
  int64_t candidate = 0;
  int64_t lead = 0;
  for (const int64_t value : values) {
    if (lead == 0) candidate = value;
    lead += value == candidate ? 1 : -1;
  }
  return candidate;
}

}  // namespace

void StrengthWatch::observe(const Case& item) {
  constexpr size_t kMostSamples = 4096;
  for (int i = model_.input_count(); i < model_.size(); ++i) {
    if (!item.checks(i)) continue;
    Seen& seen = layers_[i];
    const Tensor& output = item.tensors[i];
    const bool is_sampled = output.size() > kMostSamples;
    const size_t count = std::min(output.size(), kMostSamples);
    for (uint64_t k = (seen.stride - seen.offered % seen.stride) % seen.stride; k < count; k += seen.stride)
      seen.samples.push_back(output[is_sampled ? k * 2654435761 % output.size() : k]);
    seen.offered += count;
    if (seen.samples.size() > 4 * kMostSamples) {
      // A stride that is a power of three keeps out of step with the usual numbers of channels.
      for (size_t k = 0; 3 * k < seen.samples.size(); ++k) seen.samples[k] = seen.samples[3 * k];
      seen.samples.resize(seen.samples.size() / 3);
      seen.stride *= 3;
    }
    const Shape shape = model_.layers[i].shape;
    if (seen.cases == 0) seen.first_output = output.unstacked(shape, 0);
    seen.cases += static_cast<int64_t>(item.count);
    for (size_t event = 0; event < item.count && !seen.first_output.empty(); ++event) {
      if (output.unstacked(shape, event) != seen.first_output) seen.first_output = {};
    }
  }
}

std::vector<std::string> StrengthWatch::notes() const {
  constexpr int64_t kLeastValues = 4;
  constexpr int64_t kNearlyAllPercent = 95;
  std::vector<std::string> flat;
  std::vector<std::string> repeated;
  for (int i = model_.input_count(); i < model_.size(); ++i) {
    const Layer& layer = model_.layers[i];
    const Seen& seen = layers_[i];
    const auto total = std::ssize(seen.samples);
    const int64_t usual = majority_candidate(seen.samples);
    const int64_t alike = std::count(seen.samples.begin(), seen.samples.end(), usual);
    if (total >= kLeastValues && 100 * alike >= kNearlyAllPercent * total) {
      flat.push_back(fmt::format("{} ({}% are {})", layer.name, 100 * alike / total, usual));
    } else if (seen.cases > 1 && !seen.first_output.empty()) {
      repeated.push_back(layer.name);
    }
  }
  std::vector<std::string> notes;
  const auto add_note = [&](std::string_view weakness, const std::vector<std::string>& layers) {
    if (layers.empty()) return;
    notes.push_back(fmt::format("These vectors could hardly fail where {}: {}. Give more varied inputs, or --directed.",
                                weakness, some_of(layers)));
  };
  add_note("the outputs are nearly all one value", flat);
  add_note("every case has the same output", repeated);
  return notes;
}

}  // namespace goldvec
