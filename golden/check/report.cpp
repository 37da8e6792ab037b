#include "goldvec/golden/check/report.hpp"

namespace goldvec {

std::string LayerResult::cause() const {
  std::string text;
  for (const Cause& each : causes) text.append(text.empty() ? "" : "|").append(each.id);
  return text;
}

int64_t Report::count(Status status) const {
  return std::count_if(layers.begin(), layers.end(), [&](const LayerResult& layer) { return layer.status == status; });
}

bool Report::passed() const {
  return count(Status::pass) > 0 && count(Status::fail) + count(Status::inherited) == 0 &&
         (absent_allowed || count(Status::absent) == 0);
}

const LayerResult* Report::first_wrong() const {
  const auto found =
      std::find_if(layers.begin(), layers.end(), [](const LayerResult& layer) { return layer.status == Status::fail; });
  return found == layers.end() ? nullptr : &*found;
}

}  // namespace goldvec
