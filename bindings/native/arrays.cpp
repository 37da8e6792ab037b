#include "arrays.hpp"

namespace goldvec::python {
namespace {

/// How many axes one tensor has in an array of this rank.
py::ssize_t own_rank(py::ssize_t rank, Shape shape) { return rank < 3 && shape.pixels() == 1 ? 1 : 3; }

template <class T>
std::vector<T> values_of(const py::array& array) {
  const Dense<T> values(array);
  return {values.data(), values.data() + values.size()};
}

Words unmasked_words(const py::array& array) {
  require_dump_size(array.size());
  const char kind = array.dtype().kind();
  if (kind == 'f') return Words::of_reals(values_of<double>(array), array.itemsize() == 2 ? 11 : 24);
  if (array.itemsize() == 1) return Words::of_bytes(values_of<uint8_t>(array), kind == 'i');
  return {.integers = values_of<int64_t>(array)};
}

std::string shape_text(const py::array& array) { return py::str(array.attr("shape")); }

/// A grey picture may have two axes.
Shape picture_shape(const py::array& array) {
  const py::ssize_t rank = array.ndim();
  const bool sound = array.size() > 0 && (rank == 2 || (rank == 3 && (array.shape(2) == 1 || array.shape(2) == 3)));
  require(sound && py::isinstance<py::array_t<uint8_t>>(array),
          "a picture is uint8, indexed row, column and RGB; this is {} {}", std::string(py::str(array.dtype())),
          shape_text(array));
  const py::ssize_t* sides = array.shape();
  require(std::max(sides[0], sides[1]) <= kMaxSide, "a picture's sides must lie in 1..{}", kMaxSide);
  return {static_cast<int>(sides[0]), static_cast<int>(sides[1]), rank == 2 ? 1 : static_cast<int>(sides[2])};
}

template <class T>
Hwc<T> copy_of(const void* data, Shape shape) {
  Hwc<T> tensor = make_tensor<T>(shape);
  std::copy_n(static_cast<const T*>(data), shape.size(), tensor.data());
  return tensor;
}

/// Pictures are stored and drawn on as RGB.
Image rgb_copy(ImageView view) { return to_rgb(copy_of<uint8_t>(view.data, view.shape)); }

}  // namespace

py::array view_of(const py::dtype& dtype, const Dimensions& dimensions, const void* data, py::handle owner) {
  py::array view(dtype, dimensions, data, owner);
  view.attr("setflags")("write"_a = false);
  return view;
}

Arrays to_arrays(const Model& model, Activations tensors) {
  Arrays arrays;
  for (int i = 0; i < model.size(); ++i) {
    const Layer& layer = model.layers[i];
    if (tensors[i].size() > 0)
      arrays[to_text(layer.name)] = to_array(std::move(tensors[i]), dtype_of(layer.quantization.is_signed));
  }
  return arrays;
}

py::array as_array(py::handle object) {
  py::array array = py::array::ensure(object, py::array::c_style);
  if (!array || std::string_view("fiub").find(array.dtype().kind()) == std::string_view::npos)
    throw py::type_error("expected an array of numbers, not this " +
                         py::type::of(object).attr("__name__").cast<std::string>());
  return array;
}

bool has_sides(const py::array& array, Shape shape) {
  const std::array<py::ssize_t, 3> sides{shape.height, shape.width, shape.channels};
  const py::ssize_t rank = array.ndim();
  const py::ssize_t own = own_rank(rank, shape);
  return (rank == own || rank == own + 1) && std::equal(sides.end() - own, sides.end(), array.shape() + rank - own);
}

std::optional<size_t> batch_size(const py::array& array, Shape shape) {
  if (!has_sides(array, shape))
    reject("expected rows, columns and channels of ({}), not {}", fmt::join(dimensions_of(shape), ", "),
           shape_text(array));
  return array.ndim() == own_rank(array.ndim(), shape) ? std::nullopt : std::optional<size_t>(array.shape(0));
}

py::array bytes_of(py::handle object, const Layer& layer) {
  py::array array = as_array(object);
  const bool is_signed = layer.quantization.is_signed;
  if (!array.dtype().equal(dtype_of(is_signed)))
    reject("{} is {}, not {}", layer.name, is_signed ? "int8" : "uint8", std::string(py::str(array.dtype())));
  return array;
}

Tensor tensor_of(py::handle object, const Layer& layer) {
  const py::array array = bytes_of(object, layer);
  require(!located(layer.name, [&] { return batch_size(array, layer.shape); }), "{}: expected one tensor, not a batch",
          layer.name);
  return copy_of<int8_t>(array.data(), layer.shape);
}

Words words_of(py::handle object) {
  Words words = unmasked_words(as_array(object));
  if (!py::hasattr(object, "recordmask")) return words;
  const std::vector<uint8_t> mask = values_of<uint8_t>(py::module_::import("numpy.ma").attr("getmaskarray")(object));
  for (size_t i = 0; i < mask.size(); ++i) {
    if (mask[i] != 0) words.mark_unknown(i, mask.size());
  }
  return words;
}

bool is_path(py::handle object) {
  return py::isinstance<py::str>(object) || (!py::isinstance<py::array>(object) && py::hasattr(object, "__fspath__"));
}

Picture::Picture(py::handle object) {
  if (is_path(object)) {
    file_ = object.cast<fs::path>();
    return;
  }
  const py::array array = as_array(object);
  require(array.ndim() != 4, "expected one picture, not a batch");
  view_.emplace(static_cast<const uint8_t*>(array.data()), picture_shape(array));
  array_ = array;
}

ImageView Picture::pixels() {
  if (!view_) {
    decoded_ = read_image(file_);
    view_ = decoded_;
  } else if (view_->shape.channels == 1) {
    decoded_ = rgb_copy(*view_);
    view_ = decoded_;
  }
  return *view_;
}

Image Picture::copy() { return rgb_copy(pixels()); }

}  // namespace goldvec::python
