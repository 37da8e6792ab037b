#pragma once

#include "goldvec/sim/graph/operator.hpp"
#include "goldvec/sim/ops/parameters.hpp"

namespace goldvec {

namespace ops {
extern const Operator conv, avgpool, add, mul, matmul, bilinear;
extern const Operator maxpool, maximum, minimum, route, concat, reorg, upsample, shuffle, strided, pad;
extern const Operator lookup, mean, mean_float32, softmax, softmax_float32, softmax_int16, pair_float32, pair_fixed;
extern const Operator bilinear_float32, log_softmax, argmax;
}  // namespace ops

inline constexpr std::array kOperators{&ops::input,
                                       &ops::conv,
                                       &ops::maxpool,
                                       &ops::avgpool,
                                       &ops::add,
                                       &ops::route,
                                       &ops::reorg,
                                       &ops::upsample,
                                       &ops::shuffle,
                                       &ops::pad,
                                       &ops::lookup,
                                       &ops::mean,
                                       &ops::mean_float32,
                                       &ops::softmax,
                                       &ops::softmax_float32,
                                       &ops::softmax_int16,
                                       &ops::pair_float32,
                                       &ops::pair_fixed,
                                       &ops::mul,
                                       &ops::matmul,
                                       &ops::bilinear,
                                       &ops::maximum,
                                       &ops::minimum,
                                       &ops::concat,
                                       &ops::strided,
                                       &ops::bilinear_float32,
                                       &ops::log_softmax,
                                       &ops::argmax};

inline const Operator& find_operator(std::string_view name) { return *find_row(kOperators, name); }

/// The output shape of a layer that works element by element.
Shape same_shape(const Node& node, Shapes inputs);

/// The same, but a last input with one row, one column or one channel is repeated along that side.
Shape broadcast_shape(const Node& node, Shapes inputs);

/// The cell of such an input that an output reads.
inline Position broadcast_cell(Shape input, Position at) {
  return {input.height == 1 ? 0 : at.y, input.width == 1 ? 0 : at.x, input.channels == 1 ? 0 : at.channel};
}

/// Whether each output is a copy of one input element, whatever the values.
bool only_copies(const Node& node);

/// Whether each output reads all the channels of a pixel.
bool reads_whole_pixels(const Node& node);

/// Whether the operator's parameters name places in the whole tensor, so that it cannot run on a part or on a stack.
bool is_tied_to_its_shape(const Node& node);

/// The output shape of a sliding window that keeps the channels.
Shape slide(const Node& node, Shapes inputs);

/// The same, for a window that must hold at least one cell.
Shape slide_over_cells(const Node& node, Shapes inputs);

ChannelSource any_channel(const Node& node, Shapes inputs, int channel);
ChannelSource same_channel(const Node& node, Shapes inputs, int channel);
ChannelSource same_channel_of_each(const Node& node, Shapes inputs, int channel);

/// The range of `weight` times a value of `format` less its zero point. It always includes 0.
Bound product_bound(int64_t weight, const NumberFormat& format);
Bound sum_of(Bound first, Bound second);

/// The output of an argmax over that many channels.
NumberFormat index_format(int count);

/// Whether float32 sums of values under this scale stay finite.
inline bool fits_a_float(double scale) { return scale > 1e-30 && scale < 1e20; }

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
