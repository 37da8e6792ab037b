#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "goldvec/sim/support/files.hpp"
#include "goldvec/sim/tensor/integer_array.hpp"

namespace goldvec {

/// How a file or NumPy stores each number.
struct NumberType {
  enum class Kind { signed_integer, unsigned_integer, real, boolean };

  Kind kind = Kind::real;
  int bytes = 4;
  bool is_swapped = false;  ///< its bytes are in the other order

  bool operator==(const NumberType&) const = default;
  static NumberType of(Storage storage) {
    return {storage.is_signed ? Kind::signed_integer : Kind::unsigned_integer, storage.bytes};
  }
  /// From NumPy's spelling, such as "<f4".
  static NumberType parse(std::string_view text);
  /// Of integers. Unlike a tensor's, it may be unsigned at 8 bytes.
  std::optional<Storage> storage() const;
};

/// A file of up to this size is simply read whole.
inline constexpr uint64_t kSmallFileBytes = 4 << 20;

/// Numbers in C order, which may stay in their file until they are read. Any thread may read them.
class NumberArray {
 public:
  using Sides = std::vector<size_t>;

  NumberArray() = default;
  static NumberArray owning(Sides sides, NumberType type, std::string bytes);
  /// The caller keeps the memory alive.
  static NumberArray viewing(Sides sides, NumberType type, const void* memory);
  /// From `offset` to the end of the file.
  static NumberArray in_file(Sides sides, NumberType type, const fs::path& path, uint64_t offset);

  const Sides& sides() const { return sides_; }
  NumberType type() const { return type_; }
  size_t size() const;

  /// Converts `values.size()` of them. T is float, double, int64_t or uint8_t.
  template <class T>
  void read(size_t first, std::span<T> values) const;

  template <class T>
  std::vector<T> all() const {
    std::vector<T> values(size());
    read<T>(0, values);
    return values;
  }

  /// Rejects any that is not a whole number of 64 bits.
  void read_integers(size_t first, std::span<int64_t> values) const;

  /// Their memory as it is stored. `spare` holds it if it comes from a file.
  std::string_view bytes(size_t first, size_t count, std::string& spare) const {
    return fetch_(uint64_t{first} * type_.bytes, count * type_.bytes, spare);
  }

 private:
  using Fetch = std::function<std::string_view(uint64_t first_byte, size_t bytes, std::string& spare)>;

  NumberArray(Sides sides, NumberType type, Fetch fetch)
      : sides_(std::move(sides)), type_(type), fetch_(std::move(fetch)) {}

  Sides sides_{0};
  NumberType type_;
  Fetch fetch_;
};

}  // namespace goldvec
