#include "goldvec/sim/image/image.hpp"

#include <libexif/exif-data.h>

#include <memory>

#include "goldvec/sim/image/codecs.hpp"

namespace goldvec {
namespace {

constexpr int64_t kMaxPictureSide = 1 << 20;

/// What a viewer does to the stored pixels.
struct Orientation {
  bool flips_columns = false;
  bool flips_rows = false;
  bool then_transposes = false;

  bool operator==(const Orientation&) const = default;
  Shape shown(Shape stored) const {
    return then_transposes ? Shape{stored.width, stored.height, stored.channels} : stored;
  }
};

Orientation orientation_of(const std::string& exif) {
  constexpr auto kFromCode1 = std::to_array<Orientation>({{false, false, false},
                                                          {true, false, false},
                                                          {true, true, false},
                                                          {false, true, false},
                                                          {false, false, true},
                                                          {false, true, true},
                                                          {true, true, true},
                                                          {true, false, true}});
  if (exif.empty()) return {};
  const std::string block = std::string(kExifMark) + exif;
  const std::unique_ptr<ExifData, decltype(&exif_data_unref)> data(
      exif_data_new_from_data(reinterpret_cast<const unsigned char*>(block.data()), block.size()), exif_data_unref);
  const ExifEntry* entry = data ? exif_content_get_entry(data->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION) : nullptr;
  if (entry == nullptr || entry->format != EXIF_FORMAT_SHORT || entry->size < 2) return {};
  const size_t code = exif_get_short(entry->data, exif_data_get_byte_order(data.get()));
  return code >= 1 && code <= kFromCode1.size() ? kFromCode1.at(code - 1) : Orientation{};
}

Image as_shown(const Image& stored, Orientation orientation) {
  const Shape shape = shape_of(stored);
  Image shown = make_tensor<uint8_t>(orientation.shown(shape));
  for_each_position({shape.height, shape.width, 1}, [&](Position at) {
    const int y = orientation.flips_rows ? shape.height - 1 - at.y : at.y;
    const int x = orientation.flips_columns ? shape.width - 1 - at.x : at.x;
    std::copy_n(&stored(at.y, at.x, 0), 3, orientation.then_transposes ? &shown(x, y, 0) : &shown(y, x, 0));
  });
  return shown;
}

StoredPicture decode_file(const fs::path& path, bool with_pixels) {
  const std::string bytes = read_file(path);
  return located(path.string(), [&] {
    if (bytes.starts_with("\xFF\xD8")) return decode_jpeg(bytes, with_pixels);
    require(bytes.starts_with("\x89PNG"), "not a JPEG or PNG picture");
    return decode_png(bytes, with_pixels);
  });
}

}  // namespace

Image allocate_image(int64_t width, int64_t height, int channels) {
  require(
      std::min(width, height) > 0 && std::max(width, height) <= kMaxPictureSide && width * height <= kMaxImagePixels,
      "{}x{} pixels is empty, or over the limit of {} a side and {} in all", width, height, kMaxPictureSide,
      kMaxImagePixels);
  return make_tensor<uint8_t>({static_cast<int>(height), static_cast<int>(width), channels});
}

Image read_image(const fs::path& path) {
  StoredPicture picture = decode_file(path, true);
  const Orientation orientation = orientation_of(picture.exif);
  return orientation == Orientation{} ? std::move(picture.pixels) : as_shown(picture.pixels, orientation);
}

Image to_rgb(ImageView picture) {
  Image image = make_tensor<uint8_t>({picture.shape.height, picture.shape.width, 3});
  if (picture.shape.channels == 3) {
    std::copy_n(picture.data, image.size(), image.data());
  } else {
    for (size_t i = 0; i < image.size(); ++i) image.data()[i] = picture.data[i / 3];
  }
  return image;
}

Shape image_shape(const fs::path& path) {
  const StoredPicture picture = decode_file(path, false);
  return orientation_of(picture.exif).shown(shape_of(picture.pixels));
}

void write_image(const fs::path& path, const Image& image) {
  write_file(path, extension_of(path).starts_with("jp") ? encode_jpeg(image) : encode_png(image), FileKind::picture);
}

}  // namespace goldvec
