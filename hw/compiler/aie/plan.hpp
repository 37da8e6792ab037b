#pragma once

#include <new>

#include "goldvec/hw/aie/kernels.hpp"
#include "goldvec/hw/compiler/tiling.hpp"

namespace goldvec::aie_ml {

template <class T>
struct BankAllocator {
  using value_type = T;
  static constexpr std::align_val_t kAlignment{aie::vector_decl_align};

  T* allocate(size_t count) { return static_cast<T*>(::operator new(count * sizeof(T), kAlignment)); }
  void deallocate(T* memory, size_t) { ::operator delete(memory, kAlignment); }
  bool operator==(const BankAllocator&) const = default;
};

/// Memory aligned as a tile's buffers are.
template <class T>
using Memory = std::vector<T, BankAllocator<T>>;

/// A kernel's run-time parameters.
template <size_t kCount>
struct Settings {
  int32 values[kCount] = {};
};

/// One call of `accumulate`: as many blocks and kernel rows as fit the banks.
struct Slice {
  int first_block;
  int blocks;
  int first_kernel_row;
  int kernel_rows;
  Memory<int8> weights;
};

struct FilterGroup {
  std::vector<Slice> slices;
  Memory<int32> constants;
};

/// How one tile of the array works through a layer: every output tile, and for a convolution every group of filters.
struct Plan {
  std::vector<compiler::Tile> tiles;
  std::vector<FilterGroup> groups;
  Settings<kStageSettings> stage;
};

/// For a convolution or a max pool; throws compiler::Unsupported for what the kernels cannot do exactly.
Plan compile(const Model& model, const Layer& layer);

/// The geometry of one output tile, and of the pixel buffer that it reads.
Settings<kWindowSettings> window_settings(const Layer& layer, int rows, int columns);

/// A convolution's pixel buffers for one tile, all blocks in turn. The host stands in for the DMA that gathers them.
Memory<int8> gather_blocks(const Layer& layer, const Tensor& input, ByteType type, compiler::Tile tile);

/// A max pool's pixel buffer for one tile and kPoolChannels channels.
Memory<int8> gather_pool(const Layer& layer, const Tensor& input, ByteType type, compiler::Tile tile,
                         int first_channel);

}  // namespace goldvec::aie_ml
