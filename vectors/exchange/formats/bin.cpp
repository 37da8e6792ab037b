// Raw bytes, as memory holds them.

#include "goldvec/vectors/exchange/format.hpp"

namespace goldvec {
namespace {

DumpContents read_bin(std::string_view contents, const ReadRequest&) {
  require_dump_size(contents.size());
  return DumpContents::of(
      {.kind = Words::Kind::patterns, .bytes = {contents.begin(), contents.end()}, .is_memory = true});
}

}  // namespace

const Format formats::bin{"bin", "bin raw", 8, true, pack_words, read_bin};

}  // namespace goldvec
