#pragma once

#include <map>
#include <set>

#include "goldvec/vectors/exchange/case_list.hpp"
#include "goldvec/vectors/exchange/reading.hpp"
#include "goldvec/vectors/vector_file.hpp"

namespace goldvec {

/// What is not given comes from an export's manifest beside or above the dump, or else from the file itself.
struct DumpOptions {
  const Format* format = nullptr;
  std::optional<Layout> layout{};
  std::optional<int> bus_bits{};
  std::optional<ByteOrder> byte_order{};
  std::optional<Lanes> lanes{};
  std::string layer{};
  std::string case_name{};
  std::string column{};
  std::vector<ReadAs> read_as{};
  bool partial = false;        ///< layers and cases that the dump lacks do not fail
  bool may_be_export = false;  ///< no verdict hangs on it, so the golden files themselves will do
  DecodeOptions decode{};      ///< for a file of boxes
};

/// Reads one file in the format that the options or its extension give.
DumpContents read_dump_file(const fs::path& path, const DumpOptions& options, bool wants_everything = false);

/// A device's outputs, matched to the cases and layers of a vector file: a folder laid out like an export, a folder of
/// one file a layer, one file, or arrays in memory.
class Dump {
 public:
  /// One file or array.
  struct Part {
    int layer;
    CaseList cases;           ///< that it should hold, in turn
    bool is_of_sums = false;  ///< if its place says so
    fs::path path{};
    std::shared_ptr<const DumpContents> held{};
  };

  Dump(const VectorFile& vectors, const fs::path& path, const DumpOptions& options);

  /// By layer, or "accumulators/LAYER"; "" stands for what one file would. Only these are due, and their layout is hwc
  /// unless given.
  Dump(const VectorFile& vectors, std::map<std::string, Words> arrays, const DumpOptions& options);

  const DumpOptions& options() const { return options_; }
  /// Those of layers that are not due only show what the later ones were given.
  const std::vector<Part>& parts() const { return parts_; }
  bool is_folder() const { return is_folder_; }
  bool asks_for_input() const { return !options_.layer.empty() && vectors_.model().is_input(layer_.value()); }
  /// The cases in which the dump should hold this layer. An input of the network counts only if it is there.
  CaseList due_cases(int layer) const;
  bool is_due(size_t case_index, int layer) const;

  /// A binary file of many events, which is then better read a block at a time.
  std::optional<NumberArray> open_in_blocks(const Part& part) const;
  /// Some of the cases of such a file.
  DumpContents read_block(const Part& part, const NumberArray& file, size_t first, size_t count) const;

  std::shared_ptr<const DumpContents> read(const Part& part) const;
  Expectation expectation(const Part& part) const;
  std::string name_of(const Part& part) const;

  /// What was assumed, for the user to see.
  const std::vector<std::string>& notes() const { return notes_; }
  /// The folder's files and subfolders that are no part of the dump.
  const std::vector<std::string>& unused() const { return unused_; }

 private:
  std::string name_of(CaseRange cases) const;
  bool is_asked_for(int layer) const;
  void read_manifest(const fs::path& path);
  void find_in_folder(const fs::path& folder);
  /// `cases_given` is absent where each file holds all cases.
  void add_files(const fs::path& folder, std::optional<CaseRange> cases_given, bool are_sums);
  void add_file(Part part);
  void drop_exported_files();
  void use_single_file(const fs::path& file);
  void use_last_layer();
  void use_case_of_folder(const fs::path& folder);
  CaseList cases_for(int layer, std::optional<CaseRange> only) const;
  std::optional<CaseRange> case_named(const fs::path& folder) const;

  const VectorFile& vectors_;
  DumpOptions options_;
  fs::path manifest_;                 ///< empty if none describes the dump
  const Format* exported_ = nullptr;  ///< the manifest's format, whose files have its bus
  Bus exported_bus_;
  bool is_folder_ = false;
  std::optional<int> layer_;
  std::optional<CaseRange> case_;
  std::vector<Part> parts_;
  std::map<std::tuple<size_t, int, bool>, size_t> part_at_;  ///< by first case, layer and whether it is of sums
  std::set<int> given_layers_;
  std::vector<std::string> notes_;
  std::vector<std::string> unused_;
};

}  // namespace goldvec
