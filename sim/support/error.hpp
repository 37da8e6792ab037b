#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string_view>
#include <utility>

namespace goldvec {

/// A file, option or model that goldvec cannot use. The message names the place and the cause.
class InputError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

template <class... Args>
[[noreturn]] void reject(fmt::format_string<Args...> format, Args&&... args) {
  throw InputError(fmt::format(format, std::forward<Args>(args)...));
}

template <class... Args>
void require(bool condition, fmt::format_string<Args...> format, Args&&... args) {
  if (!condition) reject(format, std::forward<Args>(args)...);
}

/// Runs `action`, putting `place` (a file, line or layer) in front of any InputError.
template <class Action>
decltype(auto) located(std::string_view place, Action&& action) {
  try {
    return std::forward<Action>(action)();
  } catch (const InputError& error) {
    reject("{}: {}", place, error.what());
  }
}

}  // namespace goldvec
