#pragma once

#include "goldvec/sim/import/runtime.hpp"

namespace goldvec::importing {

/// A function of the integers of one layer or two, element by element. It is held as its value for every integer, laid
/// out like the table of a lookup layer. A layer that is too wide for that has no values here, and stands for itself.
struct ValueTable {
  /// The one operation between grids and these values, which a runtime may have an integer kernel for.
  struct SoleOperation {
    Operation operation;
    Grid first, second;
    std::vector<int64_t> constants{};  ///< the second operand's levels by row, if it is no layer
    float low = -INFINITY;
    float high = INFINITY;
    bool is_in_floats = false;  ///< the file's graph shows that its runtime uses no such kernel
  };

  std::vector<int> layers;
  std::vector<float> values;
  std::optional<Grid> grid;  ///< if every value lies on one
  bool are_levels = false;   ///< the values are the grid's integers themselves
  std::optional<SoleOperation> step{};
  std::string kind = "rescale";  ///< names the layer that these become
  size_t row_length = 256;
  /// If set, the rows belong to the distinct values of a constant, and this gives the row of each element.
  std::shared_ptr<const Indices> row_of{};

  /// A layer's own integers.
  static ValueTable of(int layer, const Grid& grid, bool as_levels);
  /// Of two layers of bytes.
  static ValueTable combine(const Operation& operation, const ValueTable& first, const ValueTable& second);

  bool is_listed() const { return !values.empty(); }
  size_t rows() const { return values.size() / row_length; }
  /// Whether it could be listed with that many rows.
  bool has_room_for(size_t count) const;
  /// Whether the values are what the first layer's integers stand for under `grid`.
  bool are_integers_of(const Layer& layer) const;
  ValueTable apply(const Operation& operation, const Constant& operand) const;
  /// The same for an operand with a value for each of the layer's `elements`, or for any operand once `row_of` is set.
  ValueTable apply_by_element(const Operation& operation, const Constant& operand, size_t elements) const;
  /// Whether it is one function of one byte.
  bool is_plain() const { return layers.size() == 1 && values.size() == 256; }
  ValueTable dequantized(const Grid& wanted) const;
  /// Each entry's integer on a grid.
  IntegerArray table(const Grid& output, const Runtime& runtime) const;
  /// The same on their own grid.
  IntegerArray own_table() const;

 private:
  void repeat_rows(size_t count);
};

/// Whether the same memory means the same under both, which may differ in their limits.
bool read_alike(const Quantization& first, const Quantization& second);

}  // namespace goldvec::importing
