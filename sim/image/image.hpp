#pragma once

#include "goldvec/sim/support/files.hpp"
#include "goldvec/sim/support/names.hpp"
#include "goldvec/sim/tensor/tensor.hpp"

namespace goldvec {

/// RGB pixels.
using Image = Hwc<uint8_t>;

inline constexpr auto kImageExtensions = name_list("jpg", "jpeg", "png");
inline constexpr int64_t kMaxImagePixels = int64_t{1} << 28;

/// Reads a JPEG or PNG file, told apart by content. As in Darknet, pixels come as stored: alpha, gamma, colour
/// profiles and EXIF orientation are ignored, and 16-bit samples keep their high byte.
Image read_image(const fs::path& path);

/// JPEG if the name says so, else PNG.
void write_image(const fs::path& path, const Image& image);

std::string encode_png(const Image& image);

}  // namespace goldvec
