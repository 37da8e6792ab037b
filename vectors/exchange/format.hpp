#pragma once

#include <optional>
#include <span>

#include "goldvec/sim/support/files.hpp"
#include "goldvec/sim/tensor/integer_array.hpp"
#include "goldvec/vectors/exchange/words.hpp"

namespace goldvec {

/// `little` puts a bus word's first element in its lowest bits.
enum class ByteOrder { little, big };
constexpr auto names(ByteOrder) { return name_list("little", "big"); }

/// How many bits each value takes in a word: all of its storage, or only its own.
enum class Lanes { padded, tight };
constexpr auto names(Lanes) { return name_list("padded", "tight"); }

/// How elements share a bus word. What is absent has its default when writing, and is what the file shows when reading.
struct Bus {
  std::optional<int> bits{};
  ByteOrder order = ByteOrder::little;
  std::optional<Lanes> lanes{};
};

/// One array's words. Any bits above the last whole lane are 0.
struct WordShape {
  int bits;
  int lane_bits;
  ByteOrder order = ByteOrder::little;

  size_t lanes() const { return bits / lane_bits; }
  size_t bytes() const { return ceil_div(bits, 8); }
};

/// What a file says of its array before the values.
struct ArrayHeading {
  std::string identifier;  ///< letters, digits and '_'
  Storage storage;
  std::vector<size_t> dimensions;
  size_t size;
};

/// What the user said of a file, besides its bus.
struct ReadRequest {
  bool format_is_stated = false;  ///< it then fixes the radix, which an extension only suggests
  std::string column{};           ///< a label, a heading or a number from 1
  bool wants_everything = false;  ///< see DumpContents
};

struct Format {
  std::string_view name;
  /// Exports use the first.
  std::string_view extensions;
  /// 0 for a format without bus words.
  int default_bus_bits;
  bool has_byte_order;
  std::string (*heading)(const ArrayHeading&);
  /// The next part of the array, in whole words.
  std::string (*write)(const IntegerArray& values, const WordShape& word, bool is_last);
  DumpContents (*read)(std::string_view contents, const ReadRequest&);

  /// The words in which it writes values of `format`.
  WordShape word_shape(const Bus& bus, const NumberFormat& format) const;
};

namespace formats {
extern const Format npy, bin, hex, binary, coe, c, plio;
}

inline constexpr std::array kFormats{&formats::npy, &formats::bin, &formats::hex, &formats::binary,
                                     &formats::coe, &formats::c,   &formats::plio};

/// By the file's extension; null if it is none of ours. A file with none, such as ModelSim's transcript, is text.
const Format* format_of(const fs::path& path);

/// Rejects a width that no bus has.
void validate_bus_bits(int bits);

/// Rejects a width or byte order in which `format` cannot be written.
void validate(const Format& format, const Bus& bus);

/// Whole words, each from its lowest byte to its highest.
std::string pack_words(const IntegerArray& values, const WordShape& word);

inline std::string no_heading(const ArrayHeading&) { return ""; }

}  // namespace goldvec
