#pragma once

#include <optional>
#include <span>

#include "goldvec/sim/support/files.hpp"
#include "goldvec/vectors/exchange/words.hpp"

namespace goldvec {

/// `little` puts a bus word's first element in its lowest bits.
enum class ByteOrder { little, big };
constexpr auto names(ByteOrder) { return name_list("little", "big"); }

/// How elements share a bus word.
struct Bus {
  std::optional<int> bits{};  ///< if absent, the format's default when writing, and what the file shows when reading
  ByteOrder order = ByteOrder::little;
};

enum class ElementType { int8, uint8, int32 };
constexpr auto names(ElementType) { return name_list("int8", "uint8", "int32"); }

/// What an export writes to one file.
struct Array {
  std::string identifier;  ///< letters, digits and '_'
  ElementType type;
  std::vector<size_t> dimensions;
  std::span<const std::byte> bytes;

  size_t element_bytes() const { return type == ElementType::int32 ? 4 : 1; }
  size_t size() const { return bytes.size() / element_bytes(); }
  /// 0 past the end, which pads the last word.
  int32_t at(size_t index) const;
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
  /// `bus.bits` is set, and at least one element wide.
  std::string (*write)(const Array&, const Bus& bus);
  DumpContents (*read)(std::string_view contents, const ReadRequest&);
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

/// The array's bytes in whole bus words, each from its lowest byte to its highest.
std::string pack_words(const Array& array, const Bus& bus);

}  // namespace goldvec
