#pragma once

#include <algorithm>
#include <array>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "goldvec/sim/support/error.hpp"
#include "goldvec/sim/support/text.hpp"

namespace goldvec {

/// An enumeration is named by a `names(E)` overload beside it, listing the names in declaration order.
template <class E>
concept NamedEnum = std::is_enum_v<E> && requires(E value) {
  names(value);
};

template <class... Text>
constexpr auto name_list(Text... text) {
  return std::array<std::string_view, sizeof...(Text)>{text...};
}

template <NamedEnum E>
std::string_view name_of(E value) {
  return names(value).at(static_cast<size_t>(value));
}

template <NamedEnum E>
std::vector<E> all_values() {
  std::vector<E> values;
  for (size_t i = 0; i < names(E{}).size(); ++i) values.push_back(static_cast<E>(i));
  return values;
}

/// The position of `text` among `choices`, whatever its letter case, and with '-' for '_'.
template <class Choices>
size_t choose(const Choices& choices, std::string_view text) {
  const auto canonical = [](std::string_view name) {
    std::string result = lower(name);
    std::replace(result.begin(), result.end(), '-', '_');
    return result;
  };
  for (size_t i = 0; i < choices.size(); ++i) {
    if (canonical(choices[i]) == canonical(text)) return i;
  }
  reject("'{}' is not one of: {}", printable(text), fmt::join(choices, ", "));
}

template <NamedEnum E>
E parse_name(std::string_view text) {
  return static_cast<E>(choose(names(E{}), text));
}

/// The `name` of each row of a table of structures or of pointers to them.
template <class Table>
std::vector<std::string_view> row_names(const Table& table) {
  std::vector<std::string_view> result;
  for (const auto& row : table) {
    if constexpr (std::is_pointer_v<std::decay_t<decltype(row)>>) {
      result.push_back(row->name);
    } else {
      result.push_back(row.name);
    }
  }
  return result;
}

template <class Table>
const auto& find_row(const Table& table, std::string_view name) {
  return table[choose(row_names(table), name)];
}

}  // namespace goldvec
