// Checks a stream of outputs or sums against a goldvec `bin` export. C++14 and the standard library only, so that it
// drops into any test bench, Vitis HLS's included.
//
//   goldvec::checker::Checker checker("export/dog/002_conv.bin");
//   while (!results.empty()) checker.check(results.read());
//   return checker.finish();
#pragma once

#include <cmath>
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

/// The bytes of one element of the file.
enum class Holds { outputs = 1, sums = 4 };

class Checker {
 public:
  explicit Checker(const std::string& path, Geometry geometry = {}, Holds holds = Holds::outputs)
      : path_(path), expected_(read_bytes(path)), geometry_(geometry), element_bytes_(static_cast<size_t>(holds)) {}

  /// The next element. A stream may be signed or unsigned, but not both. No wider value or fraction is cut to fit.
  void check(double value) {
    const size_t slot = received_++;
    if (slot >= slots() || is_padding(slot)) return;
    const auto half_range = static_cast<double>(int64_t{1} << (8 * element_bytes_ - 1));
    const int32_t expected = expected_at(slot);
    ++compared_;
    if (value == expected) {
      seen_signed_ = seen_signed_ || expected < 0;
    } else if (expected < 0 && value == expected + 2 * half_range) {
      seen_unsigned_ = true;
    } else if (mismatches_++ < 10) {
      std::cerr << path_ << ": " << place_of(slot) << ": expected " << expected << ", got " << text_of(value) << "\n";
    }
  }

  /// The next `bytes` bytes of a bus word, lowest first.
  void check_word(uint64_t word, int bytes) {
    const auto size = static_cast<size_t>(bytes);
    if (size == 0 || size > sizeof word || size % element_bytes_ != 0) {
      has_odd_word_ = true;
      return;
    }
    for (size_t i = 0; i < size; i += element_bytes_) check(lowest_element(word >> (8 * i)));
  }

  /// Prints the verdict and returns what `main` should: 0 only if there was data, all of it came, and all was right.
  int finish() const {
    const std::string failure = why_failed();
    if (!failure.empty()) {
      std::cerr << "FAIL: " << path_ << ": " << failure << "\n";
      return 1;
    }
    std::cout << "PASS: " << path_ << ": " << counted(compared_) << "\n";
    return 0;
  }

 private:
  struct Cell {
    size_t pixel;
    size_t channel;
  };

  std::string why_failed() const {
    if (expected_.empty()) return "it is missing or empty";
    if (has_odd_word_) return "check_word takes whole elements, and at most 8 bytes at a time";
    if (received_ != slots()) return "received " + counted(received_) + ", expected " + std::to_string(slots());
    if (!geometry_fits()) return "it does not fit the geometry; take that from the manifest";
    if (mismatches_ > 0) return std::to_string(mismatches_) + " of " + counted(compared_) + " differ";
    if (seen_signed_ && seen_unsigned_) return "some values came signed and some unsigned, so one kind overflowed";
    return "";
  }

  std::string counted(size_t count) const { return std::to_string(count) + (element_bytes_ == 1 ? " bytes" : " sums"); }

  static std::string text_of(double value) {
    const bool is_whole = std::abs(value) < 1e18 && value == std::floor(value);
    return is_whole ? std::to_string(static_cast<int64_t>(value)) : std::to_string(value);
  }

  size_t slots() const { return expected_.size() / element_bytes_; }

  int32_t lowest_element(uint64_t bits) const {
    return element_bytes_ == 1 ? int32_t{static_cast<int8_t>(bits)} : static_cast<int32_t>(bits);
  }

  int32_t expected_at(size_t slot) const {
    uint64_t bits = 0;
    for (size_t i = 0; i < element_bytes_; ++i)
      bits |= uint64_t{static_cast<uint8_t>(expected_[slot * element_bytes_ + i])} << (8 * i);
    return lowest_element(bits);
  }

  size_t pixels() const { return geometry_.rows * geometry_.columns; }
  size_t blocks() const { return (geometry_.channels + geometry_.tile_channels - 1) / geometry_.tile_channels; }

  /// 0 without a geometry. The file may be longer, by the end of its last bus word.
  size_t tiled_slots() const {
    const Geometry& g = geometry_;
    if (g.channels * pixels() * g.tile_pixels * g.tile_channels == 0) return 0;
    return (pixels() + g.tile_pixels - 1) / g.tile_pixels * g.tile_pixels * blocks() * g.tile_channels;
  }

  Cell cell_of(size_t slot) const {
    const Geometry& g = geometry_;
    const size_t tile = slot / (g.tile_pixels * g.tile_channels);
    return {tile / blocks() * g.tile_pixels + slot / g.tile_channels % g.tile_pixels,
            tile % blocks() * g.tile_channels + slot % g.tile_channels};
  }

  bool is_padding(size_t slot) const {
    if (slot >= tiled_slots()) return false;
    const Cell cell = cell_of(slot);
    return cell.channel >= geometry_.channels || cell.pixel >= pixels();
  }

  /// A wrong geometry would take data for padding, which an export writes as 0.
  bool geometry_fits() const {
    if (expected_.size() % element_bytes_ != 0 || tiled_slots() > slots()) return false;
    for (size_t slot = 0; slot < slots() && tiled_slots() > 0; ++slot) {
      if ((slot >= tiled_slots() || is_padding(slot)) && expected_at(slot) != 0) return false;
    }
    return true;
  }

  std::string place_of(size_t slot) const {
    if (slot >= tiled_slots()) return (element_bytes_ == 1 ? "byte " : "sum ") + std::to_string(slot);
    const Cell cell = cell_of(slot);
    return "channel " + std::to_string(cell.channel) + ", row " + std::to_string(cell.pixel / geometry_.columns) +
           ", column " + std::to_string(cell.pixel % geometry_.columns);
  }

  std::string path_;
  std::vector<int8_t> expected_;
  Geometry geometry_;
  size_t element_bytes_;
  size_t received_ = 0;
  size_t compared_ = 0;
  size_t mismatches_ = 0;
  bool has_odd_word_ = false;
  bool seen_signed_ = false;
  bool seen_unsigned_ = false;
};

}  // namespace checker
}  // namespace goldvec
