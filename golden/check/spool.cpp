#include "goldvec/golden/check/spool.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>

#include "goldvec/sim/support/error.hpp"
#include "goldvec/sim/support/files.hpp"

namespace goldvec {

Spool::~Spool() {
  if (file_ >= 0) ::close(file_);
}

Spool::Slot Spool::put(std::span<const std::byte> bytes) {
  const std::scoped_lock lock(guard_);
  if (memory_.size() + bytes.size() < kInMemory) {
    memory_.insert(memory_.end(), bytes.begin(), bytes.end());
    return {memory_.size() - bytes.size(), bytes.size()};
  }
  if (file_ < 0) {
    std::string name = (fs::temp_directory_path() / "goldvec-XXXXXX").string();
    file_ = mkostemp(name.data(), O_CLOEXEC);
    ::unlink(name.c_str());
  }
  require(pwrite(file_, bytes.data(), bytes.size(), static_cast<off_t>(file_size_)) == std::ssize(bytes),
          "the wrong outputs do not fit in {}; free some room, set TMPDIR, or check fewer layers or cases",
          fs::temp_directory_path().string());
  file_size_ += bytes.size();
  return {kInMemory + file_size_ - bytes.size(), bytes.size()};
}

void Spool::get(Slot slot, void* out) const {
  const std::scoped_lock lock(guard_);
  if (slot.offset < kInMemory) {
    std::copy_n(memory_.data() + slot.offset, slot.bytes, static_cast<std::byte*>(out));
    return;
  }
  require(
      pread(file_, out, slot.bytes, static_cast<off_t>(slot.offset - kInMemory)) == static_cast<ssize_t>(slot.bytes),
      "cannot read back a temporary file: {}", std::strerror(errno));
}

}  // namespace goldvec
