#pragma once

#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "goldvec/sim/support/text.hpp"

namespace goldvec::darknet {

/// One `[section]` of a cfg. It notes which keys were read, so that none can be overlooked.
class Section {
 public:
  Section(std::string type, int line) : type_(std::move(type)), line_(line) {}

  const std::string& type() const { return type_; }
  /// "line N: [type]", for messages.
  std::string place() const { return fmt::format("line {}: [{}]", line_, printable(type_)); }
  /// The first of repeated keys wins, as in Darknet.
  void add(const std::string& key, const std::string& value, int line) {
    entries_.try_emplace(key, Entry{value, line});
  }

  /// `parse(value)`, or `fallback` if the key is absent.
  template <class T, class Parse>
  T read(const std::string& key, T fallback, Parse parse) {
    const auto found = entries_.find(key);
    if (found == entries_.end()) return fallback;
    found->second.read = true;
    return located(fmt::format("{} (line {})", key, found->second.line), [&] { return parse(found->second.value); });
  }

  template <class Number>
  Number number(const std::string& key, Number fallback) {
    return read(key, fallback, parse_number<Number>);
  }

  template <class Number>
  std::vector<Number> list(const std::string& key) {
    return read(key, std::vector<Number>{}, [](std::string_view text) {
      std::vector<Number> values;
      for (const std::string_view item : split(text, ",")) values.push_back(parse_number<Number>(item));
      return values;
    });
  }

  /// Rejects each unread key, unless it only matters in training or holds the value that switches it off.
  void require_all_read() const;

 private:
  struct Entry {
    std::string value;
    int line;
    bool read = false;
  };

  std::string type_;
  int line_;
  std::map<std::string, Entry> entries_;
};

std::vector<Section> parse_cfg(std::string_view text);

}  // namespace goldvec::darknet
