#pragma once

#include "goldvec/sim/import/runtime.hpp"

namespace goldvec::importing {

/// A function of the bytes of one layer or two, element by element. It is held as its value for every byte, laid out
/// like the table of a lookup layer.
struct Cells {
  /// The one operation between grids and these values, which a runtime may have an integer kernel for.
  struct Step {
    Operation operation;
    Grid first, second;
    std::vector<int64_t> constants{};  ///< the second operand's levels by row, if it is no layer
    float low = -INFINITY;
    float high = INFINITY;
  };

  std::vector<int> layers;
  std::vector<float> values;
  std::optional<Grid> grid;  ///< if every value lies on one
  bool are_levels = false;   ///< the values are the grid's integers themselves
  std::optional<Step> step{};
  std::string kind = "rescale";  ///< names the layer that these become

  /// A layer's own bytes.
  static Cells of(int layer, const Grid& grid, bool as_levels);
  static Cells combine(const Operation& operation, const Cells& first, const Cells& second);

  size_t rows() const { return values.size() / 256; }
  /// Whether the values are what the first layer's bytes stand for under `grid`.
  bool are_bytes_of(const Layer& layer) const;
  Cells apply(const Operation& operation, const Constant& operand) const;
  Cells dequantized(const Grid& wanted) const;
  /// Each entry's byte on a grid.
  std::vector<int8_t> table(const Grid& output, const Runtime& runtime) const;
  /// The same on their own grid.
  std::vector<int8_t> own_table() const;

 private:
  void repeat_rows(size_t count);
};

}  // namespace goldvec::importing
