#pragma once

#include <memory>
#include <string>

namespace goldvec {

/// XXH3-64 as 16 hexadecimal digits.
std::string digest(const void* data, size_t bytes);

/// The same, of data that comes in parts.
class RunningDigest {
 public:
  RunningDigest();
  void add(const void* data, size_t bytes);
  std::string text() const;

 private:
  std::shared_ptr<void> state_;
};

}  // namespace goldvec
