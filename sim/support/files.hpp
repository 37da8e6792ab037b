#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "goldvec/sim/support/file_kind.hpp"

namespace goldvec {

namespace fs = std::filesystem;

/// The size of a regular file, or an InputError that says why it has none.
uint64_t size_of_file(const fs::path& path);

std::string read_file(const fs::path& path, uint64_t limit = uint64_t{1} << 30);

/// In lower case and without the dot.
std::string extension_of(const fs::path& path);

/// The folder's files that have one of `extensions` and are not hidden, in name order.
std::vector<fs::path> list_folder(const fs::path& folder, std::span<const std::string_view> extensions);

/// Replaces each folder by those files, of which it must have some.
std::vector<fs::path> expand_folders(std::span<const fs::path> paths, std::span<const std::string_view> extensions);

/// Rejects an output that would replace one of the files it is made from.
void require_distinct(std::span<const fs::path> outputs, std::span<const fs::path> inputs);

/// A file written beside its destination and renamed into place, so that a failure leaves the old one whole.
class PendingFile {
 public:
  /// With a `kind`, it replaces only a file of that kind.
  explicit PendingFile(const fs::path& destination, std::optional<FileKind> kind = {});
  PendingFile(const PendingFile&) = delete;
  PendingFile& operator=(const PendingFile&) = delete;
  ~PendingFile();

  const fs::path& path() const { return temporary_; }
  void commit();

 private:
  fs::path destination_;
  fs::path temporary_;
};

void write_file(const fs::path& path, std::string_view contents, std::optional<FileKind> kind = {});

}  // namespace goldvec
