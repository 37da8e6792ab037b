#pragma once

#include <mutex>
#include <span>
#include <vector>

namespace goldvec {

/// Keeps a device's wrong outputs until every case has been seen: the first in memory, the rest in a temporary file.
/// Any thread may use it.
class Spool {
 public:
  struct Slot {
    uint64_t offset = 0;
    size_t bytes = 0;
  };

  Spool() = default;
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;
  ~Spool();

  Slot put(std::span<const std::byte> bytes);
  void get(Slot slot, void* out) const;

 private:
  static constexpr uint64_t kInMemory = 64 << 20;

  mutable std::mutex guard_;
  std::vector<std::byte> memory_;
  int file_ = -1;
  uint64_t file_size_ = 0;
};

}  // namespace goldvec
