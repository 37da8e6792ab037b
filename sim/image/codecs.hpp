// The picture formats. Only image.cpp needs these.
#pragma once

#include "goldvec/sim/image/image.hpp"

namespace goldvec {

struct StoredPicture {
  Image pixels;      ///< as stored; uninitialised if only the size was asked for
  std::string exif;  ///< from its TIFF header on; empty if the file has none
};

/// Rejects an empty or oversized picture.
Image allocate_image(int64_t width, int64_t height, int channels);

inline constexpr std::string_view kExifMark{"Exif\0\0", 6};

StoredPicture decode_jpeg(std::string_view bytes, bool with_pixels);
StoredPicture decode_png(std::string_view bytes, bool with_pixels);
std::string encode_jpeg(const Image& image);
std::string encode_png(const Image& image);

}  // namespace goldvec
