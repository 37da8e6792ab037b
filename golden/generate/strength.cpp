#include "goldvec/golden/generate/strength.hpp"

#include <numeric>

namespace goldvec {

void StrengthWatch::observe(const Case& item) {
  constexpr size_t kMostSamples = 4096;
  for (int i = 1; i < model_.size(); ++i) {
    if (!item.checks(i)) continue;
    Seen& seen = layers_[i];
    const Tensor& output = item.tensors[i];
    const bool is_sampled = output.size() > kMostSamples;
    for (uint64_t k = 0; k < std::min(output.size(), kMostSamples); ++k)
      ++seen.counts[static_cast<uint8_t>(output.flat(is_sampled ? k * 2654435761 % output.size() : k))];
    if (seen.cases++ == 0) seen.first_output = output;
    if (!identical(seen.first_output, output)) seen.first_output = {};
  }
}

std::vector<std::string> StrengthWatch::notes() const {
  constexpr int64_t kLeastValues = 4;
  constexpr int64_t kNearlyAllPercent = 95;
  std::vector<std::string> flat;
  std::vector<std::string> repeated;
  for (int i = 1; i < model_.size(); ++i) {
    const Layer& layer = model_.layers[i];
    const Seen& seen = layers_[i];
    const int64_t total = std::accumulate(seen.counts.begin(), seen.counts.end(), int64_t{0});
    const auto* commonest = std::max_element(seen.counts.begin(), seen.counts.end());
    if (total >= kLeastValues && 100 * *commonest >= kNearlyAllPercent * total) {
      const int value = layer.quantization.value(static_cast<int8_t>(commonest - seen.counts.begin()));
      flat.push_back(fmt::format("{} ({}% are {})", layer.name, 100 * *commonest / total, value));
    } else if (seen.cases > 1 && seen.first_output.size() > 0) {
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
