#pragma once

#include "goldvec/vectors/hdf5/group.hpp"

namespace goldvec::hdf5 {

/// Writes a dataset whose first axis counts events, in parts and in order. Beside its own digest it gets one for each
/// block of events, in `digests`, so that a few events can be checked without reading the rest.
class StackedWriter {
 public:
  StackedWriter(const Writer& group, Writer digests, std::string name, Shape shape, Storage storage, size_t events,
                size_t block);

  const H5::DataSet& dataset() const { return dataset_; }
  /// Takes whole blocks, but for the last.
  void append(std::span<const int8_t> bytes);
  void finish();

 private:
  Writer digests_;
  std::string name_;
  Storage storage_;
  size_t event_bytes_;
  size_t block_;
  H5::DataSet dataset_;
  RunningDigest whole_;
  std::vector<int64_t> block_digests_;
  size_t written_ = 0;
};

class StackedReader {
 public:
  /// `shape` is that of one event. If it is empty, the dataset's own serves.
  StackedReader(const Reader& group, const Reader& digests, const std::string& name, Shape shape, Storage storage,
                size_t events, size_t block);

  Shape shape() const { return shape_; }
  /// Those events, one below another. The last block is kept, so reading them one by one is quick.
  Tensor read(size_t first, size_t count);

 private:
  Tensor read_blocks(size_t first_block, size_t end_block) const;

  std::string path_;
  H5::DataSet dataset_;
  Shape shape_;
  Storage storage_;
  size_t events_;
  size_t block_;
  std::vector<int64_t> block_digests_;
  std::optional<size_t> kept_block_;
  Tensor kept_;
};

}  // namespace goldvec::hdf5
