#pragma once

#include <H5Cpp.h>

#include <map>
#include <memory>
#include <mutex>

#include "goldvec/sim/support/files.hpp"
#include "goldvec/sim/support/names.hpp"
#include "goldvec/sim/support/progress.hpp"
#include "goldvec/sim/tensor/tensor.hpp"
#include "goldvec/vectors/arrays/digest.hpp"
#include "goldvec/vectors/arrays/number_array.hpp"

/// Typed, checked access to HDF5. Writer and Reader have the same calls, so one description serves both directions.
namespace goldvec::hdf5 {

using Dimensions = std::vector<hsize_t>;

const H5::PredType& element_type(Storage storage);

template <class T>
const H5::PredType& element_type() {
  if constexpr (std::is_same_v<T, double>) return H5::PredType::NATIVE_DOUBLE;
  return element_type({sizeof(T), std::is_signed_v<T>});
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

inline Dimensions tensor_dimensions(Shape shape) {
  return {static_cast<hsize_t>(shape.height), static_cast<hsize_t>(shape.width), static_cast<hsize_t>(shape.channels)};
}

Dimensions dimensions_of(const H5::DataSet& dataset);

/// Names the member in any error, the library's too.
template <class Action>
decltype(auto) at_member(const std::string& path, Action action) {
  return located(path, [&] {
    try {
      return action();
    } catch (const H5::Exception& error) {
      reject("it is damaged, or too new for this HDF5 library ({})", error.getDetailMsg());
    }
  });
}

inline constexpr std::string_view kWrongDigest =
    "the contents do not match their digest; the file is damaged or was edited";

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
  /// Stored in 32 bits if it fits.
  void attribute(const char* name, int64_t value) const;
  template <NamedEnum E>
  void attribute(const char* name, E value) const {
    attribute(name, name_of(value));
  }

  template <class T>
  void dataset(const std::string& name, const std::vector<T>& values) const {
    write(name, element_type<T>(), {values.size()}, values.data());
  }

  template <class T, size_t kRank>
  H5::DataSet dataset(const std::string& name, const xt::xtensor<T, kRank>& values) const {
    return write(name, element_type<T>(), Dimensions(values.shape().begin(), values.shape().end()), values.data());
  }

  H5::DataSet dataset(const std::string& name, const IntegerArray& values, const Dimensions& dimensions) const {
    return write(name, element_type(values.storage()), dimensions, values.data());
  }

  /// A dataset whose values and digest are still to be written.
  H5::DataSet reserve(const std::string& name, const H5::PredType& type, const Dimensions& dimensions) const;
  static void set_digest(const H5::DataSet& dataset, std::string_view sum);

  /// Notes on a tensor how to read it. They repeat the model, for people who open the file by hand.
  static void annotate(const H5::DataSet& tensor, std::span<const double> scales, const NumberFormat& format);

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
  void attribute(const char* name, int64_t& value) const;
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
  void dataset(const std::string& name, std::vector<T>& values) const {
    read(name, element_type<T>(), 1, [&](const Dimensions& dimensions) {
      values.resize(dimensions[0]);
      return values.data();
    });
  }

  template <class T, size_t kRank>
  void dataset(const std::string& name, xt::xtensor<T, kRank>& values) const {
    read(name, element_type<T>(), kRank, [&](const Dimensions& dimensions) {
      std::array<size_t, kRank> shape{};
      std::copy(dimensions.begin(), dimensions.end(), shape.begin());
      values.resize(shape);
      return values.data();
    });
  }

  /// Integers in the storage that the file gives them. Returns their dimensions.
  Dimensions dataset(const std::string& name, IntegerArray& values, size_t rank) const;
  /// Integers in the tensor's own storage, which must have its shape too.
  void dataset(const std::string& name, Tensor& tensor) const;

  /// A dataset whose data lies in the file, for reading in parts.
  H5::DataSet open_dataset(const std::string& name) const;
  const std::string& path() const { return path_; }

  /// For files that are not ours: the path and shape of every dataset of numbers that the file itself holds.
  std::map<std::string, Dimensions> list_arrays() const;
  /// Reads one of those.
  NumberArray read_array(const std::string& path) const;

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
