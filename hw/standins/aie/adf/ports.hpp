// What a kernel reads and writes: buffers and cascades.
#pragma once

#include <deque>
#include <span>

#include "../aie_api/host/vector.hpp"

namespace adf {

/// While it lives, the kernel may load and store within it. It must fit one 16 KiB bank.
template <class T>
class host_buffer {
 public:
  explicit host_buffer(std::span<T> memory) : data_(memory.data()) {
    aie::host::Tile& tile = aie::host::tile;
    const auto begin = reinterpret_cast<uintptr_t>(data_);
    if (memory.size_bytes() > 16384) aie::host::refuse("a buffer is larger than a memory bank");
    if (begin % aie::vector_decl_align != 0) aie::host::refuse("a buffer is misaligned");
    if (tile.buffer_count == aie::host::Tile::kMaxBuffers) aie::host::refuse("too many buffers");
    tile.buffers[tile.buffer_count++] = {begin, begin + memory.size_bytes()};
  }
  host_buffer(const host_buffer&) = delete;
  host_buffer& operator=(const host_buffer&) = delete;
  ~host_buffer() { --aie::host::tile.buffer_count; }

  T* data() const { return data_; }

 private:
  T* data_;
};

template <class T>
struct input_buffer : host_buffer<const T> {
  using host_buffer<const T>::host_buffer;
};

template <class T>
struct output_buffer : host_buffer<T> {
  using host_buffer<T>::host_buffer;
};

}  // namespace adf

/// An ordered queue of 512-bit words between two neighbouring tiles.
template <class Tag>
struct input_cascade {
  std::deque<typename Tag::lane>& host_lanes;
};

template <class Tag>
struct output_cascade {
  std::deque<typename Tag::lane>& host_lanes;
};

template <unsigned kLanes, class Tag>
aie::accum<Tag, kLanes> readincr_v(input_cascade<Tag>* cascade) {
  static_assert(kLanes * sizeof(typename Tag::lane) % 64 == 0, "a cascade carries whole 512-bit words");
  auto& lanes = cascade->host_lanes;
  if (lanes.size() < kLanes) aie::host::refuse("read from an empty cascade");
  aie::accum<Tag, kLanes> sums;
  std::copy_n(lanes.begin(), kLanes, sums.host_lanes.begin());
  lanes.erase(lanes.begin(), lanes.begin() + kLanes);
  return sums;
}

template <class Tag, unsigned kLanes>
void writeincr(output_cascade<Tag>* cascade, const aie::accum<Tag, kLanes>& sums) {
  static_assert(kLanes * sizeof(typename Tag::lane) % 64 == 0, "a cascade carries whole 512-bit words");
  cascade->host_lanes.insert(cascade->host_lanes.end(), sums.host_lanes.begin(), sums.host_lanes.end());
}
