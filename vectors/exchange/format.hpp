#pragma once

#include <optional>
#include <span>

#include "goldvec/sim/support/files.hpp"
#include "goldvec/sim/support/names.hpp"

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

inline constexpr size_t kMaxDumpValues = size_t{1} << 28;

inline void require_dump_size(size_t values) {
  require(values <= kMaxDumpValues, "it is over the limit of {} values", kMaxDumpValues);
}

/// What a dump holds, in order.
struct Values {
  static constexpr int32_t kUnknown = INT32_MIN;

  std::vector<int32_t> values;  ///< kUnknown where a simulator printed x or z
  size_t per_word = 1;          ///< the last word may hold padding
  bool raw_bytes = false;       ///< bit patterns, 0 to 255, that say nothing of their sign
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
  Values (*read)(std::string_view contents, const Bus&);
};

namespace formats {
extern const Format npy, bin, hex, coe, c, plio;
}

inline constexpr std::array kFormats{&formats::npy, &formats::bin, &formats::hex,
                                     &formats::coe, &formats::c,   &formats::plio};

/// By the file's extension; null if it is none of ours.
const Format* format_of(const fs::path& path);

/// Rejects a width or byte order that `format` cannot have.
void validate(const Format& format, const Bus& bus);

/// The array's bytes in whole bus words, each from its lowest byte to its highest.
std::string pack_words(const Array& array, const Bus& bus);

/// Blanks out `//`, `#` and `/* */` comments, keeping the lines.
std::string without_comments(std::string_view text);

}  // namespace goldvec
