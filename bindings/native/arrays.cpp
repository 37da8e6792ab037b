#include "arrays.hpp"

namespace goldvec::python {
namespace {

py::array as_array(py::handle object) {
  py::array array = py::array::ensure(object, py::array::c_style);
  if (!array || array.dtype().kind() == 'O')
    throw py::type_error("expected an array, not " + py::type::of(object).attr("__name__").cast<std::string>());
  return array;
}

std::string shape_text(const py::array& array) { return py::str(array.attr("shape")); }

/// Of the last three axes, or of a grey picture's two.
Shape picture_shape(const py::array& array) {
  const py::ssize_t rank = array.ndim();
  const bool sound = rank >= 2 && rank <= 4 && array.size() > 0 &&
                     (rank == 2 || array.shape(rank - 1) == 1 || array.shape(rank - 1) == 3);
  require(sound && py::isinstance<py::array_t<uint8_t>>(array),
          "a picture is uint8, indexed row, column and RGB; this is {} {}", std::string(py::str(array.dtype())),
          shape_text(array));
  const py::ssize_t* sides = array.shape() + (rank == 4 ? 1 : 0);
  require(std::max(sides[0], sides[1]) <= kMaxSide, "a picture's sides must lie in 1..{}", kMaxSide);
  return {static_cast<int>(sides[0]), static_cast<int>(sides[1]), rank == 2 ? 1 : static_cast<int>(sides[2])};
}

template <class T>
Hwc<T> copy_of(const void* data, Shape shape, size_t index = 0) {
  Hwc<T> tensor = make_tensor<T>(shape);
  std::copy_n(static_cast<const T*>(data) + index * shape.size(), shape.size(), tensor.data());
  return tensor;
}

/// Pictures are stored and drawn on as RGB.
Image rgb_copy(ImageView view) {
  if (view.shape.channels == 3) return copy_of<uint8_t>(view.data, view.shape);
  Image image = make_tensor<uint8_t>({view.shape.height, view.shape.width, 3});
  for (size_t i = 0; i < image.size(); ++i) image.data()[i] = view.data[i / 3];
  return image;
}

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

std::optional<size_t> batch_size(const py::array& array, Shape shape) {
  const std::array<py::ssize_t, 3> sides{shape.height, shape.width, shape.channels};
  const py::ssize_t rank = array.ndim();
  const py::ssize_t own = rank < 3 && shape.pixels() == 1 ? 1 : 3;
  if ((rank == own || rank == own + 1) && std::equal(sides.end() - own, sides.end(), array.shape() + rank - own)) {
    return rank == own ? std::nullopt : std::optional<size_t>(array.shape(0));
  }
  reject("expected rows, columns and channels of ({}), not {}", fmt::join(dimensions_of(shape), ", "),
         shape_text(array));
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

HeldSamples::HeldSamples(py::handle object, const InputSpec& spec) {
  const Shape input = spec.shape;
  if (object.is_none()) return;
  const bool single = is_path(object) || py::isinstance<py::array>(object) || !py::isinstance<py::iterable>(object);
  const py::list items =
      single ? py::list(py::make_tuple(object)) : py::list(py::reinterpret_borrow<py::object>(object));
  require(!items.empty(), "the list of inputs is empty");
  if (is_path(items[0])) {
    std::vector<fs::path> paths;
    for (const py::handle item : items) {
      if (!is_path(item)) throw py::type_error("give either paths or arrays, not some of each");
      paths.push_back(item.cast<fs::path>());
    }
    samples = read_inputs(paths, spec);
    return;
  }
  std::vector<std::function<Sample()>> loaders;
  for (const py::handle item : items) {
    py::array array = as_array(item);
    const bool is_real = array.dtype().kind() == 'f';
    const bool is_bytes = spec.bytes && array.dtype().equal(dtype_of(spec.bytes->is_signed));
    if (is_real) array = Dense<float>(array);
    const Shape shape = is_real || is_bytes ? input : picture_shape(array);
    const size_t count = is_real || is_bytes ? batch_size(array, input).value_or(1) : array.size() / shape.size();
    for (size_t i = 0; i < count; ++i) {
      loaders.emplace_back([=, data = array.data()]() -> Sample {
        if (is_real) return {.values = copy_of<float>(data, shape, i)};
        if (is_bytes) return {.bytes = copy_of<int8_t>(data, shape, i)};
        return {rgb_copy({static_cast<const uint8_t*>(data) + i * shape.size(), shape})};
      });
      samples.sources.emplace_back(fmt::format("input{:05}", samples.size()));
    }
    arrays.push_back(array);
  }
  require(!loaders.empty(), "the batch of inputs is empty");
  samples.description = counted(std::ssize(loaders), "array");
  samples.load = [loaders = std::move(loaders)](size_t i) { return loaders[i](); };
}

}  // namespace goldvec::python
