#include "goldvec/vectors/exchange/format.hpp"

#include <cstring>

#include "goldvec/sim/support/integers.hpp"

namespace goldvec {

int32_t Array::at(size_t index) const {
  if (index >= size()) return 0;
  if (type != ElementType::int32)
    return type == ElementType::int8 ? static_cast<int8_t>(bytes[index]) : static_cast<int32_t>(bytes[index]);
  int32_t value = 0;
  std::memcpy(&value, &bytes[index * sizeof value], sizeof value);
  return value;
}

const Format* format_of(const fs::path& path) {
  if (!path.has_extension()) return &formats::plio;
  for (const Format* format : kFormats) {
    const std::vector<std::string_view> extensions = split(format->extensions, " ");
    if (std::count(extensions.begin(), extensions.end(), extension_of(path)) > 0) return format;
  }
  return nullptr;
}

void validate_bus_bits(int bits) {
  require(bits > 0 && bits <= 4096 && bits % 8 == 0, "a bus has 8 to 4096 bits, in whole bytes");
}

void validate(const Format& format, const Bus& bus) {
  require(bus.order == ByteOrder::little || format.has_byte_order,
          "{} lists its values in order, so it has no byte order", format.name);
  if (!bus.bits) return;
  require(format.default_bus_bits > 0, "{} has no bus words, so it has no bus width", format.name);
  validate_bus_bits(*bus.bits);
  require(&format != &formats::plio || *bus.bits == 32 || *bus.bits == 64 || *bus.bits == 128,
          "a PLIO has 32, 64 or 128 bits");
}

std::string pack_words(const Array& array, const Bus& bus) {
  const size_t word = bus.bits.value() / 8;
  const size_t element = array.element_bytes();
  std::string packed(reinterpret_cast<const char*>(array.bytes.data()), array.bytes.size());
  packed.resize(round_up(packed.size(), word));
  for (char* first = packed.data(); bus.order == ByteOrder::big && first != packed.data() + packed.size();
       first += word) {
    for (size_t i = 0; i < word / element / 2; ++i)
      std::swap_ranges(first + i * element, first + (i + 1) * element, first + word - (i + 1) * element);
  }
  return packed;
}

}  // namespace goldvec
