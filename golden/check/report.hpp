#pragma once

#include <variant>
#include "goldvec/golden/check/verdict.hpp"
#include "goldvec/golden/diagnose/error_map.hpp"
#include "goldvec/golden/diagnose/evidence.hpp"
#include "goldvec/vectors/exchange/words.hpp"

namespace goldvec {

inline constexpr std::string_view kHost = "host";

enum class Status {
  pass,
  fail,       ///< wrong in itself
  inherited,  ///< wrong only because its inputs are
  host,       ///< of a kind that the target leaves to its host, so no hardware pass
  absent,     ///< not in the dump
  refused,    ///< of a kind that the target should run, but it cannot
};
constexpr auto names(Status) { return name_list("pass", "fail", "inherited", "host", "absent", "refused"); }

struct Mismatch {
  std::string case_name;
  Position position;
  /// A real value stands only between two dumps of those.
  using Number = std::variant<int64_t, double>;
  Number expected;
  std::optional<Number> actual;  ///< absent for unknown bits
  bool is_sum = false;
};

/// One layer, over all cases.
struct LayerResult {
  std::string name;
  std::string op;
  std::string ran_on;  ///< a target's name or kHost; empty for a dump
  Status status = Status::pass;
  std::string note{};  ///< a wrong size, a broken protocol, or why the target refused the layer
  int64_t elements = 0;
  int64_t mismatches = 0;  ///< against the golden vectors
  std::optional<Mismatch> first{};
  /// All that fit. None means unexplained.
  std::vector<Cause> causes{};
  /// Of the first failing case; for a layer that is wrong in itself, only its own errors.
  std::optional<ErrorMap> errors{};

  /// Of the first case, where the target counts them. A fused layer's are in the one before.
  std::optional<int64_t> cycles{};

  int64_t cases = 0;  ///< that were compared
  /// The events of a stack are named together if there are many.
  std::vector<std::string> absent_cases{};
  /// How many of the elements and of the mismatches are sums.
  int64_t sum_elements = 0;
  int64_t sum_mismatches = 0;

  /// The causes' ids, joined by '|'.
  std::string cause() const;
};

struct SkippedInFile : Skipped {
  std::string file;
};

struct Report {
  std::string subject;  ///< a target's name, or the dump's
  std::string model{};
  bool random_weights = false;
  bool is_partial = false;  ///< absent and refused layers do not fail
  bool asks_for_input = false;
  int64_t cases = 0;  ///< of which the device's output was compared
  std::vector<LayerResult> layers{};
  std::vector<std::string> notes{};
  std::vector<std::string> unused{};  ///< files and folders
  std::vector<SkippedInFile> skipped{};

  int64_t count(Status status) const;
  Verdict verdict() const;
  bool passed() const { return verdict().passed(); }
  /// Those that some layer lacks, in the order in which they were first missed.
  std::vector<std::string> absent_cases() const;
  /// The first layer that is wrong in itself; null if there is none.
  const LayerResult* first_wrong() const;
};

}  // namespace goldvec
