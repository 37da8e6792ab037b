#pragma once

#include <map>
#include <memory>

#include "goldvec/vectors/case.hpp"

namespace goldvec {

namespace hdf5 {
class Reader;
class Writer;
}  // namespace hdf5

inline constexpr int kFormatVersion = 1;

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
  const std::vector<CaseInfo>& cases() const { return cases_; }

  /// Rejects a model file where vectors are needed.
  void require_cases() const;

  std::optional<size_t> case_index(std::string_view name) const;
  /// The same, but a missing case is an error.
  size_t find_case(std::string_view name) const;

  /// The whole case, or only what `layer` reads and writes.
  Case read_case(size_t index, std::optional<int> layer = {}) const;
  /// One layer's output. Empty if the case is directed at another.
  Tensor read_tensor(size_t index, int layer) const;

 private:
  fs::path path_;
  std::unique_ptr<hdf5::Reader> file_;
  Model model_;
  std::string model_digest_;
  std::vector<CaseInfo> cases_;
  std::map<std::string, size_t> case_indices_;  ///< by name in lower case
};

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
  void commit();

 private:
  fs::path path_;
  const Model& model_;
  std::string model_digest_;
  PendingFile pending_;
  std::unique_ptr<hdf5::Writer> file_;
  std::unique_ptr<hdf5::Writer> cases_;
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
