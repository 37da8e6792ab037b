#include "gemm_table.hpp"

#include <utility>

#include "gemm.hpp"

namespace goldvec::aie_ml {
namespace {

template <size_t kShape, class In = int8, class Out = int8>
void run_typed(const TileCall& call) {
  constexpr Mmul kMmul = kMmuls[kShape];
  const auto* a = reinterpret_cast<const In*>(call.a);
  if (call.east != nullptr) return pass_east<kMmul.m, kMmul.k, kMmul.n>(a, call.b, call.slice, call.west, call.east);
  finish_row<kMmul.m, kMmul.k, kMmul.n>(a, call.b, call.slice, call.west, call.constants, call.stage,
                                        reinterpret_cast<Out*>(call.out));
}

}  // namespace

void run_tile(Mmul mmul, bool signed_in, bool signed_out, const TileCall& call) {
  if (!signed_in) return (signed_out ? run_typed<0, uint8> : run_typed<0, uint8, uint8>)(call);
  if (!signed_out) return run_typed<0, int8, uint8>(call);
  constexpr auto kKernels = []<size_t... kShapes>(std::index_sequence<kShapes...>) {
    return std::array{run_typed<kShapes>...};
  }
  (std::make_index_sequence<kMmuls.size()>{});
  kKernels.at(std::find(kMmuls.begin(), kMmuls.end(), mmul) - kMmuls.begin())(call);
}

}  // namespace goldvec::aie_ml
