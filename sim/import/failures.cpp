#include "goldvec/sim/import/failures.hpp"

#include <algorithm>

#include "goldvec/sim/support/text.hpp"

namespace goldvec::importing {
namespace {

void add_if_new(const std::string& text, std::vector<std::string>& list) {
  if (std::ranges::count(list, text) == 0) list.push_back(text);
}

/// The first few, and a count of the rest.
std::string first_of(std::span<const std::string> items, size_t most, std::string_view separator,
                     std::string_view rest) {
  const std::string shown = fmt::format("{}", fmt::join(items.first(std::min(most, items.size())), separator));
  return items.size() <= most ? shown : fmt::format("{} and {} {}", shown, items.size() - most, rest);
}

/// As a shell takes it for one word.
std::string as_word(std::string_view name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || std::string_view("/._:-").find(static_cast<char>(c)) != std::string_view::npos;
  };
  if (std::ranges::all_of(name, is_plain)) return std::string(name);
  std::string word = "'";
  for (const char c : name) word += c == '\'' ? "'\\''" : std::string(1, static_cast<unsigned char>(c) < ' ' ? '?' : c);
  return word + "'";
}

}  // namespace

void Failures::add(const std::string& kind, const std::string& node, const std::string& cause) {
  const auto found = std::ranges::find(groups_, kind, &Group::kind);
  Group& group = found == groups_.end() ? groups_.emplace_back(Group{kind}) : *found;
  group.nodes.push_back(fmt::format("'{}'", printable(node)));
  add_if_new(cause, group.causes);
}

void Failures::add_last_good(const std::string& tensor) {
  if (!groups_.empty()) add_if_new(as_word(tensor), last_good_);
}

void Failures::require_none() const {
  constexpr size_t kMostStops = 16;
  if (groups_.empty()) return;
  int64_t count = 0;
  std::vector<std::string> parts;
  for (const auto& [kind, causes, nodes] : groups_) {
    count += std::ssize(nodes);
    parts.push_back(fmt::format("{} {}: {}", printable(kind), first_of(nodes, 2, ", ", "more"),
                                first_of(causes, 2, "; ", "other causes")));
  }
  if (!last_good_.empty() && last_good_.size() <= kMostStops)
    parts.push_back(fmt::format("To import what comes before {}, give --stop-at {}", count == 1 ? "it" : "them",
                                fmt::join(last_good_, " ")));
  reject("{} cannot be imported. {}", counted(count, "node"), fmt::join(parts, ". "));
}

}  // namespace goldvec::importing
