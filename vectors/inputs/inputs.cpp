#include "goldvec/vectors/inputs/inputs.hpp"

#include "goldvec/sim/image/preprocess.hpp"
#include "goldvec/vectors/inputs/arrays.hpp"

namespace goldvec {
namespace {

constexpr auto kArrayExtensions = name_list("npy", "h5", "hdf5", "csv", "tsv", "dat", "txt");

/// The order in which an array of these sides holds inputs, if it does. Sides of 1 mean nothing.
std::optional<AxisOrder> order_of(std::span<const size_t> dimensions, const InputSpec& spec) {
  const auto squeezed = [](std::vector<size_t> sides) {
    std::erase(sides, 1);
    return sides;
  };
  const std::vector<size_t> given = squeezed({dimensions.begin(), dimensions.end()});
  const auto holds = [&](const std::vector<size_t>& input) {
    const std::vector<size_t> sides = squeezed(input);
    return given == sides || (given.size() == sides.size() + 1 && given[0] > 0 &&
                              std::equal(sides.begin(), sides.end(), given.begin() + 1));
  };
  const auto [height, width, channels] =
      std::tuple<size_t, size_t, size_t>{spec.shape.height, spec.shape.width, spec.shape.channels};
  for (const AxisOrder order : {spec.order, AxisOrder::hwc, AxisOrder::chw}) {
    if (holds(order == AxisOrder::hwc ? std::vector{height, width, channels} : std::vector{channels, height, width}))
      return order;
  }
  return holds({spec.shape.size()}) ? std::optional(spec.order) : std::nullopt;
}

/// A file of inputs, all in memory.
class ArrayFile {
 public:
  ArrayFile(const fs::path& path, const std::string& dataset, const InputSpec& spec) : spec_(spec) {
    const std::string kind = extension_of(path);
    if (kind == "h5" || kind == "hdf5") {
      array_ = read_hdf5_array(path, dataset,
                               [&](std::span<const size_t> sides) { return order_of(sides, spec).has_value(); });
    } else {
      const std::string contents = read_file(path);
      array_ = located(path.string(),
                       [&] { return kind == "npy" ? read_npy<float>(contents) : parse_number_rows(contents); });
    }
    const std::optional<AxisOrder> order = order_of(array_.dimensions, spec);
    require(order.has_value(), "{}: its shape is {}, but an input has {} values: {} channels of {} rows and {} columns",
            path.string(), fmt::join(array_.dimensions, "x"), spec.shape.size(), spec.shape.channels, spec.shape.height,
            spec.shape.width);
    order_ = *order;
    require(array_.type != "u1" || !spec.pixels_look_like_bytes,
            "{}: uint8 could be pixels or this model's input bytes; give picture files, or real values as floats",
            path.string());
    const auto bad =
        std::find_if(array_.values.begin(), array_.values.end(), [](float value) { return !std::isfinite(value); });
    require(bad == array_.values.end(), "{}: input {} holds a NaN or an infinity", path.string(),
            (bad - array_.values.begin()) / spec.shape.size());
  }

  size_t size() const { return array_.values.size() / spec_.shape.size(); }

  Sample load(size_t row) const {
    const Shape shape = spec_.shape;
    const float* stored = &array_.values[row * shape.size()];
    Sample sample{.values = make_tensor<float>(shape)};
    float* values = sample.values.data();
    if (order_ == AxisOrder::hwc) std::copy_n(stored, shape.size(), values);
    for (size_t c = 0; order_ == AxisOrder::chw && std::cmp_less(c, shape.channels); ++c) {
      for (size_t pixel = 0; pixel < shape.pixels(); ++pixel) values[pixel * shape.channels + c] = *stored++;
    }
    if (spec_.bytes && array_.type == (spec_.bytes->is_signed ? "i1" : "u1")) {
      sample.bytes = make_tensor(shape);
      std::transform(values, values + shape.size(), sample.bytes.data(),
                     [](float value) { return static_cast<int8_t>(static_cast<int>(value)); });
    } else if (array_.type == "u1" && shape.is_picture()) {
      sample.are_shades = true;
      for (float& value : elements(sample.values)) value = static_cast<float>(value / 255.0);
    }
    return sample;
  }

 private:
  InputSpec spec_;
  InputArray array_;
  AxisOrder order_ = AxisOrder::hwc;
};

/// Splits "FILE:/DATASET", unless a file has the whole name.
std::pair<fs::path, std::string> split_dataset(const fs::path& path) {
  const std::string text = path.string();
  const size_t colon = text.find(":/");
  if (colon == std::string::npos || fs::exists(path)) return {path, ""};
  return {text.substr(0, colon), text.substr(colon + 1)};
}

/// Beside pictures, files of numbers are labels. A text file is data only if it is named.
std::vector<fs::path> files_at(const fs::path& path) {
  const bool has_arrays = fs::is_directory(path) && list_folder(path, kImageExtensions).empty();
  const std::vector<fs::path> arrays =
      has_arrays ? list_folder(path, std::span(kArrayExtensions).first(kArrayExtensions.size() - 1))
                 : std::vector<fs::path>{};
  return arrays.empty() ? expand_folders({&path, 1}, kImageExtensions) : arrays;
}

}  // namespace

InputSpec InputSpec::of(const Model& model) {
  const Layer& input = model.input();
  InputSpec spec{input.shape, model.intake.order, input.quantization};
  if (input.quantization.is_signed || !input.shape.is_picture()) return spec;
  FloatTensor shades = make_tensor<float>({1, 256, input.shape.channels});
  for_each_position(shape_of(shades),
                    [&](Position at) { shades(0, at.x, at.channel) = static_cast<float>(at.x / 255.0); });
  const Tensor bytes = quantize_input(scale_picture(shades, model.intake), model);
  for_each_position(shape_of(bytes), [&](Position at) {
    spec.pixels_look_like_bytes |= model.intake.bgr || static_cast<uint8_t>(bytes(0, at.x, at.channel)) != at.x;
  });
  return spec;
}

Samples read_inputs(std::span<const fs::path> paths, const InputSpec& spec) {
  Samples samples;
  // Null for a picture.
  std::vector<std::shared_ptr<const ArrayFile>> arrays;
  for (const fs::path& path : paths) {
    const auto [place, dataset] = split_dataset(path);
    for (const fs::path& file : files_at(place)) {
      const bool is_array = std::count(kArrayExtensions.begin(), kArrayExtensions.end(), extension_of(file)) > 0;
      const auto array = is_array ? std::make_shared<const ArrayFile>(file, dataset, spec) : nullptr;
      const size_t count = array ? array->size() : 1;
      for (size_t row = 0; row < count; ++row) samples.rows.push_back(count > 1 ? std::optional(row) : std::nullopt);
      samples.sources.insert(samples.sources.end(), count, file);
      arrays.insert(arrays.end(), count, array);
    }
  }
  samples.description =
      counted(std::ssize(arrays),
              std::count(arrays.begin(), arrays.end(), nullptr) == std::ssize(arrays) ? "picture" : "input");
  samples.load = [arrays = std::move(arrays), files = samples.sources, rows = samples.rows](size_t i) {
    return arrays[i] ? arrays[i]->load(rows[i].value_or(0)) : Sample{read_image(files[i])};
  };
  return samples;
}

}  // namespace goldvec
