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

Words unmasked_words(py::array array) {
  require_dump_size(array.size());
  return Words::of(numbers_in(array));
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

Dimensions Stacking::dimensions(Shape shape) const {
  Dimensions sides = is_flat ? Dimensions{static_cast<py::ssize_t>(shape.size())} : dimensions_of(shape);
  if (batch) sides.insert(sides.begin(), static_cast<py::ssize_t>(*batch));
  return sides;
}

py::array to_array(IntegerArray values, const Dimensions& dimensions) {
  auto* owned = new IntegerArray(std::move(values));
  return {dtype_of(owned->storage()), dimensions, owned->data(),
          py::capsule(owned, [](void* held) { delete static_cast<IntegerArray*>(held); })};
}

Arrays to_arrays(const Model& model, Activations tensors, Stacking stacking) {
  Arrays arrays;
  for (size_t i = 0; i < tensors.size(); ++i) {
    const Layer& layer = model.layers[i];
    if (!tensors[i].empty())
      arrays[to_text(layer.name)] = to_array(std::move(tensors[i]), stacking.dimensions(layer.shape));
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

Stacking stacking_of(const py::array& array, Shape shape) {
  if (!has_sides(array, shape))
    reject("expected rows, columns and channels of ({}), not {}", fmt::join(dimensions_of(shape), ", "),
           shape_text(array));
  const bool is_batch = array.ndim() != own_rank(array.ndim(), shape);
  return {is_batch ? std::optional<size_t>(array.shape(0)) : std::nullopt, array.ndim() < 3};
}

py::array integers_of(py::handle object, const Layer& layer) {
  py::array array = as_array(object);
  if (!array.dtype().equal(dtype_of(layer.storage())))
    reject("{} is {}, not {}", layer.name, layer.storage().name(), std::string(py::str(array.dtype())));
  require_in_format(array, layer);
  return array;
}

void require_in_format(const py::array& integers, const Layer& layer) {
  const NumberFormat& format = layer.quantization;
  if (format.bits == layer.storage().bits() || integers.size() == 0) return;
  // A narrow range is a promise of the layer that makes the values. Their readers allow for the whole width.
  const NumberFormat whole{format.bits, format.is_signed};
  visit_storage(layer.storage(), [&]<class T>(T) {
    const auto [low, high] = std::ranges::minmax(std::span(static_cast<const T*>(integers.data()), integers.size()));
    require(whole.holds(low) && whole.holds(high), "{} is {}, which does not hold {}", layer.name, format.name(),
            whole.holds(low) ? high : low);
  });
}

NumberArray numbers_in(py::array& array) {
  if (array.itemsize() > 8) array = Dense<double>(array);
  const py::dtype dtype = array.dtype();
  // NumPy's own spelling of a type takes longer to get than a small network takes to run.
  const std::string spelling{dtype.byteorder() == '>' ? '>' : '<', dtype.kind(),
                             static_cast<char>('0' + dtype.itemsize())};
  const NumberType type = NumberType::parse(spelling);
  return NumberArray::viewing({array.shape(), array.shape() + array.ndim()}, type, array.data());
}

Tensor stacked_copy(const py::array& integers, const Layer& layer) {
  const size_t count = located(layer.name, [&] { return stacking_of(integers, layer.shape).count(); });
  require(count * layer.shape.size() <= kMaxElements, "{}: a batch holds at most {} values", layer.name, kMaxElements);
  Tensor tensor(layer.shape.stacked(count), layer.storage());
  std::copy_n(static_cast<const int8_t*>(integers.data()), tensor.bytes().size(), tensor.data());
  return tensor;
}

Tensor tensor_of(py::handle object, const Layer& layer) {
  const py::array array = integers_of(object, layer);
  require(!located(layer.name, [&] { return stacking_of(array, layer.shape).batch; }),
          "{}: expected one tensor, not a batch", layer.name);
  return stacked_copy(array, layer);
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
