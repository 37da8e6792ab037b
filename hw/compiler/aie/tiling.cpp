#include "goldvec/hw/compiler/aie/tiling.hpp"

#include "goldvec/sim/support/integers.hpp"
#include "goldvec/sim/support/names.hpp"

namespace goldvec::aie_ml {

std::string Tiling::text() const { return fmt::format("{}x{}", columns, rows); }

std::string name_of(Mmul mmul) { return fmt::format("{}x{}x{}", mmul.m, mmul.k, mmul.n); }

Mmul parse_mmul(std::string_view text) {
  std::vector<std::string> shapes;
  for (const Mmul mmul : kMmuls) shapes.push_back(name_of(mmul));
  return kMmuls.at(choose(shapes, text));
}

std::pair<int, int> parse_pair(std::string_view text) {
  const std::vector<std::string_view> sides = split(text, "xX ");
  require(sides.size() == 2, "'{}' is not two numbers, as in 4x2", printable(text));
  const std::pair pair{parse_number<int>(sides[0]), parse_number<int>(sides[1])};
  require(std::min(pair.first, pair.second) > 0 && std::max(pair.first, pair.second) <= 1 << 15,
          "'{}': each number must lie in 1..32768", printable(text));
  return pair;
}

Slice slice_of(Slice whole, const Tiling& tiling) {
  const Mmul& mmul = tiling.mmul;
  return {round_up(whole.rows, 2 * mmul.m), round_up(ceil_div(whole.inputs, tiling.columns), 2 * mmul.k),
          round_up(ceil_div(whole.outputs, tiling.rows), 16)};
}

int constant_words(Slice slice, Mmul mmul) {
  return kTableWords + slice.outputs / mmul.n * kStageVectors * kStageLanes;
}

std::string objection_to(Slice whole, const Tiling& tiling) {
  const Slice slice = slice_of(whole, tiling);
  if ((tiling.columns - 1) * slice.inputs >= whole.inputs || (tiling.rows - 1) * slice.outputs >= whole.outputs)
    return fmt::format("slices of {}x{} leave a tile with only padding", slice.inputs, slice.outputs);
  if (int64_t{slice.inputs} * slice.outputs > kBankBytes)
    return fmt::format("a tile's {}x{} weights are over its bank of {} bytes", slice.inputs, slice.outputs, kBankBytes);
  if (int64_t{slice.rows} * (slice.inputs + slice.outputs) > kBankBytes)
    return fmt::format("a tile's input and output for {} rows are over their bank", slice.rows);
  if (4 * constant_words(slice, tiling.mmul) + kStackBytes > kBankBytes)
    return fmt::format("the constants of a tile's {} outputs are over their bank", slice.outputs);
  return "";
}

}  // namespace goldvec::aie_ml
