#pragma once

#include <filesystem>
#include <functional>
#include <memory>

namespace goldvec {

class ZipFile {
 public:
  /// `kind` is what messages call the file.
  ZipFile(const std::filesystem::path& path, std::string kind);

  /// Each visit may read the member whose name it gets.
  void for_each_member(const std::function<void(const std::string&)>& visit);
  /// Up to `limit` bytes of the current member. Its checksum is tested if that is all of it.
  std::string read(uint64_t limit);
  /// Rejects a member that is longer.
  std::string read_whole(uint64_t limit);

 private:
  void require_sound(bool is_sound) const;

  std::string kind_;
  std::unique_ptr<void, int (*)(void*)> zip_;
  uint64_t member_size_ = 0;
};

}  // namespace goldvec
