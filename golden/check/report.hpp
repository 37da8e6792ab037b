#pragma once

#include "goldvec/golden/diagnose/error_map.hpp"
#include "goldvec/golden/diagnose/evidence.hpp"

namespace goldvec {

inline constexpr std::string_view kHost = "host";

enum class Status {
  pass,
  fail,       ///< wrong in itself
  inherited,  ///< wrong only because its inputs are
  host,       ///< not run on the target, so no hardware pass
  absent,     ///< not in the dump
};
constexpr auto names(Status) { return name_list("pass", "fail", "inherited", "host", "absent"); }

struct Mismatch {
  std::string case_name;
  Position position;
  int expected;
  std::optional<int> actual;  ///< absent for unknown bits
};

/// One layer, over all cases.
struct LayerResult {
  std::string name;
  std::string op;
  std::string ran_on;  ///< a target's name or kHost; empty for a dump
  Status status = Status::pass;
  std::string note{};  ///< a wrong size, a broken protocol, or why the target left the layer to its host
  int64_t elements = 0;
  int64_t mismatches = 0;  ///< against the golden vectors
  std::optional<Mismatch> first{};
  /// All that fit. None means unexplained.
  std::vector<Cause> causes{};
  /// Of the first failing case; for a layer that is wrong in itself, only its own errors.
  std::optional<ErrorMap> errors{};

  /// Of the first case, where the target counts them. A fused layer's are in the one before.
  std::optional<int64_t> cycles{};

  /// The causes' ids, joined by '|'.
  std::string cause() const;
};

struct Report {
  std::string subject;  ///< a target's name, or the dump's
  std::string model{};
  bool random_weights = false;
  bool absent_allowed = false;
  int64_t cases = 0;
  std::vector<LayerResult> layers{};
  std::vector<std::string> notes{};

  int64_t count(Status status) const;
  /// Something was checked, and nothing was wrong or missing.
  bool passed() const;
  /// The first layer that is wrong in itself; null if there is none.
  const LayerResult* first_wrong() const;
};

}  // namespace goldvec
