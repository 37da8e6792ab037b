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
