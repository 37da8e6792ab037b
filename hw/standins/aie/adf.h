// Host stand-in for the buffer ports of ADF, and the compiler's loop hints.
#pragma once

#include <span>

#include "aie_api/host/tile.hpp"

#define chess_prepare_for_pipelining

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
