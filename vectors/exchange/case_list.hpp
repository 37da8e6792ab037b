#pragma once

#include "goldvec/vectors/case.hpp"

namespace goldvec {

/// Some of a vector file's cases, in order, however many events its stacks hold.
class CaseList {
 public:
  /// `range` lies after all that it holds.
  void add(CaseRange range) {
    if (range.count == 0) return;
    places_.push_back(size());
    ranges_.push_back(range);
  }

  const std::vector<CaseRange>& ranges() const { return ranges_; }
  bool empty() const { return ranges_.empty(); }
  size_t size() const { return empty() ? 0 : places_.back() + ranges_.back().count; }
  size_t front() const { return ranges_.front().first; }

  /// Where a case stands in the list.
  std::optional<size_t> place_of(size_t index) const {
    const auto is_before = [&](CaseRange range) { return range.end() <= index; };
    const auto found = std::partition_point(ranges_.begin(), ranges_.end(), is_before);
    if (found == ranges_.end() || !found->holds(index)) return std::nullopt;
    return places_[found - ranges_.begin()] + index - found->first;
  }

 private:
  std::vector<CaseRange> ranges_;
  std::vector<size_t> places_;  ///< of each range's first case
};

}  // namespace goldvec
