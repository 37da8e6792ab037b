#include "goldvec/sim/image/preprocess.hpp"

#include <cmath>

namespace goldvec {
namespace {

/// A resized coordinate: between `index` and `next`, `fraction` of the way.
struct Blend {
  int index;
  int next;
  float fraction;
};

std::vector<Blend> corner_aligned_blends(int from, int to) {
  const float scale = to == 1 ? 0.0F : static_cast<float>(from - 1) / static_cast<float>(to - 1);
  std::vector<Blend> blends;
  for (int i = 0; i < to; ++i) {
    const float position = static_cast<float>(i) * scale;
    const int index = std::min(static_cast<int>(position), from - 1);
    blends.push_back({index, std::min(index + 1, from - 1), position - static_cast<float>(index)});
  }
  return blends;
}

Image to_luma(ImageView image) {
  Image luma = make_tensor<uint8_t>({image.shape.height, image.shape.width, 1});
  const uint8_t* rgb = image.data;
  for (uint8_t& value : elements(luma)) {
    value = static_cast<uint8_t>((77 * rgb[0] + 150 * rgb[1] + 29 * rgb[2]) >> 8);
    rgb += 3;
  }
  return luma;
}

template <size_t kChannels>
void resize_row(const uint8_t* row, std::span<const Blend> columns, float* out) {
  static const auto levels = [] {
    std::array<float, 256> table{};
    for (size_t i = 0; i < table.size(); ++i) table[i] = static_cast<float>(static_cast<double>(i) / 255);
    return table;
  }();
  for (const Blend column : columns) {
    for (size_t c = 0; c < kChannels; ++c) {
      *out++ = (1 - column.fraction) * levels[row[column.index * kChannels + c]] +
               column.fraction * levels[row[column.next * kChannels + c]];
    }
  }
}

/// `level(value, factor)` gives each byte, with `factor` its channel's.
template <class Level>
void quantize_runs(std::span<const float> values, const std::vector<float>& channel_factors, Level level,
                   int8_t* bytes) {
  // A run of whole pixels, long enough to vectorise.
  std::vector<float> factors;
  while (factors.size() < std::min<size_t>(values.size(), 384))
    factors.insert(factors.end(), channel_factors.begin(), channel_factors.end());
  const float* factor = factors.data();
  int finite = 1;
  for (size_t first = 0; first < values.size(); first += factors.size()) {
    const size_t count = std::min(factors.size(), values.size() - first);
    const float* in = &values[first];
    int8_t* out = bytes + first;
    for (size_t i = 0; i < count; ++i) {
      finite &= static_cast<int>(std::abs(in[i]) <= std::numeric_limits<float>::max());
      out[i] = static_cast<int8_t>(level(in[i], factor[i]));
    }
  }
  require(finite != 0, "an input holds a NaN or an infinity");
}

}  // namespace

Placement place_image(Shape image, Shape input, Resize mode) {
  if (mode == Resize::stretch) return {0, 0, input.width, input.height};
  const auto ratio = [](int a, int b) { return static_cast<float>(a) / static_cast<float>(b); };
  const auto scaled = [](int64_t side, int to, int from, int limit) {
    return static_cast<int>(std::clamp<int64_t>(side * to / from, 1, limit));
  };
  const bool wide = ratio(input.width, image.width) < ratio(input.height, image.height);
  const int width = wide ? input.width : scaled(image.width, input.height, image.height, input.width);
  const int height = wide ? scaled(image.height, input.width, image.width, input.height) : input.height;
  return {(input.width - width) / 2, (input.height - height) / 2, width, height};
}

FloatTensor fit_image(ImageView image, Shape input, Resize mode) {
  const Shape source = image.shape;
  if (input.channels == 1 && source.channels == 3) return fit_image(to_luma(image), input, mode);
  require(source.size() > 0 && input.channels == source.channels && (input.channels == 1 || input.channels == 3),
          "the network takes {} channels, which a {} picture cannot fill", input.channels, source.text());
  const Placement place = place_image(source, input, mode);
  std::vector<Blend> columns = corner_aligned_blends(source.width, place.width);
  columns.back() = {source.width - 1, source.width - 1, 0};
  const std::vector<Blend> rows = corner_aligned_blends(source.height, place.height);

  FloatTensor result = make_tensor<float>(input);
  std::fill_n(result.data(), result.size(), 0.5F);
  std::vector<float> upper(static_cast<size_t>(place.width) * input.channels);
  std::vector<float> lower(upper.size());
  const auto resize_one = input.channels == 3 ? resize_row<3> : resize_row<1>;
  for (int y = 0; y < place.height; ++y) {
    const Blend row = rows[y];
    resize_one(image.row(row.index), columns, upper.data());
    resize_one(image.row(row.next), columns, lower.data());
    // Darknet leaves the second term out of the last row, even when rounding gives it nearly all the weight.
    const float lower_weight = y == place.height - 1 ? 0 : row.fraction;
    float* out = &result(place.top + y, place.left, 0);
    for (size_t i = 0; i < upper.size(); ++i) out[i] = (1 - row.fraction) * upper[i] + lower_weight * lower[i];
  }
  return result;
}

void apply_scaling(const Scaling& steps, int channels, std::span<float> values) {
  const std::vector<float> constants(steps.begin(), steps.end());
  for (size_t step = 0; step < constants.size(); step += size_t{3} * channels) {
    const float* gains = &constants[step];
    const float* offsets = gains + channels;
    const float* divisors = offsets + channels;
    for (size_t first = 0; first < values.size(); first += channels) {
      for (int c = 0; c < channels; ++c) values[first + c] = (values[first + c] * gains[c] + offsets[c]) / divisors[c];
    }
  }
}

FloatTensor scale_picture(FloatTensor shades, const Intake& intake) {
  const int channels = shape_of(shades).channels;
  for (size_t first = 0; intake.bgr && first < shades.size(); first += channels)
    std::reverse(shades.data() + first, shades.data() + first + channels);
  for (const Scaling* steps : {&intake.picture_scaling, &intake.scaling})
    apply_scaling(*steps, channels, elements(shades));
  return shades;
}

void quantize_values(std::span<const float> values, const Quantization& quantization, const Intake& intake,
                     int8_t* bytes) {
  std::vector<float> factors;
  for (const double scale : quantization.scales)
    factors.push_back(static_cast<float>(intake.rounding ? scale : 1 / scale));
  const int late = intake.zero_point_first ? 0 : quantization.zero_point;
  const auto early = static_cast<float>(quantization.zero_point - late);
  const auto lowest = static_cast<float>(std::max(quantization.lowest(), intake.lowest) - late);
  const auto highest = static_cast<float>(std::min(quantization.highest(), intake.highest) - late);
  const auto clamped = [=](float value) { return std::min(highest, std::max(lowest, value)); };
  const auto run = [&](auto level) { quantize_runs(values, factors, level, bytes); };
  // The three usual rules are spelt so that they vectorise without SSE4.
  if (!intake.rounding) {
    run([=](float value, float inverse) {
      const float raised = clamped(value * inverse + 0.5F);
      const int truncated = static_cast<int>(raised);
      return truncated - static_cast<int>(static_cast<float>(truncated) > raised) + late;
    });
  } else if (intake.rounding == Rounding::half_even) {
    run([=](float value, float scale) {
      return static_cast<int>(clamped(value / scale + early) + 0x1.8p23F - 0x1.8p23F) + late;
    });
  } else if (intake.rounding == Rounding::half_away) {
    run([=](float value, float scale) {
      const float level = clamped(value / scale + early);
      return static_cast<int>(level + std::copysign(0x1.fffffep-2F, level)) + late;
    });
  } else {
    run([&](float value, float scale) { return round_real(clamped(value / scale + early), *intake.rounding) + late; });
  }
}

Tensor quantize_input(const FloatTensor& values, const Quantization& quantization, const Intake& intake) {
  const Shape shape = shape_of(values);
  require(std::ssize(quantization.scales) == shape.channels, "{} channels for {} scales", shape.channels,
          quantization.scales.size());
  Tensor bytes = make_tensor(shape);
  quantize_values(elements(values), quantization, intake, bytes.data());
  return bytes;
}

FloatTensor dequantize(const Tensor& bytes, const Quantization& quantization) {
  FloatTensor values = make_tensor<float>(shape_of(bytes));
  for_each_position(shape_of(bytes), [&](Position at) {
    values(at.y, at.x, at.channel) =
        static_cast<float>(quantization.centred(bytes(at.y, at.x, at.channel)) * quantization.scales[at.channel]);
  });
  return values;
}

Tensor preprocess(const Model& model, ImageView image) { return quantize_input(fit_image(image, model), model); }

}  // namespace goldvec
