#include "goldvec/vectors/arrays/npy.hpp"
#include "goldvec/vectors/exchange/format.hpp"

namespace goldvec {
namespace {

std::string npy_heading(const ArrayHeading& array) { return npy_header(array.storage, array.dimensions); }

std::string write_npy(const IntegerArray& values, const WordShape& word, bool) { return pack_words(values, word); }

DumpContents read_npy(std::string_view contents, const ReadRequest&) {
  return DumpContents::of(Words::of(parse_npy(contents)));
}

}  // namespace

const Format formats::npy{"npy", "npy", 0, false, npy_heading, write_npy, read_npy};

}  // namespace goldvec
