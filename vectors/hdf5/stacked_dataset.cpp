#include "goldvec/vectors/hdf5/stacked_dataset.hpp"

#include <xxhash.h>

#include "goldvec/sim/graph/graph.hpp"

namespace goldvec::hdf5 {
namespace {

Dimensions stacked_dimensions(size_t events, Shape shape) {
  Dimensions dimensions = tensor_dimensions(shape);
  dimensions.insert(dimensions.begin(), events);
  return dimensions;
}

/// Those events in the file, and the same in memory.
std::pair<H5::DataSpace, H5::DataSpace> select_events(const H5::DataSet& dataset, size_t first, size_t count) {
  Dimensions sides = dimensions_of(dataset);
  sides[0] = count;
  const Dimensions start{first, 0, 0, 0};
  const H5::DataSpace in_file = dataset.getSpace();
  in_file.selectHyperslab(H5S_SELECT_SET, sides.data(), start.data());
  return {in_file, H5::DataSpace(static_cast<int>(sides.size()), sides.data())};
}

std::vector<int64_t> digests_of(std::span<const int8_t> bytes, size_t block_bytes) {
  std::vector<int64_t> digests;
  for (size_t first = 0; first < bytes.size(); first += block_bytes)
    digests.push_back(static_cast<int64_t>(XXH3_64bits(&bytes[first], std::min(block_bytes, bytes.size() - first))));
  return digests;
}

}  // namespace

StackedWriter::StackedWriter(const Writer& group, Writer digests, std::string name, Shape shape, Storage storage,
                             size_t events, size_t block)
    : digests_(std::move(digests)),
      name_(std::move(name)),
      storage_(storage),
      event_bytes_(shape.size() * storage.bytes),
      block_(block),
      dataset_(group.reserve(name_, element_type(storage), stacked_dimensions(events, shape))) {}

void StackedWriter::append(std::span<const int8_t> bytes) {
  const size_t count = bytes.size() / event_bytes_;
  const auto [in_file, in_memory] = select_events(dataset_, written_, count);
  dataset_.write(bytes.data(), element_type(storage_), in_memory, in_file);
  written_ += count;
  whole_.add(bytes.data(), bytes.size());
  for (const int64_t sum : digests_of(bytes, block_ * event_bytes_)) block_digests_.push_back(sum);
}

void StackedWriter::finish() {
  Writer::set_digest(dataset_, whole_.text());
  digests_.dataset(name_, block_digests_);
}

StackedReader::StackedReader(const Reader& group, const Reader& digests, const std::string& name, Shape shape,
                             Storage storage, size_t events, size_t block)
    : path_(group.path() + "/" + name),
      dataset_(group.open_dataset(name)),
      shape_(shape),
      storage_(storage),
      events_(events),
      block_(block) {
  const Dimensions stored = dimensions_of(dataset_);
  const auto side = [&](size_t axis) { return static_cast<int>(std::min<hsize_t>(stored[axis], INT32_MAX)); };
  if (shape.size() == 0 && stored.size() == 4) shape_ = {side(1), side(2), side(3)};
  require(stored == stacked_dimensions(events, shape_), "{} is {}, not {}", path_, fmt::join(stored, "x"),
          fmt::join(stacked_dimensions(events, shape_), "x"));
  validate(shape_);
  require(block <= kMaxElements / shape_.size(), "{}: a block is over the limit of {} elements", path_, kMaxElements);
  digests.dataset(name, block_digests_);
  require(block_digests_.size() == ceil_div(events, block), "{} lacks the digests of its blocks", path_);
}

Tensor StackedReader::read_blocks(size_t first_block, size_t end_block) const {
  const size_t first = first_block * block_;
  const size_t count = std::min(end_block * block_, events_) - first;
  Tensor events(shape_.stacked(count), storage_);
  at_member(path_, [&] {
    const auto [in_file, in_memory] = select_events(dataset_, first, count);
    dataset_.read(events.data(), element_type(storage_), in_memory, in_file);
    const std::vector<int64_t> found = digests_of(events.bytes(), block_ * shape_.size() * storage_.bytes);
    require(std::equal(found.begin(), found.end(), &block_digests_[first_block]), "{}", kWrongDigest);
  });
  return events;
}

Tensor StackedReader::read(size_t first, size_t count) {
  const size_t first_block = first / block_;
  const size_t end_block = ceil_div(first + count, block_);
  const bool is_whole = first % block_ == 0 && first + count == std::min(end_block * block_, events_);
  if (is_whole) return read_blocks(first_block, end_block);
  if (end_block > first_block + 1) return read_blocks(first_block, end_block).unstacked(shape_, first % block_, count);
  if (kept_block_ != first_block) kept_ = read_blocks(first_block, end_block);
  kept_block_ = first_block;
  return kept_.unstacked(shape_, first % block_, count);
}

}  // namespace goldvec::hdf5
