// Tensors, pictures and dumps, to and from NumPy.
#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/image/samples.hpp"
#include "goldvec/vectors/arrays/number_array.hpp"
#include "goldvec/vectors/exchange/words.hpp"
#include "interpreter.hpp"

namespace goldvec::python {

template <class T>
using Dense = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Arrays = py::typing::Dict<py::str, py::array>;
using Dimensions = std::vector<py::ssize_t>;

inline Dimensions dimensions_of(Shape shape) { return {shape.height, shape.width, shape.channels}; }
inline py::dtype dtype_of(Storage storage) {
  return visit_storage(storage, []<class T>(T) { return py::dtype::of<T>(); });
}

/// How an array holds tensors: one or a batch, and with or without their rows and columns.
struct Stacking {
  std::optional<size_t> batch{};  ///< absent for one tensor, which has no such axis
  bool is_flat = false;

  size_t count() const { return batch.value_or(1); }
  Dimensions dimensions(Shape shape) const;
};

/// The array takes over the tensor's memory.
template <class T>
py::array to_array(Hwc<T> tensor) {
  auto* owned = new Hwc<T>(std::move(tensor));
  return {py::dtype::of<T>(), dimensions_of(shape_of(*owned)), owned->data(),
          py::capsule(owned, [](void* held) { delete static_cast<Hwc<T>*>(held); })};
}

py::array to_array(IntegerArray values, const Dimensions& dimensions);

inline py::array to_array(Tensor tensor) {
  const Dimensions dimensions = dimensions_of(tensor.shape());
  return to_array(std::move(tensor), dimensions);
}

/// A read-only view of memory that `owner` keeps alive.
py::array view_of(const py::dtype& dtype, const Dimensions& dimensions, const void* data, py::handle owner);

/// Every tensor that is not empty, by its layer's name.
Arrays to_arrays(const Model& model, Activations tensors, Stacking stacking = {});

/// Anything that NumPy reads as numbers, in C order.
py::array as_array(py::handle object);

/// Whether the array is one tensor of `shape`, or a batch of them.
bool has_sides(const py::array& array, Shape shape);

/// Rejects an array that is neither. A tensor of one pixel may be given as its channels alone.
Stacking stacking_of(const py::array& array, Shape shape);

/// Integers of exactly the layer's type, and within its format. They are copied only if they are not contiguous.
py::array integers_of(py::handle object, const Layer& layer);

/// Rejects values of the layer's type that its format does not hold.
void require_in_format(const py::array& integers, const Layer& layer);

/// The caller keeps the array alive. It may be replaced by a converted copy.
NumberArray numbers_in(py::array& array);

/// A copy of such integers, one tensor below another.
Tensor stacked_copy(const py::array& integers, const Layer& layer);

/// A copy of one tensor of the layer.
Tensor tensor_of(py::handle object, const Layer& layer);

/// A device's values. Those that a masked array hides are unknown.
Words words_of(py::handle object);

bool is_path(py::handle object);

/// A picture in a file or in a uint8 array.
class Picture {
 public:
  explicit Picture(py::handle object);
  /// Needs no GIL.
  ImageView pixels();
  Image copy();

 private:
  fs::path file_;
  Image decoded_;
  py::object array_;
  std::optional<ImageView> view_;
};

inline Shard shard_of(std::optional<std::pair<int, int>> shard) {
  return shard ? Shard::parse(fmt::format("{}/{}", shard->first, shard->second)) : Shard{};
}

}  // namespace goldvec::python
