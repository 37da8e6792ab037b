// Raw bytes, as memory holds them.

#include "goldvec/vectors/exchange/format.hpp"

namespace goldvec {
namespace {

Values read_bin(std::string_view contents, const Bus& bus) {
  require_dump_size(contents.size());
  const auto* bytes = reinterpret_cast<const uint8_t*>(contents.data());
  Values result{{bytes, bytes + contents.size()}, static_cast<size_t>(bus.bits.value_or(8) / 8), true};
  const auto word = static_cast<ptrdiff_t>(result.per_word);
  for (auto first = result.values.begin(); bus.order == ByteOrder::big && result.values.end() - first >= word;
       first += word)
    std::reverse(first, first + word);
  return result;
}

}  // namespace

const Format formats::bin{"bin", "bin raw", 8, true, pack_words, read_bin};

}  // namespace goldvec
