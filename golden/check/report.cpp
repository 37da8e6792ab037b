#include "goldvec/golden/check/report.hpp"

#include <set>

namespace goldvec {

std::string LayerResult::cause() const {
  std::string text;
  for (const Cause& each : causes) text.append(text.empty() ? "" : "|").append(each.id);
  return text;
}

int64_t Report::count(Status status) const {
  return std::count_if(layers.begin(), layers.end(), [&](const LayerResult& layer) { return layer.status == status; });
}

Verdict Report::verdict() const {
  const bool has_stimulus =
      !layers.empty() && layers[0].op == "input" && layers[0].status == Status::pass && !asks_for_input;
  return {count(Status::pass) - (has_stimulus ? 1 : 0), count(Status::fail) + count(Status::inherited),
          count(Status::absent) + count(Status::refused), is_partial};
}

std::vector<std::string> Report::absent_cases() const {
  std::set<std::string_view> seen;
  std::vector<std::string> names;
  for (const LayerResult& layer : layers) {
    for (const std::string& name : layer.absent_cases) {
      if (seen.insert(name).second) names.push_back(name);
    }
  }
  return names;
}

const LayerResult* Report::first_wrong() const {
  const auto found =
      std::find_if(layers.begin(), layers.end(), [](const LayerResult& layer) { return layer.status == Status::fail; });
  return found == layers.end() ? nullptr : &*found;
}

}  // namespace goldvec
