#pragma once

#include "goldvec/sim/graph/operator.hpp"
#include "goldvec/sim/ops/parameters.hpp"

namespace goldvec {

namespace ops {
extern const Operator conv, maxpool, avgpool, add, route, reorg, upsample, shuffle, pad;
extern const Operator lookup, mean, mean_float32, softmax, softmax_float32, softmax_int16, pair_float32, pair_fixed;
}  // namespace ops

inline constexpr std::array kOperators{&ops::input,        &ops::conv,      &ops::maxpool,         &ops::avgpool,
                                       &ops::add,          &ops::route,     &ops::reorg,           &ops::upsample,
                                       &ops::shuffle,      &ops::pad,       &ops::lookup,          &ops::mean,
                                       &ops::mean_float32, &ops::softmax,   &ops::softmax_float32, &ops::softmax_int16,
                                       &ops::pair_float32, &ops::pair_fixed};

inline const Operator& find_operator(std::string_view name) { return *find_row(kOperators, name); }

/// The output shape of a layer that works element by element.
Shape same_shape(const Node& node, Shapes inputs);

/// The output shape of a sliding window that keeps the channels.
Shape slide(const Node& node, Shapes inputs);

/// The same, for a window that must hold at least one cell.
Shape slide_over_cells(const Node& node, Shapes inputs);

ChannelSource any_channel(const Node& node, Shapes inputs, int channel);
ChannelSource same_channel(const Node& node, Shapes inputs, int channel);

/// The range of `weight` times a value of `format` less its zero point. It always includes 0.
Bound product_bound(int64_t weight, const NumberFormat& format);
Bound sum_of(Bound first, Bound second);

/// Rejects a table or a list that holds a value outside `format`.
void require_values_fit(const IntegerArray& values, const NumberFormat& format, std::string_view what);

/// Calls `visit(ky, kx, y, x)` for each cell of the window of output `at` that lies inside the input.
template <class Visit>
void for_each_tap(const Window& window, Shape input, Position at, Visit visit) {
  for (int ky = 0; ky < window.y.size; ++ky) {
    for (int kx = 0; kx < window.x.size; ++kx) {
      const int y = window.y.start(at.y) + ky;
      const int x = window.x.start(at.x) + kx;
      if (input.contains(y, x)) visit(ky, kx, y, x);
    }
  }
}

}  // namespace goldvec
