// Tensors, pictures and dumps, to and from NumPy.
#pragma once

#include "goldvec/sim/graph/model.hpp"
#include "goldvec/sim/image/samples.hpp"
#include "goldvec/vectors/exchange/words.hpp"
#include "interpreter.hpp"

namespace goldvec::python {

template <class T>
using Dense = py::array_t<T, py::array::c_style | py::array::forcecast>;
using Arrays = py::typing::Dict<py::str, py::array>;
using Dimensions = std::vector<py::ssize_t>;

inline Dimensions dimensions_of(Shape shape) { return {shape.height, shape.width, shape.channels}; }
inline py::dtype dtype_of(bool is_signed) { return is_signed ? py::dtype::of<int8_t>() : py::dtype::of<uint8_t>(); }

/// The array takes over the tensor's memory.
template <class T>
py::array to_array(Hwc<T> tensor, const py::dtype& dtype = py::dtype::of<T>()) {
  auto* owned = new Hwc<T>(std::move(tensor));
  return {dtype, dimensions_of(shape_of(*owned)), owned->data(),
          py::capsule(owned, [](void* held) { delete static_cast<Hwc<T>*>(held); })};
}

/// A read-only view of memory that `owner` keeps alive.
py::array view_of(const py::dtype& dtype, const Dimensions& dimensions, const void* data, py::handle owner);

/// Every tensor that is not empty, by its layer's name.
Arrays to_arrays(const Model& model, Activations tensors);

/// Anything that NumPy reads as numbers, in C order.
py::array as_array(py::handle object);

/// Whether the array is one tensor of `shape`, or a batch of them.
bool has_sides(const py::array& array, Shape shape);

/// How many tensors of `shape` the array holds along a first axis; nothing if it is one, with no such axis.
/// A tensor of one pixel may be given as its channels alone.
std::optional<size_t> batch_size(const py::array& array, Shape shape);

/// Bytes of exactly the layer's type, copied only if they are not contiguous.
py::array bytes_of(py::handle object, const Layer& layer);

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
