// The kernels of gemm.hpp for co-simulation, where shapes and types are known only at run time. A deployed project
// names its own.
#pragma once

#include <array>

#include "kernels.hpp"

namespace goldvec::aie_ml {

struct Mmul {
  int m, k, n;
  /// Native 4x8x8 operations that one takes. Those of shapes that the API emulates are assumed.
  int operations;

  bool operator==(const Mmul&) const = default;
};

/// Every dense int8 shape but 1x16x8, whose result is narrower than the cascade. The first is the default.
inline constexpr std::array<Mmul, 8> kMmuls{{{4, 8, 8, 1},
                                             {4, 16, 8, 2},
                                             {8, 8, 8, 2},
                                             {2, 8, 8, 1},
                                             {2, 16, 8, 2},
                                             {4, 8, 4, 1},
                                             {4, 16, 4, 2},
                                             {8, 8, 4, 2}}};

struct TileCall {
  const int8* a;
  const int8* b;
  Slice slice;
  input_cascade<acc32>* west;   ///< null in a row's first tile
  output_cascade<acc32>* east;  ///< null in its last, which uses the rest
  const int32* constants;
  StageSettings stage;
  int8* out;
};

/// Unsigned tensors take the default shape.
void run_tile(Mmul mmul, bool signed_in, bool signed_out, const TileCall& call);

}  // namespace goldvec::aie_ml
