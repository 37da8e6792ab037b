#include "inputs.hpp"

#include "goldvec/sim/image/input_clipping.hpp"
#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/sim/image/quantize_input.hpp"
#include "goldvec/vectors/inputs/input_array.hpp"
#include "goldvec/vectors/inputs/inputs.hpp"

namespace goldvec::python {
namespace {

/// What the user gave for each input: one object for a network with one, or a dict by name.
std::vector<py::object> by_input(py::handle given, const InputSpecs& specs) {
  const bool is_by_name = py::isinstance<py::dict>(given);
  if (!is_by_name && specs.size() == 1) return {py::reinterpret_borrow<py::object>(given)};
  std::vector<std::string> names;
  for (const InputSpec& spec : specs) names.push_back(spec.name);
  require(is_by_name, "give a dict with each of the inputs {}", fmt::join(names, ", "));
  std::vector<py::object> objects(specs.size());
  for (const auto& [key, value] : py::reinterpret_borrow<py::dict>(given)) {
    const std::string name = py::str(key);
    const auto spec = std::ranges::find_if(specs, [&](const InputSpec& each) { return each.is_named(name); });
    require(spec != specs.end(), "there is no input '{}'; the inputs are {}", printable(name), fmt::join(names, ", "));
    objects[spec - specs.begin()] = py::reinterpret_borrow<py::object>(value);
  }
  for (size_t i = 0; i < specs.size(); ++i) require(static_cast<bool>(objects[i]), "the input {} is missing", names[i]);
  return objects;
}

py::list items_of(const py::object& object) {
  const bool single = is_path(object) || py::hasattr(object, "__array__") || !py::isinstance<py::iterable>(object);
  py::list items = single ? py::list(py::make_tuple(object)) : py::list(object);
  require(!items.empty(), "the list of inputs is empty");
  return items;
}

/// Turns what the user gave for one of a model's inputs into its integers.
class InputQuantizer {
 public:
  InputQuantizer(const ModelHandle& model, int input, const Meaning& input_as)
      : model_(model), input_(input), layer_(model->layers[input]), spec_(model.specs[input]) {
    spec_.stated = parse_meaning(input_as);
  }

  py::array operator()(const py::object& given) const {
    if (is_path(given)) return quantize_picture(given);
    py::array array = as_array(given);
    const NumberArray numbers = numbers_in(array);
    if (is_one_picture(array, numbers)) return quantize_picture(array);
    if (has_sides(array, spec_.shape)) {
      const InputAs meaning = spec_.meaning_of(numbers.type().storage(), true);
      const bool fits_float32 = layer_.quantization.bits <= 16;
      if (meaning == InputAs::real && fits_float32) return quantize_in_one_go(array);
      const bool are_integers =
          meaning == InputAs::integers || (meaning == InputAs::pixels && spec_.pixels_are_integers);
      if (are_integers && array.dtype().equal(dtype_of(layer_.storage()))) return integers_of(array, layer_);
    }
    return quantize_in_parts(InputArray(numbers, spec_, AxisOrder::hwc), array.ndim() < 3);
  }

 private:
  /// Such an array can be read where it lies.
  bool is_one_picture(const py::array& array, const NumberArray& numbers) const {
    const bool has_pixel_type = numbers.type().storage() == kPixelStorage;
    if (!has_pixel_type || !spec_.shape.is_picture() || array.ndim() != 3 || array.shape(2) != 3) return false;
    const bool fits = InputArray::fits(numbers.sides(), spec_);
    if (fits && (!has_sides(array, spec_.shape) || spec_.pixels_are_integers)) return false;
    return model_->input_count() == 1 && spec_.meaning_of(kPixelStorage, fits) == InputAs::pixels;
  }

  py::array quantize_picture(py::handle source) const {
    Picture picture(source);
    if (model_->input_count() == 1) return to_array(released([&] { return preprocess(*model_, picture.pixels()); }));
    return to_array(released([&] { return Sample{.pixels = picture.copy()}.quantized(*model_, input_); }));
  }

  /// Real values that already lie as the model takes them.
  py::array quantize_in_one_go(const Dense<float>& values) const {
    py::array result(dtype_of(layer_.storage()), Dimensions(values.shape(), values.shape() + values.ndim()));
    void* const out = result.mutable_data();
    const std::span given(values.data(), static_cast<size_t>(values.size()));
    const Clipping clipping = released([&] {
      const Intake& intake = model_->intakes[input_];
      std::vector<float> scaled(given.begin(), intake.scaling.empty() ? given.begin() : given.end());
      apply_scaling(intake.scaling, layer_.shape.channels, scaled);
      const std::span<const float> reals = scaled.empty() ? given : scaled;
      quantize_values(reals, layer_.quantization, intake, out);
      return Clipping::of(reals, layer_.quantization);
    });
    judge(clipping);
    return result;
  }

  py::array quantize_in_parts(const InputArray& inputs, bool is_flat) const {
    constexpr size_t kPartValues = 1 << 16;
    const Stacking stacking{inputs.is_batch() ? std::optional(inputs.size()) : std::nullopt,
                            is_flat && spec_.shape.pixels() == 1};
    py::array result(dtype_of(layer_.storage()), stacking.dimensions(spec_.shape));
    auto* out = static_cast<int8_t*>(result.mutable_data());
    const size_t part = spec_.shape.is_picture() ? 1 : ceil_div(kPartValues, spec_.shape.size());
    Clipping clipping;
    run_released([&] {
      for (size_t first = 0; first < inputs.size(); first += part) {
        const Sample sample = inputs.load(first, std::min(part, inputs.size() - first));
        const Tensor integers = sample.quantized(*model_, input_, &clipping);
        out = std::ranges::copy(integers.bytes(), out).out;
      }
    });
    judge(clipping);
    return result;
  }

  /// A model is often run in a loop, so it tells of lesser clipping only once.
  void judge(Clipping clipping) const {
    // Of very few values, most may lie far out by chance.
    constexpr int64_t kEnoughToJudge = 8;
    if (clipping.clipped == 0) return;
    if (clipping.total >= kEnoughToJudge) clipping.require_minor(layer_.quantization);
    if (!model_.has_told_of_clipping.exchange(true)) log_notes({clipping.note(layer_.quantization)});
  }

  const ModelHandle& model_;
  int input_;
  const Layer& layer_;
  InputSpec spec_;
};

}  // namespace

HeldSamples::HeldSamples(py::handle object, const InputSpecs& specs) {
  if (object.is_none()) return;
  const bool is_by_name = py::isinstance<py::dict>(object);
  // One file may hold an array for each input.
  const std::vector<py::object> given =
      is_by_name ? by_input(object, specs) : std::vector{py::reinterpret_borrow<py::object>(object)};
  std::vector<fs::path> paths;
  std::vector<std::vector<SampleSet>> sets;
  for (size_t input = 0; input < given.size(); ++input) {
    const py::list items = items_of(given[input]);
    const std::string prefix = given.size() > 1 ? specs[input].name + "=" : "";
    for (const py::handle item : items) {
      if (is_path(item)) paths.emplace_back(prefix + item.cast<fs::path>().string());
      if (is_path(item) != is_path(items[0])) throw py::type_error("give either paths or arrays, not some of each");
    }
    if (!is_path(items[0])) sets.push_back(view_arrays(items, specs[input]));
  }
  if (sets.empty()) {
    samples = released([&] { return read_inputs(paths, specs); });
    return;
  }
  if (!paths.empty()) throw py::type_error("give either paths or arrays, not some of each");
  require(sets.size() == specs.size(), "give a dict with an array for each of the {} inputs", specs.size());
  for (const std::vector<SampleSet>& own : sets)
    require(own.size() == sets[0].size(), "each input needs as many arrays");
  for (size_t i = 0; i < sets[0].size(); ++i) {
    std::vector<SampleSet> parts;
    for (const std::vector<SampleSet>& own : sets) parts.push_back(own[i]);
    SampleSet whole = side_by_side(std::move(parts));
    whole.first_number = samples.size();
    if (whole.count > 0) samples.add(std::move(whole));
  }
  require(samples.size() > 0, "the batch of inputs is empty");
  samples.description = counted(static_cast<int64_t>(samples.size()), "array");
}

std::vector<SampleSet> HeldSamples::view_arrays(const py::list& items, const InputSpec& spec) {
  std::vector<SampleSet> sets;
  for (const py::handle item : items) {
    const NumberArray numbers = numbers_in(arrays.emplace_back(as_array(item)));
    sets.push_back(sample_set_of(InputArray(numbers, spec, AxisOrder::hwc), "input"));
  }
  return sets;
}

std::vector<py::array> input_integers(const ModelHandle& model, const py::object& input, const Meaning& input_as) {
  std::vector<py::array> integers;
  for (const py::object& given : by_input(input, model.specs)) {
    const auto index = static_cast<int>(integers.size());
    integers.push_back(InputQuantizer(model, index, input_as)(given));
  }
  return integers;
}

}  // namespace goldvec::python
