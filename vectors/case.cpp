#include "goldvec/vectors/case.hpp"

#include <set>

namespace goldvec {

std::string safe_case_name(std::string_view wanted) {
  std::string name(trim(wanted));
  std::replace_if(
      name.begin(), name.end(),
      [](unsigned char c) {
        return c < ' ' || std::string_view("/\\:*?\"<>|").find(static_cast<char>(c)) != std::string_view::npos;
      },
      '_');
  // An export keeps these two names for itself.
  const bool reserved = lower(name) == "parameters" || lower(name) == "manifest.json";
  return name.empty() || name.starts_with('.') || reserved ? "_" + name : name;
}

std::optional<size_t> Stack::event_named(std::string_view name, size_t count) const {
  const std::string_view digits = name.substr(std::min(event_prefix.size(), name.size()));
  size_t number = 0;
  std::from_chars(digits.data(), digits.data() + digits.size(), number);
  const size_t event = (number - first_number) / number_step;
  return event < count && lower(event_name(event)) == lower(name) ? std::optional(event) : std::nullopt;
}

Case Case::event(const Model& model, size_t index) const {
  Case one;
  static_cast<CaseInfo&>(one) = *this;
  const auto unstack = [&](const std::vector<Tensor>& stacked) {
    std::vector<Tensor> parts(stacked.size());
    for (size_t i = 0; i < parts.size(); ++i) {
      if (!stacked[i].empty()) parts[i] = stacked[i].unstacked(model.layers[i].shape, index);
    }
    return parts;
  };
  one.tensors = unstack(tensors);
  one.accumulators = unstack(accumulators);
  if (pixels.size() > 0) one.pixels = to_rgb(picture_among(pixels, count, index));
  return one;
}

std::vector<CaseGroup> groups_for(const Samples& samples, const Model& model) {
  // A block of every layer is in memory at once, for each thread.
  constexpr size_t kBlockBytes = 1 << 20;
  size_t event_bytes = 0;
  for (const Layer& layer : model.layers) event_bytes += layer.shape.size() * layer.storage().bytes;
  const size_t block = std::bit_floor(std::max<size_t>(kBlockBytes / event_bytes, 1));
  std::vector<fs::path> stems = samples.sources();
  for (size_t i = 0; i < stems.size(); ++i) {
    const SampleSet& set = samples.sets()[i];
    if (set.first_number && set.count == 1) stems[i] += fmt::format("{:05}", *set.first_number);
  }
  const std::vector<std::string> wanted = case_names_for(stems);
  std::vector<CaseGroup> groups;
  std::vector<CaseGroup> stacks;
  std::set<std::string> taken;
  for (size_t i = 0; i < wanted.size(); ++i) {
    const SampleSet& set = samples.sets()[i];
    const size_t first = groups.empty() ? 0 : groups.back().cases.end();
    CaseGroup& group = groups.emplace_back(CaseGroup{{wanted[i], stems[i].filename().string()}, {first, set.count}});
    taken.insert(lower(group.name));
    if (set.count == 1) continue;
    group.stack = Stack{set.first_number ? group.source : group.name + "_", set.first_number.value_or(0), 1, block};
    stacks.push_back(group);
  }
  for (CaseGroup& group : groups) {
    const auto has_event_so_named = [&](const CaseGroup& other) {
      return other.stack->event_named(group.name, other.cases.count).has_value();
    };
    if (std::none_of(stacks.begin(), stacks.end(), has_event_so_named)) continue;
    while (!taken.insert(lower(group.name)).second) group.name += "_";
  }
  return groups;
}

std::vector<std::string> case_names_for(std::span<const fs::path> files) {
  std::set<std::string> taken;
  std::vector<std::string> result;
  for (const fs::path& file : files) {
    const std::string stem = safe_case_name(file.stem().string());
    std::string name = stem;
    for (int copy = 2; !taken.insert(lower(name)).second; ++copy) name = fmt::format("{}_{}", stem, copy);
    result.push_back(name);
  }
  return result;
}

}  // namespace goldvec
