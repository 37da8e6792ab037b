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

constexpr auto kShades = [] {
  std::array<float, 256> table{};
  for (size_t i = 0; i < table.size(); ++i) table[i] = static_cast<float>(static_cast<double>(i) / 255);
  return table;
}();

/// The same between cell centres, with OpenCV's weights of 11 fraction bits.
struct ByteBlend {
  int index;
  int next;
  int weight;
  int next_weight;
};

/// Beyond the edges OpenCV gives a column's whole weight to the edge, but blends the edge row with itself.
std::vector<ByteBlend> centred_blends(int from, int to, bool are_columns) {
  constexpr float kOne = 2048;
  const double scale = 1 / (1.0 * to / from);
  std::vector<ByteBlend> blends;
  for (int i = 0; i < to; ++i) {
    const auto position = static_cast<float>((i + 0.5) * scale - 0.5);
    const auto index = static_cast<int>(std::floor(position));
    const bool is_beyond = index < 0 || index >= from - 1;
    const float fraction = are_columns && is_beyond ? 0 : position - static_cast<float>(index);
    blends.push_back({std::clamp(index, 0, from - 1), std::clamp(index + 1, 0, from - 1),
                      static_cast<int>(std::lrint((1 - fraction) * kOne)),
                      static_cast<int>(std::lrint(fraction * kOne))});
  }
  return blends;
}

FloatTensor fit_in_bytes(ImageView image, Shape input, Placement place) {
  constexpr int kGrey = 114;
  const int channels = input.channels;
  const std::vector<ByteBlend> columns = centred_blends(image.shape.width, place.width, true);
  const std::vector<ByteBlend> rows = centred_blends(image.shape.height, place.height, false);
  FloatTensor result = make_tensor<float>(input);
  std::fill_n(result.data(), result.size(), kShades[kGrey]);
  for (int y = 0; y < place.height; ++y) {
    const uint8_t* upper = image.row(rows[y].index);
    const uint8_t* lower = image.row(rows[y].next);
    float* out = &result(place.top + y, place.left, 0);
    for (const ByteBlend& column : columns) {
      for (int c = 0; c < channels; ++c) {
        const auto part = [&](const uint8_t* row, int weight) {
          const int across =
              column.weight * row[column.index * channels + c] + column.next_weight * row[column.next * channels + c];
          return weight * (across >> 4) >> 16;
        };
        *out++ = kShades[std::min(255, (part(upper, rows[y].weight) + part(lower, rows[y].next_weight) + 2) >> 2)];
      }
    }
  }
  return result;
}

template <size_t kChannels>
void resize_row(const uint8_t* row, std::span<const Blend> columns, float* out) {
  for (const Blend column : columns) {
    for (size_t c = 0; c < kChannels; ++c) {
      *out++ = (1 - column.fraction) * kShades[row[column.index * kChannels + c]] +
               column.fraction * kShades[row[column.next * kChannels + c]];
    }
  }
}

}  // namespace

Placement place_image(Shape image, Shape input, Resize mode) {
  if (mode == Resize::stretch) return {0, 0, input.width, input.height};
  if (mode != Resize::letterbox) {
    const double gain = std::min(1.0 * input.height / image.height, 1.0 * input.width / image.width);
    const auto side = [&](int length) {
      return static_cast<int>(std::max<int64_t>(
          1, round_real(length * gain, mode == Resize::yolox ? Rounding::floor : Rounding::half_even)));
    };
    const int width = side(image.width);
    const int height = side(image.height);
    if (mode == Resize::yolox) return {0, 0, width, height};
    return {(input.width - width) / 2, (input.height - height) / 2, width, height};
  }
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
  if (mode == Resize::ultralytics || mode == Resize::yolox) return fit_in_bytes(image, input, place);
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

Tensor preprocess(const Model& model, ImageView image) {
  const Quantization& input = model.only_input().quantization;
  return quantize_input(fit_image(image, model), input, model.intakes[0]);
}

}  // namespace goldvec
