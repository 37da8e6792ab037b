// libjpeg makes up whatever a damaged file lacks, and only warns. So every warning is heard here, not just the first.

#include <cstdio>
// jpeglib.h needs FILE to be declared first.
#include <jpeglib.h>
// It names the warnings.
#include <jerror.h>

#include "goldvec/sim/image/codecs.hpp"

namespace goldvec {
namespace {

constexpr int kExifMarker = JPEG_APP0 + 1;

[[noreturn]] void reject_jpeg(j_common_ptr jpeg) {
  std::array<char, JMSG_LENGTH_MAX> message{};
  jpeg->err->format_message(jpeg, message.data());
  reject("{} JPEG: {}", jpeg->is_decompressor != 0 ? "damaged" : "cannot encode a", message.data());
}

void on_jpeg_message(j_common_ptr jpeg, int level) {
  // Cameras and editors write files with these flaws, whose pixels are whole.
  constexpr std::array kHarmless{JWRN_EXTRANEOUS_DATA, JWRN_JFIF_MAJOR, JWRN_NOT_SEQUENTIAL};
  const bool is_warning = level < 0;
  if (is_warning && std::count(kHarmless.begin(), kHarmless.end(), jpeg->err->msg_code) == 0) reject_jpeg(jpeg);
}

/// A small progressive file could otherwise ask for hours of work.
void limit_scans(j_common_ptr jpeg) {
  constexpr int kMostScans = 500;
  require(reinterpret_cast<j_decompress_ptr>(jpeg)->input_scan_number <= kMostScans,
          "the JPEG is over the limit of {} scans", kMostScans);
}

/// libjpeg's state for decoding or encoding, whose errors are thrown.
template <class State>
struct JpegCodec : State {
  jpeg_error_mgr errors{};

  JpegCodec() : State{} {
    this->err = jpeg_std_error(&errors);
    errors.error_exit = reject_jpeg;
    errors.emit_message = on_jpeg_message;
  }
  JpegCodec(const JpegCodec&) = delete;
  JpegCodec& operator=(const JpegCodec&) = delete;
  ~JpegCodec() { jpeg_destroy(reinterpret_cast<j_common_ptr>(static_cast<State*>(this))); }
};

/// A file that ends neatly between two of its scans draws no warning.
bool has_every_scan(const jpeg_decompress_struct& jpeg) {
  for (int component = 0; component < jpeg.num_components; ++component) {
    if (jpeg.comp_info[component].quant_table == nullptr) return false;
    if (jpeg.progressive_mode == 0) continue;
    const int* missing_bits = jpeg.coef_bits[component];
    if (std::count(missing_bits, missing_bits + DCTSIZE2, 0) < DCTSIZE2) return false;
  }
  return true;
}

std::string exif_of(const jpeg_decompress_struct& jpeg) {
  for (jpeg_saved_marker_ptr marker = jpeg.marker_list; marker != nullptr; marker = marker->next) {
    const std::string_view data(reinterpret_cast<const char*>(marker->data), marker->data_length);
    if (data.starts_with(kExifMark)) return std::string(data.substr(kExifMark.size()));
  }
  return "";
}

/// JPEG files store inks inverted, so a colour is its ink times the key.
Image colours_of_inks(const Image& inks) {
  Image image = make_tensor<uint8_t>({shape_of(inks).height, shape_of(inks).width, 3});
  for_each_position(shape_of(image), [&](Position at) {
    image(at.y, at.x, at.channel) =
        static_cast<uint8_t>((inks(at.y, at.x, at.channel) * inks(at.y, at.x, 3) + 127) / 255);
  });
  return image;
}

}  // namespace

StoredPicture decode_jpeg(std::string_view bytes, bool with_pixels) {
  jpeg_progress_mgr progress{};
  progress.progress_monitor = limit_scans;
  JpegCodec<jpeg_decompress_struct> jpeg;
  jpeg_create_decompress(&jpeg);
  jpeg.progress = &progress;
  jpeg_mem_src(&jpeg, reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size());
  jpeg_save_markers(&jpeg, kExifMarker, 0xFFFF);
  jpeg_read_header(&jpeg, TRUE);
  const bool has_inks = with_pixels && jpeg.out_color_space == JCS_CMYK;
  StoredPicture picture{allocate_image(jpeg.image_width, jpeg.image_height, has_inks ? 4 : 3), exif_of(jpeg)};
  if (!with_pixels) return picture;
  jpeg.out_color_space = has_inks ? JCS_CMYK : JCS_RGB;
  jpeg_start_decompress(&jpeg);
  require(has_every_scan(jpeg), "damaged JPEG: some of its scans are missing");
  while (jpeg.output_scanline < jpeg.output_height) {
    JSAMPROW row = &picture.pixels(jpeg.output_scanline, 0, 0);
    jpeg_read_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_decompress(&jpeg);
  if (has_inks) picture.pixels = colours_of_inks(picture.pixels);
  return picture;
}

std::string encode_jpeg(const Image& image) {
  constexpr int kQuality = 92;
  struct Buffer {
    unsigned char* bytes = nullptr;
    unsigned long size = 0;
    ~Buffer() { std::free(bytes); }
  } buffer;
  JpegCodec<jpeg_compress_struct> jpeg;
  jpeg_create_compress(&jpeg);
  jpeg_mem_dest(&jpeg, &buffer.bytes, &buffer.size);
  jpeg.image_height = shape_of(image).height;
  jpeg.image_width = shape_of(image).width;
  jpeg.input_components = 3;
  jpeg.in_color_space = JCS_RGB;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, kQuality, TRUE);
  // Colour at full resolution keeps thin boxes sharp.
  jpeg.comp_info[0].h_samp_factor = 1;
  jpeg.comp_info[0].v_samp_factor = 1;
  jpeg_start_compress(&jpeg, TRUE);
  while (jpeg.next_scanline < jpeg.image_height) {
    auto* row = const_cast<JSAMPROW>(&image(jpeg.next_scanline, 0, 0));
    jpeg_write_scanlines(&jpeg, &row, 1);
  }
  jpeg_finish_compress(&jpeg);
  return {buffer.bytes, buffer.bytes + buffer.size};
}

}  // namespace goldvec
