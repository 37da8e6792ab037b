#include <png.h>

#include <cstring>

#include "goldvec/sim/image/codecs.hpp"

namespace goldvec {

/// libpng's one-call reader would apply gamma, which Darknet does not.
StoredPicture decode_png(std::string_view bytes, bool with_pixels) {
  struct Reader {
    png_structp png = png_create_read_struct(
        PNG_LIBPNG_VER_STRING, nullptr,
        [](png_structp, png_const_charp message) { reject("damaged PNG: {}", message); },
        [](png_structp, png_const_charp) {});
    png_infop info = png_create_info_struct(png);
    ~Reader() { png_destroy_read_struct(&png, &info, nullptr); }
  } reader;
  png_set_read_fn(reader.png, &bytes, [](png_structp png, png_bytep out, size_t count) {
    auto& rest = *static_cast<std::string_view*>(png_get_io_ptr(png));
    if (count > rest.size()) png_error(png, "the file is cut short");
    std::memcpy(out, rest.data(), count);
    rest.remove_prefix(count);
  });
  // Its own limit would call a large picture damaged.
  png_set_user_limits(reader.png, PNG_UINT_31_MAX, PNG_UINT_31_MAX);
  png_read_info(reader.png, reader.info);
  Image image =
      allocate_image(png_get_image_width(reader.png, reader.info), png_get_image_height(reader.png, reader.info), 3);
  png_uint_32 exif_size = 0;
  png_bytep exif_bytes = nullptr;
  png_get_eXIf_1(reader.png, reader.info, &exif_size, &exif_bytes);
  const std::string exif(exif_bytes, exif_bytes + exif_size);
  if (!with_pixels) return {std::move(image), exif};
  for (const auto transform : {png_set_expand, png_set_strip_16, png_set_strip_alpha, png_set_gray_to_rgb})
    transform(reader.png);
  std::vector<png_bytep> rows;
  for (size_t y = 0; y < image.shape(0); ++y) rows.push_back(&image(y, 0, 0));
  png_read_image(reader.png, rows.data());
  return {std::move(image), exif};
}

std::string encode_png(const Image& image) {
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.height = static_cast<png_uint_32>(image.shape(0));
  png.width = static_cast<png_uint_32>(image.shape(1));
  png.format = PNG_FORMAT_RGB;
  png_alloc_size_t size = PNG_IMAGE_PNG_SIZE_MAX(png);
  std::string bytes(size, '\0');
  if (png_image_write_to_memory(&png, bytes.data(), &size, 0, image.data(), 0, nullptr) == 0)
    reject("cannot encode a PNG: {}", png.message);
  bytes.resize(size);
  return bytes;
}

}  // namespace goldvec
