#pragma once

#include <flatbuffers/flatbuffers.h>

#include <vector>

#include "goldvec/sim/support/error.hpp"

namespace goldvec::importing {

/// A FlatBuffers table whose fields are read by number, each checked against the file first. One that is absent has
/// every field at its default.
class FlatTable {
 public:
  static FlatTable root(std::string_view file) { return FlatTable(file, nullptr).follow(0); }

  explicit operator bool() const { return table_ != nullptr; }

  template <class T>
  T get(int field, T usual = {}) const {
    if (table_ == nullptr) return usual;
    check(table_->VerifyField<T>(verifier(), slot(field), sizeof(T)));
    return table_->GetField<T>(slot(field), usual);
  }

  template <class T>
  std::vector<T> list(int field) const {
    const std::string_view stored = bytes(field, sizeof(T));
    std::vector<T> values(stored.size() / sizeof(T));
    std::copy(stored.begin(), stored.end(), reinterpret_cast<char*>(values.data()));
    return values;
  }

  /// Of a string, or of a vector whose elements have `size` bytes.
  std::string_view bytes(int field, size_t size = 1) const {
    const uint8_t* start = pointer(field);
    if (start == nullptr) return {};
    check(verifier().VerifyVectorOrString(start, size));
    return {reinterpret_cast<const char*>(start) + kWord,
            flatbuffers::ReadScalar<flatbuffers::uoffset_t>(start) * size};
  }

  FlatTable table(int field) const { return {file_, pointer(field)}; }

  std::vector<FlatTable> tables(int field) const {
    const std::string_view offsets = bytes(field, kWord);
    std::vector<FlatTable> result;
    for (size_t at = 0; at < offsets.size(); at += kWord) result.push_back(follow(offsets.data() - file_.data() + at));
    return result;
  }

 private:
  static constexpr size_t kWord = sizeof(flatbuffers::uoffset_t);

  FlatTable(std::string_view file, const uint8_t* start)
      : file_(file), table_(reinterpret_cast<const flatbuffers::Table*>(start)) {
    flatbuffers::Verifier checker = verifier();
    check(start == nullptr || checker.VerifyTableStart(start));
  }

  static void check(bool is_sound) { require(is_sound, "not a TFLite file, or a damaged one"); }
  static flatbuffers::voffset_t slot(int field) { return static_cast<flatbuffers::voffset_t>(4 + 2 * field); }
  const uint8_t* base() const { return reinterpret_cast<const uint8_t*>(file_.data()); }
  flatbuffers::Verifier verifier() const { return {base(), file_.size()}; }

  FlatTable follow(size_t at) const {
    const size_t distance = verifier().VerifyOffset(at);
    check(distance != 0);
    return {file_, base() + at + distance};
  }

  const uint8_t* pointer(int field) const {
    if (table_ == nullptr) return nullptr;
    check(table_->VerifyOffset(verifier(), slot(field)));
    return table_->GetPointer<const uint8_t*>(slot(field));
  }

  std::string_view file_;
  const flatbuffers::Table* table_;
};

}  // namespace goldvec::importing
