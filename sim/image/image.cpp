#include "goldvec/sim/image/image.hpp"

#include <png.h>
#include <turbojpeg.h>

#include <cstring>
#include <memory>

namespace goldvec {
namespace {

using JpegHandle = std::unique_ptr<void, decltype(&tjDestroy)>;

constexpr int64_t kMaxPictureSide = 1 << 20;

Image allocate_image(int64_t width, int64_t height, int channels) {
  require(
      std::min(width, height) > 0 && std::max(width, height) <= kMaxPictureSide && width * height <= kMaxImagePixels,
      "{}x{} pixels is empty, or over the limit of {} a side and {} in all", width, height, kMaxPictureSide,
      kMaxImagePixels);
  return make_tensor<uint8_t>({static_cast<int>(height), static_cast<int>(width), channels});
}

/// Complaints about files that cameras and editors write, and whose pixels are whole.
bool is_harmless(std::string_view message) {
  constexpr auto kHarmless = name_list("extraneous bytes", "unknown JFIF revision", "Invalid SOS parameters",
                                       "Could not determine subsampling");
  return std::any_of(kHarmless.begin(), kHarmless.end(),
                     [&](std::string_view words) { return message.find(words) != std::string_view::npos; });
}

/// Steps over the segments, since a thumbnail in one has an end marker of its own.
bool has_end_marker(std::string_view jpeg) {
  const auto byte = [&](size_t at) -> size_t { return at < jpeg.size() ? static_cast<uint8_t>(jpeg[at]) : 0; };
  for (size_t at = 2; (at = jpeg.find('\xFF', at)) != std::string_view::npos;) {
    const size_t marker = byte(at + 1);
    if (marker == 0xD9) return true;
    const bool has_length = marker >= 0xC0 && marker != 0xFF && (marker < 0xD0 || marker > 0xD8);
    at += has_length ? 2 + 256 * byte(at + 2) + byte(at + 3) : 1;
  }
  return false;
}

Image decode_jpeg(std::string_view bytes, bool with_pixels) {
  const JpegHandle jpeg(tjInitDecompress(), tjDestroy);
  const auto check = [&](int status) {
    if (status == 0) return;
    const std::string_view message = tjGetErrorStr2(jpeg.get());
    require(is_harmless(message), "damaged JPEG: {}", message);
    // libjpeg words only its first warning, which would hide one that it made up the rest of the picture.
    require(has_end_marker(bytes), "damaged JPEG: the file is cut short");
  };
  const auto* data = reinterpret_cast<const unsigned char*>(bytes.data());
  int width = 0;
  int height = 0;
  int subsampling = 0;
  int colours = 0;
  check(tjDecompressHeader3(jpeg.get(), data, bytes.size(), &width, &height, &subsampling, &colours));
  const bool inks = colours == TJCS_CMYK || colours == TJCS_YCCK;
  Image decoded = allocate_image(width, height, inks ? 4 : 3);
  if (!with_pixels) return decoded;
  check(tjDecompress2(jpeg.get(), data, bytes.size(), decoded.data(), width, 0, height, inks ? TJPF_CMYK : TJPF_RGB,
                      TJFLAG_ACCURATEDCT | TJFLAG_LIMITSCANS));
  if (!inks) return decoded;
  // JPEG files store inks inverted, so a colour is its ink times the key.
  Image image = allocate_image(width, height, 3);
  for_each_position(shape_of(image), [&](Position at) {
    image(at.y, at.x, at.channel) =
        static_cast<uint8_t>((decoded(at.y, at.x, at.channel) * decoded(at.y, at.x, 3) + 127) / 255);
  });
  return image;
}

/// libpng's one-call reader would apply gamma, which Darknet does not.
Image decode_png(std::string_view bytes, bool with_pixels) {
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
  if (!with_pixels) return image;
  for (const auto transform : {png_set_expand, png_set_strip_16, png_set_strip_alpha, png_set_gray_to_rgb})
    transform(reader.png);
  std::vector<png_bytep> rows;
  for (size_t y = 0; y < image.shape(0); ++y) rows.push_back(&image(y, 0, 0));
  png_read_image(reader.png, rows.data());
  return image;
}

std::string encode_jpeg(const Image& image) {
  constexpr int kQuality = 92;
  const JpegHandle jpeg(tjInitCompress(), tjDestroy);
  const Shape shape = shape_of(image);
  auto size = tjBufSize(shape.width, shape.height, TJSAMP_444);
  std::string bytes(size, '\0');
  auto* out = reinterpret_cast<unsigned char*>(bytes.data());
  if (tjCompress2(jpeg.get(), image.data(), shape.width, 0, shape.height, TJPF_RGB, &out, &size, TJSAMP_444, kQuality,
                  TJFLAG_NOREALLOC) != 0) {
    reject("cannot encode a JPEG: {}", tjGetErrorStr2(jpeg.get()));
  }
  bytes.resize(size);
  return bytes;
}

Image decode_file(const fs::path& path, bool with_pixels) {
  const std::string bytes = read_file(path);
  return located(path.string(), [&] {
    if (bytes.starts_with("\xFF\xD8")) return decode_jpeg(bytes, with_pixels);
    require(bytes.starts_with("\x89PNG"), "not a JPEG or PNG picture");
    return decode_png(bytes, with_pixels);
  });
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

}  // namespace

Image read_image(const fs::path& path) { return decode_file(path, true); }

Shape image_shape(const fs::path& path) { return shape_of(decode_file(path, false)); }

void write_image(const fs::path& path, const Image& image) {
  write_file(path, extension_of(path).starts_with("jp") ? encode_jpeg(image) : encode_png(image));
}

}  // namespace goldvec
