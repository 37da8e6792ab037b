#pragma once

#include <stdexcept>

namespace goldvec {

/// The device under test broke a rule of its interface. Only this is blamed on a device: any other exception is a fault
/// of the harness or of its input, and ends the run.
class Violation : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

}  // namespace goldvec
