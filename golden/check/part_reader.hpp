#pragma once

#include "goldvec/golden/check/read_part.hpp"
#include "goldvec/vectors/exchange/dump.hpp"

namespace goldvec {

/// One file or array of a dump, which is read when its first case is due and dropped after its last.
class PartReader {
 public:
  /// Keeps references to all three.
  PartReader(const VectorFile& vectors, const Dump& dump, const Dump::Part& part)
      : vectors_(vectors), dump_(dump), part_(part) {}

  const Dump::Part& part() const { return part_; }

  /// Makes ready the cases of one block, which come in order. Returns how many of them the part really holds.
  /// `golden` has the layer's outputs in that block.
  size_t turn_to(CaseRange block, const Case& golden);
  /// Frees the memory of a part whose cases are all done.
  void leave(CaseRange block);

  /// What was read, and the place in it of a case of the current block.
  const ReadPart& read() const { return read_.value(); }
  size_t place_of(size_t index) const { return part_.cases.place_of(index).value() - first_place_; }

  // These four hold once the first block has been read.
  bool holds_sums() const { return holds_sums_; }
  size_t cases_held() const { return cases_held_; }
  const std::optional<Defect>& shortfall() const { return shortfall_; }
  const std::vector<Skipped>& skipped() const { return skipped_; }

 private:
  /// Reads `contents` as those cases. `outputs` are their golden ones.
  void read_as(std::shared_ptr<const DumpContents> contents, const std::vector<CaseRange>& cases,
               const Tensor& outputs);

  const VectorFile& vectors_;
  const Dump& dump_;
  const Dump::Part& part_;
  std::optional<NumberArray> large_file_;  ///< if it is read a block at a time
  std::vector<ReadAs> first_traits_;       ///< every block is read as the first was
  std::optional<ReadPart> read_;
  size_t first_place_ = 0;
  bool holds_sums_ = false;
  size_t cases_held_ = 0;
  std::optional<Defect> shortfall_;
  std::vector<Skipped> skipped_;
};

}  // namespace goldvec
