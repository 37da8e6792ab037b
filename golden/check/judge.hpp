#pragma once

#include <map>

#include "goldvec/golden/check/report.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

/// A device's output for one layer of one case.
struct Observed {
  Tensor tensor;
  std::vector<int8_t> stream{};  ///< as it came, if not in the tensor's own order
  Layout layout{Layout::Kind::hwc};
  bool prefilled = false;
  std::string note{};  ///< shown if the layer is wrong in itself
  std::optional<int64_t> cycles{};

  /// Why the output cannot be taken at face value. Its unreadable elements are set to differ from the golden ones.
  struct Defect {
    std::string message;
    std::vector<Cause> causes;
    int64_t surplus = 0;                           ///< wrong elements beyond the tensor
    std::map<size_t, std::optional<int>> shown{};  ///< the first unreadable elements by index, as the dump has them
  };
  std::optional<Defect> defect{};
};

/// Compares a device's outputs with the golden ones case by case, then finds the causes. Co-simulation and the
/// comparison of dumps differ only in where the outputs come from.
class Judge {
 public:
  /// Whether the device read the golden inputs of each layer, its own outputs, or nobody knows.
  enum class Feed { golden, chained, unknown };

  /// `results` has an entry for each layer to report on.
  Judge(const VectorFile& vectors, Feed feed, const std::map<int, LayerResult>& results);

  /// `observed` has an entry for each layer; it may hold layers that only feed the reported ones.
  void add_case(size_t case_index, const Case& golden, std::span<const std::optional<Observed>> observed);

  Report finish(const std::string& subject);

 private:
  struct Record {
    LayerResult result;
    /// The first failures, with their cases: as the device most likely saw them, and with the other possible inputs.
    std::vector<Evidence> failures{}, alternatives{};
    std::vector<size_t> failed_cases{}, passed_cases{};
    bool defective = false;
  };

  void judge(Record& record, int index, size_t case_index, const Case& golden, const Observed& observed,
             const Inputs& device_tensors) const;
  void find_causes(Record& record, int index) const;
  Evidence golden_evidence(const Case& golden, int index) const;

  const VectorFile& vectors_;
  const Model& model_;
  Feed feed_;
  std::map<int, Record> records_;
  int64_t cases_ = 0;
};

LayerResult start_result(const Layer& layer, std::string_view ran_on);

/// Differs from `golden` in every bit, so that nothing left unwritten can pass.
Tensor complement(const Tensor& golden);

}  // namespace goldvec
