// Checks a stream of outputs or sums against a goldvec `bin` export. C++14 and the standard library only, so that it
// drops into any test bench, Vitis HLS's included.
//
//   goldvec::checker::Checker checker("export/dog/002_conv.bin");
//   while (!results.empty()) checker.check(results.read());
//   return checker.finish();
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <iostream>
#include <iterator>
#include <string>
#include <type_traits>
#include <vector>

namespace goldvec {
namespace checker {

/// A whole file; empty if it cannot be read.
inline std::vector<int8_t> read_bytes(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  return {std::istreambuf_iterator<char>(file), std::istreambuf_iterator<char>()};
}

/// From the manifest: the layer's channels, rows and columns, and the file's `tile` and any `events`. With it, a
/// mismatch is reported by channel, row and column, and a layout's padding is not compared.
struct Geometry {
  size_t channels;
  size_t rows;
  size_t columns;
  size_t tile_pixels;
  size_t tile_channels;
  size_t events = 1;
};

/// From the manifest: the file's `bits`, `lane_bits` and `word_bits`.
struct Width {
  size_t bits;
  size_t lane_bits;
  size_t word_bits;
};

/// The widths of an 8-bit model, by the bytes of one element.
enum class Holds { outputs = 1, sums = 4 };

class Checker {
 public:
  Checker(const std::string& path, Geometry geometry, Width width)
      : path_(path), expected_(read_bytes(path)), geometry_(geometry), width_(width) {}

  explicit Checker(const std::string& path, Geometry geometry = {}, Holds holds = Holds::outputs)
      : Checker(path, geometry, width_of(holds)) {}

  /// The next element. A stream may be signed or unsigned, but not both. No wider value is cut to fit.
  template <class Integer, typename std::enable_if<std::is_integral<Integer>::value, int>::type = 0>
  void check(Integer value) {
    const bool is_negative = std::is_signed<Integer>::value && static_cast<int64_t>(value) < 0;
    check_next({true, is_negative, static_cast<uint64_t>(value), static_cast<double>(value)});
  }

  /// The same for a real number, or for a type such as ap_fixed. A fraction is wrong. So is a value past 53 bits,
  /// which may have lost some on its way: pass that as an integer.
  void check(double value) {
    const bool is_exact = std::abs(value) < std::ldexp(1.0, 53) && value == std::floor(value);
    if (is_exact) return check(static_cast<int64_t>(value));
    check_next({false, false, 0, value});
  }

  /// The next `count` lanes of a bus word, lowest first.
  void check_lanes(uint64_t word, size_t count) {
    has_odd_word_ = has_odd_word_ || !has_sound_width() || count == 0 || count * width_.lane_bits > 64;
    for (size_t lane = 0; lane < count && !has_odd_word_; ++lane)
      check(signed_value(word >> (lane * width_.lane_bits), width_.lane_bits));
  }

  /// The same for the next `bytes` bytes, which must be whole lanes.
  void check_word(uint64_t word, int bytes) {
    const size_t bits = 8 * static_cast<size_t>(bytes);
    const bool has_whole_lanes = has_sound_width() && bits % width_.lane_bits == 0;
    check_lanes(word, has_whole_lanes ? bits / width_.lane_bits : 0);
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

  struct Given {
    bool is_whole;
    bool is_negative;
    uint64_t bits;  ///< in two's complement
    double real;

    std::string text() const {
      if (!is_whole) return std::to_string(real);
      return is_negative ? std::to_string(static_cast<int64_t>(bits)) : std::to_string(bits);
    }
  };

  static Width width_of(Holds holds) {
    const size_t bits = 8 * static_cast<size_t>(holds);
    return {bits, bits, bits};
  }

  static uint64_t low_bits(uint64_t word, size_t count) {
    return count < 64 ? word & ((uint64_t{1} << count) - 1) : word;
  }

  static int64_t signed_value(uint64_t word, size_t bits) {
    const uint64_t sign = uint64_t{1} << (bits - 1);
    return static_cast<int64_t>((low_bits(word, bits) ^ sign) - sign);
  }

  void check_next(const Given& given) {
    const size_t slot = received_++;
    if (slot >= slots() || is_padding(slot)) return;
    const int64_t expected = signed_value(lane_at(slot), width_.bits);
    const auto pattern = static_cast<uint64_t>(expected);
    ++compared_;
    if (given.is_whole && given.is_negative == (expected < 0) && given.bits == pattern) {
      seen_signed_ = seen_signed_ || expected < 0;
    } else if (given.is_whole && !given.is_negative && given.bits == low_bits(pattern, width_.bits)) {
      seen_unsigned_ = true;
    } else if (mismatches_++ < 10) {
      std::cerr << path_ << ": " << place_of(slot) << ": expected " << expected << ", got " << given.text() << "\n";
    }
  }

  std::string why_failed() const {
    if (expected_.empty()) return "it is missing or empty";
    if (!has_sound_width() || !values_fit()) return "it does not fit the width; take that from the manifest";
    if (has_odd_word_) return "check_word takes whole elements, and at most 8 bytes at a time";
    if (received_ != slots()) return "received " + counted(received_) + ", expected " + std::to_string(slots());
    if (!geometry_fits()) return "it does not fit the geometry; take that from the manifest";
    if (mismatches_ > 0) return std::to_string(mismatches_) + " of " + counted(compared_) + " differ";
    if (seen_signed_ && seen_unsigned_) return "some values came signed and some unsigned, so one kind overflowed";
    return "";
  }

  std::string noun() const { return width_.bits == 8 ? "byte" : "value"; }
  std::string counted(size_t count) const { return std::to_string(count) + " " + noun() + "s"; }

  bool has_sound_width() const {
    const bool is_nested = 0 < width_.bits && width_.bits <= width_.lane_bits && width_.lane_bits <= width_.word_bits;
    return is_nested && width_.lane_bits <= 64 && width_.word_bits % 8 == 0;
  }

  size_t lanes() const { return width_.word_bits / width_.lane_bits; }
  size_t slots() const { return has_sound_width() ? 8 * expected_.size() / width_.word_bits * lanes() : 0; }

  uint64_t file_bits(size_t first, size_t count) const {
    uint64_t bits = 0;
    for (size_t at = first; at < first + count; at += 8 - at % 8)
      bits |= uint64_t{static_cast<uint8_t>(expected_[at / 8])} >> (at % 8) << (at - first);
    return low_bits(bits, count);
  }

  uint64_t lane_at(size_t slot) const {
    return file_bits(slot / lanes() * width_.word_bits + slot % lanes() * width_.lane_bits, width_.lane_bits);
  }

  /// A wrong width would leave some of the file's bits unread.
  bool values_fit() const {
    for (size_t slot = 0; slot < slots(); ++slot) {
      const uint64_t lane = lane_at(slot);
      const bool extends_sign = signed_value(lane, width_.lane_bits) == signed_value(lane, width_.bits);
      if (!extends_sign && lane != low_bits(lane, width_.bits)) return false;
    }
    const size_t used_bits = lanes() * width_.lane_bits;
    for (size_t word = 0; word < slots() / lanes(); ++word) {
      if (file_bits(word * width_.word_bits + used_bits, width_.word_bits - used_bits) != 0) return false;
    }
    return 8 * expected_.size() % width_.word_bits == 0;
  }

  /// Each event begins a new word.
  size_t event_slots() const { return std::max<size_t>(1, slots() / std::max<size_t>(1, geometry_.events)); }
  size_t pixels() const { return geometry_.rows * geometry_.columns; }
  size_t blocks() const { return (geometry_.channels + geometry_.tile_channels - 1) / geometry_.tile_channels; }

  /// Of one event; 0 without a geometry. It may be longer, by the end of its last bus word.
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

  bool is_past_tiles(size_t slot) const { return slot % event_slots() >= tiled_slots(); }

  bool is_padding(size_t slot) const {
    if (is_past_tiles(slot)) return false;
    const Cell cell = cell_of(slot % event_slots());
    return cell.channel >= geometry_.channels || cell.pixel >= pixels();
  }

  /// A wrong geometry would take data for padding, which an export writes as 0.
  bool geometry_fits() const {
    if (event_slots() * geometry_.events != slots() || tiled_slots() > event_slots()) return false;
    for (size_t slot = 0; slot < slots() && tiled_slots() > 0; ++slot) {
      if ((is_past_tiles(slot) || is_padding(slot)) && lane_at(slot) != 0) return false;
    }
    return true;
  }

  std::string place_of(size_t slot) const {
    if (is_past_tiles(slot)) return noun() + " " + std::to_string(slot);
    const Cell cell = cell_of(slot % event_slots());
    const std::string event = geometry_.events > 1 ? "event " + std::to_string(slot / event_slots()) + ", " : "";
    return event + "channel " + std::to_string(cell.channel) + ", row " +
           std::to_string(cell.pixel / geometry_.columns) + ", column " +
           std::to_string(cell.pixel % geometry_.columns);
  }

  std::string path_;
  std::vector<int8_t> expected_;
  Geometry geometry_;
  Width width_;
  size_t received_ = 0;
  size_t compared_ = 0;
  size_t mismatches_ = 0;
  bool has_odd_word_ = false;
  bool seen_signed_ = false;
  bool seen_unsigned_ = false;
};

}  // namespace checker
}  // namespace goldvec
