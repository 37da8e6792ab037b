#pragma once

#include <map>
#include <memory>

#include "goldvec/vectors/case.hpp"

namespace goldvec {

namespace hdf5 {
class Reader;
class Writer;
}  // namespace hdf5

inline constexpr int kFormatVersion = 2;

/// An open model or vector file: a model file is one without cases. Every read checks digests and shapes.
class VectorFile {
 public:
  explicit VectorFile(const fs::path& path);
  VectorFile(const VectorFile&) = delete;
  VectorFile& operator=(const VectorFile&) = delete;
  ~VectorFile();

  const fs::path& path() const { return path_; }
  const Model& model() const { return model_; }
  const std::string& model_digest() const { return model_digest_; }
  int format_version() const { return format_version_; }

  const std::vector<CaseGroup>& groups() const { return groups_; }
  /// Each event of a stack counts as a case.
  size_t case_count() const { return groups_.empty() ? 0 : groups_.back().cases.end(); }
  const CaseGroup& group_of(size_t index) const;
  std::string case_name(size_t index) const;

  /// Rejects a model file where vectors are needed.
  void require_cases() const;

  /// A case, or all the events of a stack.
  std::optional<CaseRange> cases_named(std::string_view name) const;
  /// The same, but a missing name is an error.
  CaseRange find_cases(std::string_view name) const;
  /// For work on one case. The name of a stack is an error.
  size_t find_case(std::string_view name) const;

  /// Cases of one group: whole, or only what `layer` reads and writes.
  Case read_cases(CaseRange range, std::optional<int> layer = {}) const;
  Case read_case(size_t index, std::optional<int> layer = {}) const { return read_cases({index}, layer); }
  /// One layer's output in cases of one group. Empty if they are directed at another layer.
  Tensor read_tensor(CaseRange range, int layer) const;
  /// Whether that case stores the layer's sums, and the sums of cases that do.
  bool has_sums(size_t index, int layer) const;
  Tensor read_sums(CaseRange range, int layer) const;

 private:
  void read_group(const hdf5::Reader& cases, const std::string& name);
  bool has_member(const CaseGroup& group, const std::string& path) const;
  /// `folder` is "tensors", "accumulators", or empty for the pixels.
  Tensor read_stored(const CaseGroup& group, CaseRange range, const std::string& folder, const std::string& name,
                     Shape shape, Storage storage) const;
  void read_pictures(const CaseGroup& group, CaseRange range, bool with_detections, Case& item) const;

  fs::path path_;
  std::unique_ptr<hdf5::Reader> file_;
  Model model_;
  std::string model_digest_;
  int format_version_ = 0;
  std::vector<CaseGroup> groups_;
  std::map<std::string, size_t> group_indices_;  ///< by name in lower case
  std::vector<size_t> stack_indices_;

  /// What is known of the group that was read last. The library's lock guards it.
  struct OpenGroup;
  std::unique_ptr<OpenGroup> open_group_;
};

/// Calls `visit(part)` for each part of `range`, a group at a time, and within a stack a block at a time.
void for_each_block(const VectorFile& vectors, CaseRange range, const std::function<void(CaseRange)>& visit);

/// The two kinds of file, of which neither replaces the other.
enum class FileContents { model, vectors };

/// Writes a model and then its cases one at a time. Nothing appears at `path` until commit().
class VectorWriter {
 public:
  /// Keeps a reference to `model`.
  VectorWriter(const fs::path& path, const Model& model, FileContents contents = FileContents::vectors);
  VectorWriter(const VectorWriter&) = delete;
  VectorWriter& operator=(const VectorWriter&) = delete;
  ~VectorWriter();

  void add(const Case& item);
  /// The events of a stack come in order, in whole blocks but for the last.
  void add_events(const CaseGroup& group, const Case& events);
  void commit();

 private:
  hdf5::Writer start_group(const CaseInfo& info);

  struct OpenStack;

  fs::path path_;
  const Model& model_;
  std::string model_digest_;
  PendingFile pending_;
  std::unique_ptr<hdf5::Writer> file_;
  std::unique_ptr<hdf5::Writer> cases_;
  std::unique_ptr<OpenStack> open_stack_;
  std::vector<std::string> order_;
};

/// The digest that a file of this model has.
std::string digest_of(const Model& model);

bool is_hdf5(const fs::path& path);

/// Rejects an output that would replace an input or a file of another kind, such as Keras's HDF5. Every writer checks
/// this; long work calls it first.
void require_output_for(const fs::path& output, FileContents contents);

void save_model(const fs::path& path, const Model& model);

}  // namespace goldvec
