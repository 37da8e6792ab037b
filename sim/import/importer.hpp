#pragma once

#include "goldvec/sim/import/backend.hpp"

namespace goldvec::importing {

/// A tensor of a foreign graph: a signal seen under other axes. Reshaping and transposing change only the view.
struct Value {
  Signal signal = 0;
  Dims dims{};
  /// The order in which the tensor's elements walk the signal, unless `places` gives each one's index in it.
  AxisOrder order = AxisOrder::hwc;
  std::shared_ptr<const Indices> places{};
  Scaling scaling{};  ///< done to the network's input so far, if it is one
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

/// Turns operations on tensors of any rank into operations on pictures. The first axis of each is a batch of 1.
class Importer {
 public:
  /// `order` is that of the tensors that the graph's convolutions and pools take.
  Importer(Backend& backend, AxisOrder order, std::vector<InputForm> inputs);

  Value input(int index, const Dims& dims) const { return {index, dims, inputs_[index].order}; }
  /// A 0 keeps a side, and one -1 takes the rest.
  static Dims resolve(Dims wanted, const Dims& dims);
  static Value reshape(Value value, const Dims& dims);
  Value transpose(Value value, const Dims& permutation) const;

  /// Weights are indexed filter, row, column, channel.
  Value convolve(const Value& input, const Constant& weights, const Constant* bias, Sliding sliding);
  /// Over the last axis. Weights are indexed output, input.
  Value dense(const Value& input, const Constant& weights, const Constant* bias);
  Value max_pool(const Value& input, const Sliding& sliding);
  Value average_pool(const Value& input, const Sliding& sliding, bool counts_padding, bool whole_is_special);
  /// Over `axes`, which must be those of rows and columns.
  Value reduce(const Value& input, const Dims& axes, bool keeps_axes, bool takes_maximum = false);
  Value upsample(const Value& input, const Dims& factors);
  /// With zeros. Both lists have an entry per axis.
  Value pad(const Value& input, const Dims& before, const Dims& after);
  Value concatenate(const std::vector<Value>& inputs, int64_t axis);
  Value softmax(const Value& input, int64_t axis, float sharpness = 1);
  Value apply(const Operation& operation, Value input, const Constant& operand = Constant::scalar(0));
  Value combine(const Operation& operation, const Value& first, const Value& second);
  /// The grid takes its scales from `scale`, which broadcasts to the tensor.
  Value quantize(Value input, Grid grid, const Constant& scale, bool as_integers);
  Value dequantize(Value input, Grid grid, const Constant& scale);

  void name(const Value& value, const std::string& tensor);
  void output(const Value& value);

 private:
  bool is_input(Signal signal) const { return signal < std::ssize(inputs_); }
  Indices places_of(const Value& value) const;
  Signal settle(const Value& value);
  /// The signal whose rows, columns and channels are the tensor's axes in `order`.
  Signal as_picture(const Value& value, AxisOrder order, bool may_reform = true);
  Value as_tensor(Signal signal, size_t rank, AxisOrder order) const;
  /// The order in which `axis` is that of the channels.
  AxisOrder order_with_channels_on(int64_t axis, size_t rank) const;
  /// One value, or one per channel. Makes each element a channel if the constant differs within one.
  Constant per_channel(Value& value, const Constant& constant);

  Backend& backend_;
  AxisOrder order_;
  std::vector<InputForm> inputs_;
  std::vector<bool> scaling_is_settled_;  ///< for each input
};

}  // namespace goldvec::importing
