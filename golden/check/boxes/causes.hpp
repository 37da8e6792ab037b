#pragma once

#include "goldvec/golden/check/boxes/matching.hpp"
#include "goldvec/golden/diagnose/evidence.hpp"

namespace goldvec {

struct BoxFinding {
  Cause cause;
  std::vector<std::string> wrong_boxes;  ///< a line for each
};

/// For reported boxes that are all candidates, moved in that way: why they are not the ones that NMS keeps.
std::optional<BoxFinding> find_selection_fault(const BoxEvidence& evidence, const Unletterboxing& way,
                                               const Selection& right);

/// For reported boxes that no known way of moving the candidates gives.
Cause cause_of_strangers(const BoxEvidence& evidence);

}  // namespace goldvec
