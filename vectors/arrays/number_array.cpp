#include "goldvec/vectors/arrays/number_array.hpp"

#include <Eigen/Core>
#include <cstring>
#include <fstream>
#include <numeric>

#include "goldvec/sim/support/names.hpp"

namespace goldvec {
namespace {

struct Half {
  uint16_t bits;
  operator float() const { return static_cast<float>(Eigen::numext::bit_cast<Eigen::half>(bits)); }
};

template <class Stored, class T>
void convert_from(std::string_view data, bool is_swapped, std::span<T> values) {
  for (size_t i = 0; i < values.size(); ++i) {
    std::array<char, sizeof(Stored)> bytes{};
    std::memcpy(bytes.data(), data.data() + i * bytes.size(), bytes.size());
    if (is_swapped) std::reverse(bytes.begin(), bytes.end());
    values[i] = static_cast<T>(std::bit_cast<Stored>(bytes));
  }
}

template <class T>
void convert(std::string_view data, NumberType type, std::span<T> values) {
  const auto from = [&]<class Stored>(Stored) { convert_from<Stored>(data, type.is_swapped, values); };
  if (type.kind == NumberType::Kind::real) {
    if (type.bytes == 2) return from(Half{});
    return type.bytes == 4 ? from(float{}) : from(double{});
  }
  const Storage storage{type.bytes, type.kind == NumberType::Kind::signed_integer};
  if (storage == Storage{8, false}) return from(uint64_t{});
  visit_storage(storage, from);
}

}  // namespace

NumberType NumberType::parse(std::string_view text) {
  constexpr auto kTypes = name_list("b1", "i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8", "f2", "f4", "f8");
  const std::string_view name = kTypes.at(choose(kTypes, text.substr(std::min<size_t>(1, text.size()))));
  return {static_cast<Kind>(std::string_view("iufb").find(name[0])), name[1] - '0', text[0] == '>'};
}

std::optional<Storage> NumberType::storage() const {
  if (kind == Kind::real || kind == Kind::boolean) return std::nullopt;
  return Storage{bytes, kind == Kind::signed_integer};
}

NumberArray NumberArray::owning(Sides sides, NumberType type, std::string bytes) {
  const auto fetch = [held = std::make_shared<const std::string>(std::move(bytes))](uint64_t first, size_t count,
                                                                                    std::string&) {
    return std::string_view(*held).substr(first, count);
  };
  return {std::move(sides), type, fetch};
}

NumberArray NumberArray::viewing(Sides sides, NumberType type, const void* memory) {
  const auto fetch = [memory](uint64_t first, size_t count, std::string&) {
    return std::string_view(static_cast<const char*>(memory) + first, count);
  };
  return {std::move(sides), type, fetch};
}

NumberArray NumberArray::in_file(Sides sides, NumberType type, const fs::path& path, uint64_t offset) {
  // The file is opened for each read, since a job may have more files than a process can hold open.
  const auto fetch = [path, offset](uint64_t first, size_t count, std::string& spare) {
    spare.resize(count);
    std::ifstream file(path, std::ios::binary);
    file.seekg(static_cast<std::streamoff>(offset + first));
    require(file.read(spare.data(), std::ssize(spare)).good(), "it cannot be read, or has changed meanwhile");
    return std::string_view(spare);
  };
  return {std::move(sides), type, fetch};
}

size_t NumberArray::size() const { return std::accumulate(sides_.begin(), sides_.end(), size_t{1}, std::multiplies{}); }

template <class T>
void NumberArray::read(size_t first, std::span<T> values) const {
  std::string spare;
  if (!values.empty()) convert(bytes(first, values.size(), spare), type_, values);
}

template void NumberArray::read(size_t, std::span<float>) const;
template void NumberArray::read(size_t, std::span<double>) const;
template void NumberArray::read(size_t, std::span<int64_t>) const;
template void NumberArray::read(size_t, std::span<uint8_t>) const;

void NumberArray::read_integers(size_t first, std::span<int64_t> values) const {
  if (type_.kind != NumberType::Kind::real) {
    read(first, values);
    for (const int64_t value : values) {
      require(value >= 0 || type_.kind == NumberType::Kind::signed_integer, "{} is too large",
              static_cast<uint64_t>(value));
    }
    return;
  }
  std::vector<double> reals(values.size());
  read<double>(first, reals);
  for (size_t i = 0; i < reals.size(); ++i) {
    require(reals[i] == std::floor(reals[i]) && std::abs(reals[i]) < 0x1p63, "{} is not a whole number", reals[i]);
    values[i] = static_cast<int64_t>(reals[i]);
  }
}

}  // namespace goldvec
