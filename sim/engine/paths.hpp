#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "goldvec/sim/engine/kernels/kernels.hpp"
#include "goldvec/sim/support/names.hpp"

namespace goldvec {

enum class Winograd { automatic, never, always };
constexpr auto names(Winograd) { return name_list("automatic", "never", "always"); }

/// Every choice gives the same bits; tests and benchmarks force them in turn.
struct EngineOptions {
  std::string path{};  ///< empty for the fastest that this CPU runs
  Winograd winograd = Winograd::automatic;
};

namespace engine {

/// The kernels for one instruction set.
struct Path {
  std::string_view name;
  const Kernels* kernels;
};

/// Those that this CPU runs, fastest first.
const std::vector<Path>& available_paths();

const Path& choose_path(const EngineOptions& options);

}  // namespace engine
}  // namespace goldvec
