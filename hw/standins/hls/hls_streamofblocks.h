// Host stand-in for Vitis HLS's streams of blocks: a double buffer between two stages. Every index is checked.
#pragma once

#include <type_traits>

#include "host_dataflow.h"

namespace hls {

template <class Array>
class stream_of_blocks {
 public:
  using Element = std::remove_extent_t<Array>;

  /// With the time at which its last holder let go.
  struct Block {
    std::vector<Element> elements;
    int64_t released = 0;
  };

  stream_of_blocks() {
    full_.must_end_empty();
    // Never the limit, so that letting go of a block cannot wait.
    full_.set_depth(SIZE_MAX);
    free_.set_depth(SIZE_MAX);
  }

  Block acquire(bool writing) {
    // Stages that run one after another need a block for each write.
    if (writing && (made_ < 2 || !bounded_)) {
      ++made_;
      return {std::vector<Element>(std::extent<Array>::value), 0};
    }
    Block block = (writing ? free_ : full_).read();
    host::clock().wait_until(block.released);
    return block;
  }

  void release(bool written, Block block) {
    block.released = host::clock().now;
    if (written || bounded_) (written ? full_ : free_).write(std::move(block));
  }

 private:
  bool bounded_ = host::Region::open() != nullptr;
  int64_t made_ = 0;
  host::Channel<Block> full_{"a full block"};
  host::Channel<Block> free_{"a free block"};
};

namespace host {

template <class Array, bool kWriting>
class BlockLock {
 public:
  using Stream = stream_of_blocks<Array>;

  explicit BlockLock(Stream& stream) : stream_(stream), block_(stream.acquire(kWriting)) {}
  BlockLock(const BlockLock&) = delete;
  BlockLock& operator=(const BlockLock&) = delete;
  ~BlockLock() { stream_.release(kWriting, std::move(block_)); }  // NOLINT(bugprone-exception-escape)

  std::conditional_t<kWriting, typename Stream::Element, const typename Stream::Element>& operator[](int index) {
    if (static_cast<size_t>(index) >= std::extent<Array>::value)
      throw host::Violation("an index lies outside its on-chip buffer");
    return block_.elements[index];
  }

 private:
  Stream& stream_;
  typename Stream::Block block_;
};

}  // namespace host

template <class Array>
using read_lock = host::BlockLock<Array, false>;
template <class Array>
using write_lock = host::BlockLock<Array, true>;

}  // namespace hls
