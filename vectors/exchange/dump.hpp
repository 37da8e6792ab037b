#pragma once

#include <map>

#include "goldvec/vectors/exchange/format.hpp"
#include "goldvec/vectors/exchange/layout.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

/// What is not given comes from an export's manifest beside or above the dump, or else from the file's extension.
struct DumpOptions {
  const Format* format = nullptr;
  std::optional<Layout> layout{};
  std::optional<int> bus_bits{};
  std::optional<ByteOrder> byte_order{};
  std::string layer{};
  std::string case_name{};
};

/// One file's values. `expected` is how many bytes it should hold; it tells how a test bench packed them into words.
Values read_dump(const fs::path& path, const DumpOptions& options, std::optional<size_t> expected = {});

/// A device's outputs on disk, matched to the cases and layers of a vector file: a folder laid out like an export,
/// one case's folder, or one file with one layer of one case or of all cases in turn.
class Dump {
 public:
  Dump(const VectorFile& vectors, const fs::path& path, const DumpOptions& options);

  /// One case's outputs in memory, by layer. Only these are due, and their layout is hwc unless given.
  Dump(const VectorFile& vectors, const std::map<std::string, Values>& outputs, const DumpOptions& options);

  const Layout& layout() const { return *options_.layout; }
  bool is_one_file() const { return !frames_.empty(); }
  /// Whether the dump should hold this output. The network's input counts only if it is there.
  bool is_due(size_t case_index, int layer) const;
  /// Absent if there is no file for it.
  std::optional<Values> read(size_t case_index, int layer) const;
  /// What was assumed, for the user to see.
  const std::vector<std::string>& notes() const { return notes_; }

 private:
  void read_manifest(const fs::path& path);
  void find_in_folder(const fs::path& folder);
  void add_case_folder(const fs::path& folder, size_t case_index);
  void use_single_file(const fs::path& file);
  std::optional<size_t> case_named(const fs::path& folder) const;
  size_t sole_case() const;
  Values read_file_of(const fs::path& file, size_t slots) const;

  const VectorFile& vectors_;
  DumpOptions options_;
  const Format* exported_ = nullptr;  ///< the manifest's format, whose files have its bus
  Bus exported_bus_;
  std::optional<int> layer_;
  std::optional<size_t> case_;
  std::map<std::pair<size_t, int>, fs::path> files_;
  std::map<size_t, Values> frames_;  ///< a single file's contents, by case
  std::map<int, Values> held_;       ///< outputs given in memory, by layer
  std::vector<std::string> notes_;
};

}  // namespace goldvec
