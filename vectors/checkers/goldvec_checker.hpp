// Checks a stream of bytes against a goldvec `bin` export. C++14 and the standard library only, so that it drops into
// any test bench, Vitis HLS's included.
//
//   goldvec::checker::Checker checker("export/dog/002_conv.bin");
//   while (!results.empty()) checker.check(results.read());
//   return checker.finish();
#pragma once

#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>
#include <vector>

namespace goldvec {
namespace checker {

/// A whole file; empty if it cannot be read.
inline std::vector<int8_t> read_bytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
}

/// From the manifest: the layer's channels, rows and columns, and the file's `tile`. With it, a mismatch is reported
/// by channel, row and column, and a layout's padding is not compared.
struct Geometry {
  size_t channels;
  size_t rows;
  size_t columns;
  size_t tile_pixels;
  size_t tile_channels;
};

class Checker {
 public:
  explicit Checker(const std::string& path, Geometry geometry = {})
      : path_(path), expected_(read_bytes(path)), geometry_(geometry) {}

  /// The next byte, signed or not.
  void check(int value) {
    const size_t slot = received_++;
    if (slot >= expected_.size()) return;
    const bool is_byte = value >= -128 && value <= 255;
    if (is_byte && static_cast<int8_t>(value) == expected_[slot]) return;
    const std::string place = place_of(slot);
    if (place.empty()) return;
    if (mismatches_++ < 10)
      std::cerr << path_ << ": " << place << ": expected " << int{expected_[slot]} << ", got " << value << "\n";
  }

  /// The next `bytes` bytes of a bus word, lowest first.
  void check_word(uint64_t word, int bytes) {
    for (int i = 0; i < bytes; ++i) check(static_cast<int8_t>(word >> (8 * i)));
  }

  /// Prints the verdict and returns what `main` should: 0 only if there was data, all of it came, and all was right.
  int finish() const {
    if (expected_.empty()) {
      std::cerr << "FAIL: " << path_ << " is missing or empty\n";
    } else if (received_ != expected_.size()) {
      std::cerr << "FAIL: " << path_ << ": received " << received_ << " bytes, expected " << expected_.size() << "\n";
    } else if (mismatches_ > 0) {
      std::cerr << "FAIL: " << path_ << ": " << mismatches_ << " of " << received_ << " bytes differ\n";
    } else {
      std::cout << "PASS: " << path_ << ": " << received_ << " bytes\n";
      return 0;
    }
    return 1;
  }

 private:
  /// Empty for padding.
  std::string place_of(size_t slot) const {
    const Geometry& g = geometry_;
    if (g.channels * g.rows * g.columns * g.tile_pixels * g.tile_channels == 0) return "byte " + std::to_string(slot);
    const size_t tile = slot / (g.tile_pixels * g.tile_channels);
    const size_t blocks = (g.channels + g.tile_channels - 1) / g.tile_channels;
    const size_t pixel = tile / blocks * g.tile_pixels + slot / g.tile_channels % g.tile_pixels;
    const size_t channel = tile % blocks * g.tile_channels + slot % g.tile_channels;
    // Padding never fills a whole row of tiles, but for the end of the last bus word.
    const bool past_the_tiles = tile / blocks * g.tile_pixels >= g.rows * g.columns;
    if (past_the_tiles) return "byte " + std::to_string(slot);
    if (channel >= g.channels || pixel >= g.rows * g.columns) return "";
    return "channel " + std::to_string(channel) + ", row " + std::to_string(pixel / g.columns) + ", column " +
           std::to_string(pixel % g.columns);
  }

  std::string path_;
  std::vector<int8_t> expected_;
  Geometry geometry_;
  size_t received_ = 0;
  size_t mismatches_ = 0;
};

}  // namespace checker
}  // namespace goldvec
