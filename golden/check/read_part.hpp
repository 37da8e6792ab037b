#pragma once

#include "goldvec/golden/check/choose_reading.hpp"
#include "goldvec/golden/check/observed.hpp"

namespace goldvec {

/// What one file or array, or a block of a large file, holds of the cases that it should.
class ReadPart {
 public:
  /// With `is_partial`, it may hold only the first cases.
  ReadPart(std::shared_ptr<const DumpContents> contents, Expectation expected, const GoldenCases& golden,
           bool is_partial);

  /// Fewer than are due if it ends early.
  size_t cases() const { return cases_; }
  const Reading& reading() const { return chosen_.reading; }
  /// Set if it ends between two cases.
  const std::optional<Defect>& shortfall() const { return shortfall_; }
  std::vector<Skipped> skipped() const;

  /// Whether those of its cases have no defect, so that their values say all.
  bool is_sound(size_t first, size_t count) const;
  /// The values of those cases in their places, one below another, in the storage of `golden`'s. Any that cannot be
  /// read differ from `golden`, which holds the same cases.
  Tensor tensors(size_t first, size_t count, const Tensor& golden) const;
  /// One case, with all that is known of it.
  Observed observe(size_t place, const Tensor& golden) const;

 private:
  NumberFormat format() const { return reading().is_of_sums() ? expected_.sum_format() : expected_.type.format(); }
  bool has_wrong_size(size_t place) const { return !reading().fits && place + 1 == cases_; }

  std::shared_ptr<const DumpContents> contents_;
  Expectation expected_;
  Slots slots_;
  ChosenReading chosen_;
  std::optional<Defect> shortfall_;
  size_t cases_ = 0;
};

/// One case's outputs, from a device that gives them as integers in the tensor's own order.
Observed read_output(Words words, const Tensor& golden, const Quantization& type);

/// For a dump that has `actual` values.
Defect size_defect(size_t actual, size_t expected);

}  // namespace goldvec
