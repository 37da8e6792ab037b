#include "inputs.hpp"

#include "goldvec/sim/image/input_clipping.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/vectors/inputs/input_array.hpp"
#include "goldvec/vectors/inputs/inputs.hpp"

namespace goldvec::python {
namespace {

StoredAs stored_as(const py::array& array) {
  const char kind = array.dtype().kind();
  if (array.itemsize() != 1 || kind == 'b') return StoredAs::other;
  return kind == 'i' ? StoredAs::int8 : StoredAs::uint8;
}

/// The result reads from `array`, which this may replace with a converted copy.
InputArray view_inputs(py::array& array, const InputSpec& spec) {
  InputArray::Numbers numbers{{array.shape(), array.shape() + array.ndim()}, stored_as(array)};
  numbers.usual_order = AxisOrder::hwc;
  const auto size = static_cast<size_t>(array.size());
  if (numbers.type == StoredAs::other) {
    array = Dense<float>(array);
    numbers.floats = {static_cast<const float*>(array.data()), size};
  } else {
    numbers.bytes = {static_cast<const uint8_t*>(array.data()), size};
  }
  return {std::move(numbers), spec};
}

/// A model is often run in a loop, so it tells of lesser clipping only once.
void judge_clipping(const ModelHandle& model, Clipping clipping) {
  // Of very few values, most may lie far out by chance.
  constexpr int64_t kEnoughToJudge = 8;
  if (clipping.clipped == 0) return;
  if (clipping.total >= kEnoughToJudge) clipping.require_minor(*model);
  if (!model.has_told_of_clipping.exchange(true)) log_notes({clipping.note(*model)});
}

/// Real values that already lie as the model takes them.
py::array quantize_in_one_go(const ModelHandle& model, const Dense<float>& values) {
  const Layer& first = model->input();
  py::array result(dtype_of(first.quantization.is_signed), Dimensions(values.shape(), values.shape() + values.ndim()));
  auto* const out = static_cast<int8_t*>(result.mutable_data());
  const std::span given(values.data(), static_cast<size_t>(values.size()));
  const Clipping clipping = released([&] {
    const Intake& intake = model->intake;
    std::vector<float> scaled(given.begin(), intake.scaling.empty() ? given.begin() : given.end());
    apply_scaling(intake.scaling, first.shape.channels, scaled);
    const std::span<const float> reals = scaled.empty() ? given : scaled;
    quantize_values(reals, first.quantization, intake, out);
    return Clipping::of(reals, *model);
  });
  judge_clipping(model, clipping);
  return result;
}

/// Such an array can be read where it lies.
bool is_one_picture(const py::array& array, const InputSpec& spec) {
  if (stored_as(array) != StoredAs::uint8 || !spec.shape.is_picture() || array.ndim() != 3 || array.shape(2) != 3)
    return false;
  const bool fits = InputArray::fits(std::vector<size_t>(array.shape(), array.shape() + array.ndim()), spec);
  if (fits && (!has_sides(array, spec.shape) || spec.pixels_are_integers)) return false;
  return spec.meaning_of(StoredAs::uint8, fits) == InputAs::pixels;
}

py::array quantize_picture(const ModelHandle& model, py::handle source) {
  Picture picture(source);
  return to_array(released([&] { return preprocess(*model, picture.pixels()); }),
                  dtype_of(model->input().quantization.is_signed));
}

Tensor quantize_sample(const Model& model, const Sample& sample, Clipping& clipping) {
  if (sample.bytes.size() > 0) return sample.bytes;
  if (sample.pixels.size() > 0) return preprocess(model, sample.pixels);
  const FloatTensor values = sample.fitted(model);
  clipping += Clipping::of(elements(values), model);
  return quantize_input(values, model);
}

py::array quantize_one_by_one(const ModelHandle& model, py::array array, const InputSpec& spec) {
  const InputArray inputs = view_inputs(array, spec);
  const Shape shape = spec.shape;
  Dimensions dimensions = shape.pixels() == 1 && array.ndim() < 3 ? Dimensions{shape.channels} : dimensions_of(shape);
  if (inputs.is_batch()) dimensions.insert(dimensions.begin(), static_cast<py::ssize_t>(inputs.size()));
  py::array result(dtype_of(model->input().quantization.is_signed), dimensions);
  auto* const out = static_cast<int8_t*>(result.mutable_data());
  Clipping clipping;
  run_released([&] {
    for (size_t i = 0; i < inputs.size(); ++i)
      std::copy_n(quantize_sample(*model, inputs.load(i), clipping).data(), shape.size(), out + i * shape.size());
  });
  judge_clipping(model, clipping);
  return result;
}

}  // namespace

HeldSamples::HeldSamples(py::handle object, const InputSpec& spec) {
  if (object.is_none()) return;
  const bool single = is_path(object) || py::hasattr(object, "__array__") || !py::isinstance<py::iterable>(object);
  const py::list items =
      single ? py::list(py::make_tuple(object)) : py::list(py::reinterpret_borrow<py::object>(object));
  require(!items.empty(), "the list of inputs is empty");
  if (is_path(items[0])) {
    std::vector<fs::path> paths;
    for (const py::handle item : items) {
      if (!is_path(item)) throw py::type_error("give either paths or arrays, not some of each");
      paths.push_back(item.cast<fs::path>());
    }
    samples = released([&] { return read_inputs(paths, spec); });
    return;
  }
  std::vector<std::pair<std::shared_ptr<const InputArray>, size_t>> rows;
  for (const py::handle item : items) {
    const auto inputs = std::make_shared<const InputArray>(view_inputs(arrays.emplace_back(as_array(item)), spec));
    for (size_t row = 0; row < inputs->size(); ++row) {
      rows.emplace_back(inputs, row);
      samples.sources.emplace_back(fmt::format("input{:05}", samples.size()));
    }
  }
  require(!rows.empty(), "the batch of inputs is empty");
  samples.description = counted(std::ssize(rows), "array");
  samples.load = [rows = std::move(rows)](size_t i) { return rows[i].first->load(rows[i].second); };
}

py::array input_bytes(const ModelHandle& model, const py::object& input, const Meaning& input_as) {
  const py::dtype own_type = dtype_of(model->input().quantization.is_signed);
  if (is_path(input)) return quantize_picture(model, input);
  InputSpec spec = model.input_spec;
  spec.stated = parse_meaning(input_as);
  py::array array = as_array(input);
  if (is_one_picture(array, spec)) return quantize_picture(model, array);
  if (has_sides(array, spec.shape)) {
    const InputAs meaning = spec.meaning_of(stored_as(array), true);
    if (meaning == InputAs::real) return quantize_in_one_go(model, array);
    const bool are_integers = meaning == InputAs::integers || spec.pixels_are_integers;
    if (are_integers && array.dtype().equal(own_type)) return array;
  }
  return quantize_one_by_one(model, array, spec);
}

}  // namespace goldvec::python
