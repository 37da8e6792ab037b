#include "goldvec/sim/support/zip_file.hpp"

#include <minizip/unzip.h>

#include <array>

#include "goldvec/sim/support/error.hpp"

namespace goldvec {

ZipFile::ZipFile(const std::filesystem::path& path, std::string kind)
    : kind_(std::move(kind)), zip_(unzOpen64(path.c_str()), unzClose) {
  require(zip_ != nullptr, "not an {} file, or a damaged one", kind_);
}

void ZipFile::for_each_member(const std::function<void(const std::string&)>& visit) {
  for (int status = unzGoToFirstFile(zip_.get()); status == UNZ_OK; status = unzGoToNextFile(zip_.get())) {
    std::array<char, 1024> name{};
    unz_file_info64 member{};
    require_sound(unzGetCurrentFileInfo64(zip_.get(), &member, name.data(), name.size() - 1, nullptr, 0, nullptr, 0) ==
                  UNZ_OK);
    member_size_ = member.uncompressed_size;
    visit(name.data());
  }
}

std::string ZipFile::read(uint64_t limit) {
  std::string bytes(std::min(limit, member_size_), '\0');
  require_sound(unzOpenCurrentFile(zip_.get()) == UNZ_OK);
  require_sound(unzReadCurrentFile(zip_.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
  require_sound(unzCloseCurrentFile(zip_.get()) == UNZ_OK);
  return bytes;
}

std::string ZipFile::read_whole(uint64_t limit) {
  require(member_size_ <= limit, "an array is over the limit of {} bytes", limit);
  return read(limit);
}

void ZipFile::require_sound(bool is_sound) const { require(is_sound, "the {} file is damaged", kind_); }

}  // namespace goldvec
