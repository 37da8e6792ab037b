#pragma once

#include <H5Cpp.h>

#include <map>
#include <memory>
#include <mutex>

#include "goldvec/sim/support/files.hpp"
#include "goldvec/sim/support/names.hpp"
#include "goldvec/sim/support/progress.hpp"
#include "goldvec/sim/tensor/tensor.hpp"

/// Typed, checked access to HDF5. Writer and Reader have the same calls, so one description serves both directions.
namespace goldvec::hdf5 {

using Dimensions = std::vector<hsize_t>;

/// XXH3-64 as 16 hexadecimal digits.
std::string digest(const void* data, size_t bytes);

/// The type of elements in memory. Raw bytes are signed or not as their tensor says.
template <class T>
const H5::PredType& element_type(bool is_signed = true) {
  if constexpr (std::is_same_v<T, int8_t>) return is_signed ? H5::PredType::NATIVE_INT8 : H5::PredType::NATIVE_UINT8;
  if constexpr (std::is_same_v<T, uint8_t>) return H5::PredType::NATIVE_UINT8;
  if constexpr (std::is_same_v<T, int32_t>) return H5::PredType::NATIVE_INT32;
  if constexpr (std::is_same_v<T, double>) return H5::PredType::NATIVE_DOUBLE;
}

inline constexpr std::string_view kUnreadable = "not an HDF5 file, or one that is damaged or too new for this library";

std::mutex& library_lock();

/// Runs `action` alone in the library, whose C++ API is not thread-safe, and names the file in any error.
template <class Action>
decltype(auto) access(const fs::path& path, std::string_view failure, Action&& action) {
  // Python's listener takes the GIL, whose holder may be waiting here to close a file.
  const ProgressListener no_callbacks = ProgressListener::deaf();
  const std::scoped_lock lock(library_lock());
  return located(path.string(), [&]() -> decltype(auto) {
    try {
      return std::forward<Action>(action)();
    } catch (const H5::Exception& error) {
      reject("{} ({})", failure, error.getDetailMsg());
    }
  });
}

/// An open file or group. `record` gathers every value that passes through it and its subgroups, for the model digest.
/// One that has no file only does that.
class Writer {
 public:
  static Writer create(const fs::path& path);
  Writer group(const std::string& name) const;
  /// Closes the file, reporting what a destructor could not. Subgroups must be gone.
  void close();

  void attribute(const char* name, std::string_view text) const;
  void attribute(const char* name, std::span<const int32_t> values) const;
  void attribute(const char* name, int32_t value) const;
  template <NamedEnum E>
  void attribute(const char* name, E value) const {
    attribute(name, name_of(value));
  }

  template <class T>
  void dataset(const std::string& name, const std::vector<T>& values, bool is_signed = true) const {
    write(name, element_type<T>(is_signed), {values.size()}, values.data());
  }

  template <class T, size_t kRank>
  H5::DataSet dataset(const std::string& name, const xt::xtensor<T, kRank>& values, bool is_signed = true) const {
    return write(name, element_type<T>(is_signed), Dimensions(values.shape().begin(), values.shape().end()),
                 values.data());
  }

  /// Notes on a tensor how to read it. They repeat the model, for people who open the file by hand.
  static void annotate(const H5::DataSet& tensor, std::span<const double> scales, int32_t zero_point);

  std::shared_ptr<std::string> record = std::make_shared<std::string>();

 private:
  H5::DataSet write(const std::string& name, const H5::PredType& type, const Dimensions& dimensions,
                    const void* data) const;

  class Room;

  std::shared_ptr<H5::Group> group_;
  std::shared_ptr<H5::H5File> file_;
  std::shared_ptr<Room> room_;
};

class Reader {
 public:
  static Reader open(const fs::path& path);
  Reader group(const std::string& name) const;
  bool has(const std::string& name) const { return group_->nameExists(name); }
  bool has_attribute(const char* name) const { return group_->attrExists(name); }

  void attribute(const char* name, std::string& text) const;
  void attribute(const char* name, std::vector<int32_t>& values) const;
  void attribute(const char* name, int32_t& value) const;
  void attribute(const char* name, bool& value) const { value = get<int32_t>(name) != 0; }
  template <NamedEnum E>
  void attribute(const char* name, E& value) const {
    value = located(name, [&] { return parse_name<E>(get<std::string>(name)); });
  }

  template <class T>
  T get(const char* name) const {
    T value{};
    attribute(name, value);
    return value;
  }

  template <class T>
  void dataset(const std::string& name, std::vector<T>& values, bool is_signed = true) const {
    read(name, element_type<T>(is_signed), 1, [&](const Dimensions& dimensions) {
      values.resize(dimensions[0]);
      return values.data();
    });
  }

  template <class T, size_t kRank>
  void dataset(const std::string& name, xt::xtensor<T, kRank>& values, bool is_signed = true) const {
    read(name, element_type<T>(is_signed), kRank, [&](const Dimensions& dimensions) {
      std::array<size_t, kRank> shape{};
      std::copy(dimensions.begin(), dimensions.end(), shape.begin());
      values.resize(shape);
      return values.data();
    });
  }

  /// For files that are not ours: the path and shape of every dataset of numbers that the file itself holds.
  std::map<std::string, Dimensions> list_arrays() const;
  /// Reads one of those as floats. Returns "i1" or "u1" if it is stored as bytes.
  std::string read_array(const std::string& path,
                         const std::function<float*(const Dimensions&, size_t)>& allocate) const;

  std::shared_ptr<std::string> record = std::make_shared<std::string>();

 private:
  void require_member(const std::string& name) const;
  H5::Attribute open_attribute(const char* name) const;
  void read(const std::string& name, const H5::PredType& type, size_t rank,
            const std::function<void*(const Dimensions&)>& allocate) const;

  std::shared_ptr<H5::Group> group_;
  std::string path_;
};

}  // namespace goldvec::hdf5
