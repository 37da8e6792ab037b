// Raw bytes, as memory holds them.

#include <cmath>
#include <cstring>

#include "goldvec/vectors/exchange/format.hpp"

namespace goldvec {
namespace {

/// Integers of any width almost never look like floats of an everyday size.
bool looks_like_float32(std::string_view contents) {
  bool has_number = false;
  for (size_t at = 0; at + sizeof(float) <= contents.size(); at += sizeof(float)) {
    float value = 0;
    std::memcpy(&value, &contents[at], sizeof value);
    if (value != 0 && !(std::abs(value) > 1e-12F && std::abs(value) < 1e10F)) return false;
    has_number = has_number || value != 0;
  }
  return has_number && contents.size() % sizeof(float) == 0;
}

std::string write_bin(const IntegerArray& values, const WordShape& word, bool) { return pack_words(values, word); }

DumpContents read_bin(std::string_view contents, const ReadRequest&) {
  require_dump_size(contents.size());
  DumpContents dump =
      DumpContents::of({.kind = Words::Kind::patterns, .bytes = {contents.begin(), contents.end()}, .is_memory = true});
  if (!looks_like_float32(contents)) return dump;
  std::vector<float> floats(contents.size() / sizeof(float));
  std::memcpy(floats.data(), contents.data(), contents.size());
  dump.series[0].notations.push_back(Words::of_reals({floats.begin(), floats.end()}, 24));
  return dump;
}

}  // namespace

const Format formats::bin{"bin", "bin raw", 8, true, no_heading, write_bin, read_bin};

}  // namespace goldvec
