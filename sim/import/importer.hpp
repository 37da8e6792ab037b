#pragma once

#include <map>
#include <set>

#include "goldvec/sim/import/backend.hpp"

namespace goldvec::importing {

/// What a graph has done to one of its inputs before any layer.
struct Preparation {
  Scaling scaling{};
  /// Empty, or the limits that then hold for each channel.
  std::vector<float> lowest{}, highest{};

  bool is_empty() const { return scaling.empty() && lowest.empty(); }
};

/// A tensor of a foreign graph: a signal seen under other axes. Reshaping, transposing and slicing change only the
/// view.
struct Value {
  Signal signal = 0;
  Dims dims{};
  /// The order in which the tensor's elements walk the signal, unless `places` gives each one's index in it.
  AxisOrder order = AxisOrder::hwc;
  std::shared_ptr<const Indices> places{};
  /// It leaves out or repeats some of the signal, so it becomes a layer before any arithmetic.
  bool is_part = false;
  Preparation preparation{};
  std::string tensor{};  ///< the file's name for exactly this view

  /// Another signal of the same shape, under the same view.
  Value over(Signal other) const { return {other, dims, order, places}; }
  /// Whether its elements are those of its signal, which has that shape, walked in `wanted` order.
  bool walks_in(Shape shape, AxisOrder wanted) const {
    return !places && (order == wanted || shape.pixels() == 1 || shape.channels == 1);
  }
};

/// A window as files give it, for rows and columns.
struct Sliding {
  enum class Padding { given, same_after, same_before };

  std::array<int64_t, 2> size{1, 1}, stride{1, 1}, dilation{1, 1}, before{}, after{};
  Padding padding = Padding::given;
  bool covers_the_end = false;  ///< a last window may start inside and run out
};

/// What one of the network's inputs is as a picture.
struct InputForm {
  Shape shape;
  AxisOrder order;
  bool is_guess = true;

  static InputForm guess(const Dims& dims, AxisOrder usual);
};

/// Thrown when an input's first layer shows that the guess was wrong.
struct WrongGuess {
  int input;
  InputForm form;
};

/// The rows, columns and channels of a tensor whose axes are in that order. Further axes are folded into the rows.
Shape picture_shape(const Dims& dims, AxisOrder order);

/// Turns operations on tensors of any rank into operations on pictures. A first axis of 1 is the batch.
class Importer {
 public:
  /// `order` is that of the tensors that the graph's convolutions and pools take.
  Importer(Backend& backend, AxisOrder order, std::vector<InputForm> inputs);

  bool is_quantized() const { return backend_.is_quantized(); }
  Value input(int index, const Dims& dims) const { return {index, dims, inputs_[index].order}; }

  /// A 0 keeps a side, and one -1 takes the rest.
  static Dims resolve(Dims wanted, const Dims& dims);
  static Value reshape(Value value, const Dims& dims);
  Value transpose(Value value, const Dims& permutation) const;
  /// The tensor of `dims` whose elements are those of `value` at `indices`.
  Value pick(Value value, const Indices& indices, const Dims& dims) const;

  /// Weights are indexed filter, row, column, channel.
  Value convolve(const Value& input, const Constant& weights, const Constant* bias, Sliding sliding);
  /// The same. `size` is the output's rows and columns, and `sliding.before` what is cut off in front of them.
  Value convolve_transposed(const Value& input, const Constant& weights, const Constant* bias, const Sliding& sliding,
                            std::array<int64_t, 2> size);
  /// Over the last axis. Weights are indexed output, input.
  Value dense(const Value& input, const Constant& weights, const Constant* bias,
              MatrixKernel kernel = MatrixKernel::dense);
  /// Over the last two axes of each, with the others broadcast.
  Value multiply_matrices(const Value& first, const Value& second, MatrixKernel kernel);
  Value max_pool(const Value& input, const Sliding& sliding);
  Value average_pool(const Value& input, const Sliding& sliding, bool counts_padding, bool whole_is_special);
  /// The mean over `axes`, or the maximum.
  Value reduce(const Value& input, const Dims& axes, bool keeps_axes, bool takes_maximum = false);
  Value upsample(const Value& input, const Dims& factors);
  /// Of a tensor of rank 3 or 4 whose axes are in `order`.
  Value resize(const Value& input, AxisOrder order, const Resizing& resizing);
  /// With zeros. Both lists have an entry per axis.
  Value pad(const Value& input, const Dims& before, const Dims& after);
  Value concatenate(const std::vector<Value>& inputs, int64_t axis);
  Value softmax(const Value& input, int64_t axis, Softmax form = {});
  /// The axis stays, with a length of 1.
  Value argmax(const Value& input, int64_t axis, TieRule rule = {});
  bool holds_indices(const Value& value) const { return index_signals_.contains(value.signal); }

  Value apply(const Operation& operation, Value input, const Constant& operand = Constant::scalar(0));
  /// The two tensors are broadcast to one shape.
  Value combine(Operation operation, Value first, Value second);
  /// The grid takes its scales from `scale`, which broadcasts to the tensor.
  Value quantize(Value input, Grid grid, const Constant& scale, bool as_integers);
  Value dequantize(Value input, Grid grid, const Constant& scale);

  void mark_as_float(const Value& value) { backend_.mark_as_float(value.signal); }
  void name(Value& value, const std::string& tensor);
  void output(const Value& value);

 private:
  /// A view that has become a layer.
  struct MadeView {
    Value view;
    AxisOrder order;
    Signal signal;
  };

  bool is_input(Signal signal) const { return signal < std::ssize(inputs_); }
  Indices places_of(const Value& value) const;
  /// Whether the signal's rows, columns and channels already are the tensor's axes in `order`.
  bool is_picture(const Value& value, AxisOrder order) const;
  /// The order in which that holds, or else the graph's.
  AxisOrder handiest_order(const Value& value) const;
  Signal settle(const Value& value);
  Value prepare_input(const Operation& operation, Value input, const Constant& constants) const;
  /// The signal whose rows, columns and channels are the tensor's axes in `order`.
  Signal as_picture(const Value& value, AxisOrder order, bool may_reform = true);
  /// The same, for a tensor that a window slides over.
  Signal as_windowed(const Value& value, AxisOrder order);
  Value as_tensor(Signal signal, size_t rank, AxisOrder order) const;
  /// The value as a view that is no part.
  Value whole(Value value);
  Value expanded(const Value& value, const Dims& dims) const;
  /// Runs `layer` on a picture whose channels are `axis`. It may change their number.
  Value across(const Value& input, int64_t axis, const std::function<Signal(Signal)>& layer);
  Value reduce_window(const Value& input, const Dims& reduced, AxisOrder order, bool takes_maximum);
  /// One value, or one per channel. A constant that differs within a channel gets one per element if
  /// `allows_elements`, and else each element becomes a channel.
  Constant per_channel(Value& value, const Constant& constant, bool allows_elements = false);

  Backend& backend_;
  AxisOrder order_;
  std::vector<InputForm> inputs_;
  std::vector<bool> scaling_is_settled_;  ///< for each input
  std::multimap<Signal, MadeView> made_views_;
  std::set<Signal> index_signals_;
};

}  // namespace goldvec::importing
