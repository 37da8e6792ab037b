#pragma once

#include <new>

#include "goldvec/hw/compiler/aie/tiling.hpp"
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

/// One cascade, which makes `slice.outputs` filters.
struct CascadeRow {
  int first_channel;
  /// [filter][term], padded; a term is a tap and a channel from `first_channel` on.
  std::vector<int8> plain_weights;
  std::vector<Memory<int8>> weights;  ///< per tile, from west to east
  Memory<int32> constants;
};

/// A convolution as a matrix product of windows x filters. A dense layer is the case of one tap. Rows past the array's
/// take turns on it, with their weights streamed in.
struct Gemm {
  Tiling tiling;
  Slice slice;
  int channels;  ///< that a row reads under each tap
  StageSettings stage;
  bool narrows_to_signed;  ///< before any table
  std::vector<CascadeRow> rows;

  size_t terms() const { return static_cast<size_t>(tiling.columns) * slice.inputs; }
};

/// Each throws compiler::Unsupported for what the kernels cannot do exactly. The first is for any convolution.
Gemm compile_gemm(const Model& model, const Layer& layer);
/// With a planned tiling, `batch` windows at a time.
Gemm compile_gemm(const Model& model, const Layer& layer, const Tiling& tiling, int batch);

/// Where element (row, column) of a matrix `width` wide lies, in tiles of `rows` x `columns`.
inline size_t tiled_index(size_t row, size_t column, size_t width, size_t rows, size_t columns) {
  return row / rows * rows * width + column / columns * rows * columns + row % rows * columns + column % columns;
}

}  // namespace goldvec::aie_ml
