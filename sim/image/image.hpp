#pragma once

#include "goldvec/sim/support/files.hpp"
#include "goldvec/sim/support/names.hpp"
#include "goldvec/sim/tensor/tensor.hpp"

namespace goldvec {

/// RGB pixels.
using Image = Hwc<uint8_t>;

/// Pixels that someone else owns.
struct ImageView {
  ImageView(const uint8_t* pixels, Shape size) : data(pixels), shape(size) {}
  ImageView(const Image& image) : ImageView(image.data(), shape_of(image)) {}

  const uint8_t* row(int y) const { return data + shape.index({y, 0, 0}); }

  const uint8_t* data;
  Shape shape;
};

/// One of `count` pictures of equal size that lie one below another.
inline ImageView picture_among(const Image& pictures, size_t count, size_t index) {
  Shape shape = shape_of(pictures);
  shape.height /= static_cast<int>(count);
  return {pictures.data() + index * shape.size(), shape};
}

inline constexpr auto kImageExtensions = name_list("jpg", "jpeg", "png");
inline constexpr int64_t kMaxImagePixels = int64_t{1} << 28;

/// Reads a JPEG or PNG file, told apart by content, and turns it as its EXIF orientation says. As in Darknet, alpha,
/// gamma and colour profiles are ignored, and 16-bit samples keep their high byte.
Image read_image(const fs::path& path);

/// A copy of a grey or RGB picture, as RGB.
Image to_rgb(ImageView picture);

/// Without decoding the pixels.
Shape image_shape(const fs::path& path);

inline bool has_image_extension(const fs::path& path) {
  return std::count(kImageExtensions.begin(), kImageExtensions.end(), extension_of(path)) > 0;
}

/// JPEG if the name says so, else PNG.
void write_image(const fs::path& path, const Image& image);

}  // namespace goldvec
