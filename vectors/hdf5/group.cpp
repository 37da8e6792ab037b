#include "goldvec/vectors/hdf5/group.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstring>
#include <numeric>

#include "goldvec/sim/graph/graph.hpp"

namespace goldvec::hdf5 {
namespace {

/// Without time stamps, the same contents give the same file.
template <class Properties>
Properties timeless() {
  Properties properties;
  H5Pset_obj_track_times(properties.getId(), false);
  return properties;
}

H5::FileAccPropList file_access() {
  H5::FileAccPropList properties;
  // Files are never changed in place, and locks fail on many network file systems.
  H5Pset_file_locking(properties.getId(), false, true);
  return properties;
}

void write_text(const H5::H5Object& object, const char* name, std::string_view text) {
  // Fixed-length strings lie in checksummed headers; variable-length ones do not.
  H5::StrType type(H5::PredType::C_S1, std::max<size_t>(text.size(), 1));
  type.setCset(H5T_CSET_UTF8);
  type.setStrpad(H5T_STR_NULLPAD);
  object.createAttribute(name, type, H5::DataSpace()).write(type, std::string(text));
}

template <class T>
void write_numbers(const H5::H5Object& object, const char* name, std::span<const T> values, bool scalar) {
  const hsize_t count = values.size();
  const H5::Attribute attribute =
      object.createAttribute(name, element_type<T>(), scalar ? H5::DataSpace() : H5::DataSpace(1, &count));
  if (count > 0) attribute.write(element_type<T>(), values.data());
}

std::string read_text(const H5::Attribute& attribute) {
  require(attribute.getTypeClass() == H5T_STRING && attribute.getSpace().getSimpleExtentNpoints() == 1,
          "{} is not text", attribute.getName());
  std::string text;
  attribute.read(attribute.getStrType(), text);
  return text.substr(0, text.find('\0'));
}

void write_integer(const H5::H5Object& object, const char* name, int64_t value) {
  if (!std::in_range<int32_t>(value)) return write_numbers<int64_t>(object, name, {&value, 1}, true);
  const auto narrow = static_cast<int32_t>(value);
  write_numbers<int32_t>(object, name, {&narrow, 1}, true);
}

std::string record_line(std::span<const int32_t> values) { return fmt::format("{}\n", fmt::join(values, " ")); }

/// Even asking a virtual dataset for its shape may open other files.
bool is_virtual(const H5::DataSet& dataset) { return dataset.getCreatePlist().getLayout() == H5D_VIRTUAL; }

void require_filters(const H5::DSetCreatPropList& storage) {
  for (int i = 0; i < storage.getNfilters(); ++i) {
    std::array<char, 64> name{};
    const H5Z_filter_t filter =
        H5Pget_filter2(storage.getId(), i, nullptr, nullptr, nullptr, name.size(), name.data(), nullptr);
    require(H5Zfilter_avail(filter) > 0, "this HDF5 library lacks its filter, '{}'; compress it with gzip",
            printable(name.data()));
  }
}

void require_readable(const H5::DataSet& dataset) {
  const H5::DSetCreatPropList storage = dataset.getCreatePlist();
  require(!is_virtual(dataset) && storage.getExternalCount() == 0, "its data lies outside the file");
  require_filters(storage);
}

/// The number of elements, if they lie in the file and are few enough to hold.
size_t readable_count(const H5::DataSet& dataset, size_t element_bytes) {
  require_readable(dataset);
  const Dimensions dimensions = dimensions_of(dataset);
  double count = 1;
  for (const hsize_t size : dimensions) count *= static_cast<double>(size);
  require(count * static_cast<double>(element_bytes) <= kMaxNetworkElements, "{} is over the limit of {} bytes",
          fmt::join(dimensions, "x"), kMaxNetworkElements);
  return static_cast<size_t>(count);
}

/// The type in which the library gives a dataset's numbers without changing them.
NumberType number_type_of(const H5::DataSet& dataset) {
  const bool is_float = dataset.getTypeClass() == H5T_FLOAT;
  require(is_float || dataset.getTypeClass() == H5T_INTEGER, "it does not hold numbers");
  const auto bytes = static_cast<int>(std::bit_ceil(std::min<size_t>(dataset.getDataType().getSize(), 8)));
  if (is_float) return {NumberType::Kind::real, std::max(bytes, 4)};
  return NumberType::of({bytes, dataset.getIntType().getSign() != H5T_SGN_NONE});
}

}  // namespace

Dimensions dimensions_of(const H5::DataSet& dataset) {
  const H5::DataSpace space = dataset.getSpace();
  Dimensions dimensions(space.getSimpleExtentNdims());
  space.getSimpleExtentDims(dimensions.data());
  return dimensions;
}

const H5::PredType& element_type(Storage storage) {
  using Type = H5::PredType;
  const std::array signed_types{&Type::NATIVE_INT8, &Type::NATIVE_INT16, &Type::NATIVE_INT32, &Type::NATIVE_INT64};
  const std::array unsigned_types{&Type::NATIVE_UINT8, &Type::NATIVE_UINT16, &Type::NATIVE_UINT32,
                                  &Type::NATIVE_UINT64};
  return *(storage.is_signed ? signed_types : unsigned_types)
              .at(std::countr_zero(static_cast<unsigned>(storage.bytes)));
}

std::mutex& library_lock() {
  static std::mutex lock;
  H5::Exception::dontPrint();
  return lock;
}

/// Claims disk space ahead of the library, which cannot close a file once a write to it has failed.
class Writer::Room {
 public:
  explicit Room(const fs::path& path) : descriptor_(::open(path.c_str(), O_RDWR | O_CLOEXEC)) {}
  Room(const Room&) = delete;
  Room& operator=(const Room&) = delete;
  ~Room() { ::close(descriptor_); }

  void claim(uint64_t end) {
    // More than the headers that the library may be holding back.
    constexpr uint64_t kMargin = 1 << 18;
    if (end + kMargin <= claimed_) return;
    const int error =
        posix_fallocate(descriptor_, static_cast<off_t>(claimed_), static_cast<off_t>(end + 2 * kMargin - claimed_));
    require(error == 0, "cannot be written: {}", std::strerror(error));
    claimed_ = end + 2 * kMargin;
  }

  void release_beyond(uint64_t end) const {
    require(ftruncate(descriptor_, static_cast<off_t>(end)) == 0, "cannot be written");
  }

 private:
  int descriptor_;
  uint64_t claimed_ = 0;
};

Writer Writer::create(const fs::path& path) {
  Room(path).claim(0);
  H5::FileAccPropList properties = file_access();
  // The 1.8 format checksums its metadata and allows large attributes.
  properties.setLibverBounds(H5F_LIBVER_V18, H5F_LIBVER_V18);
  // Truncating an existing file would make ext4 flush all of it on close.
  fs::remove(path);
  Writer writer;
  writer.group_ = writer.file_ =
      std::make_shared<H5::H5File>(path.string(), H5F_ACC_EXCL, timeless<H5::FileCreatPropList>(), properties);
  writer.room_ = std::make_shared<Room>(path);
  return writer;
}

void Writer::close() {
  room_->claim(file_->getFileSize());
  file_->flush(H5F_SCOPE_GLOBAL);
  const hsize_t size = file_->getFileSize();
  file_->close();
  room_->release_beyond(size);
}

Writer Writer::group(const std::string& name) const {
  if (!group_) return *this;
  // The C++ API cannot pass group creation properties.
  const H5::PropList properties(H5P_GROUP_CREATE);
  H5Pset_obj_track_times(properties.getId(), false);
  const hid_t id = H5Gcreate2(group_->getId(), name.c_str(), H5P_DEFAULT, properties.getId(), H5P_DEFAULT);
  require(id >= 0, "cannot create the group {}", name);
  Writer writer = *this;
  writer.group_ = std::make_shared<H5::Group>(id);
  H5Gclose(id);
  return writer;
}

void Writer::attribute(const char* name, std::string_view text) const {
  if (group_) write_text(*group_, name, text);
  record->append(text).push_back('\n');
}

void Writer::attribute(const char* name, std::span<const int32_t> values) const {
  if (group_) write_numbers(*group_, name, values, false);
  *record += record_line(values);
}

void Writer::attribute(const char* name, int64_t value) const {
  if (group_) write_integer(*group_, name, value);
  *record += fmt::format("{}\n", value);
}

H5::DataSet Writer::reserve(const std::string& name, const H5::PredType& type, const Dimensions& dimensions) const {
  const H5::DataSpace space(static_cast<int>(dimensions.size()), dimensions.data());
  room_->claim(file_->getFileSize() + space.getSimpleExtentNpoints() * type.getSize());
  // Its place is fixed now, so that the next claim counts it.
  const auto properties = timeless<H5::DSetCreatPropList>();
  properties.setAllocTime(H5D_ALLOC_TIME_EARLY);
  return group_->createDataSet(name, type, space, properties);
}

void Writer::set_digest(const H5::DataSet& dataset, std::string_view sum) { write_text(dataset, "digest", sum); }

H5::DataSet Writer::write(const std::string& name, const H5::PredType& type, const Dimensions& dimensions,
                          const void* data) const {
  const H5::DataSpace space(static_cast<int>(dimensions.size()), dimensions.data());
  const size_t bytes = space.getSimpleExtentNpoints() * type.getSize();
  const std::string sum = digest(data, bytes);
  *record += sum + '\n';
  if (!group_) return {};
  H5::DataSet dataset = reserve(name, type, dimensions);
  if (bytes > 0) dataset.write(data, type);
  set_digest(dataset, sum);
  return dataset;
}

void Writer::annotate(const H5::DataSet& tensor, std::span<const double> scales, const NumberFormat& format) {
  write_text(tensor, "layout", "HWC");
  if (scales.empty()) return;
  const bool uniform = all_equal(scales);
  write_numbers(tensor, "scale", uniform ? scales.first(1) : scales, uniform);
  write_integer(tensor, "zero_point", format.zero_point);
  if (format.bits != format.storage().bits()) write_integer(tensor, "bits", format.bits);
}

Reader Reader::open(const fs::path& path) {
  Reader reader;
  reader.group_ =
      std::make_shared<H5::H5File>(path.string(), H5F_ACC_RDONLY, H5::FileCreatPropList::DEFAULT, file_access());
  return reader;
}

void Reader::require_member(const std::string& name) const {
  require(name.find('/') == std::string::npos && has(name), "{}/{} is missing", path_, printable(name));
  require(group_->getLinkInfo(name).type == H5L_TYPE_HARD, "{}/{} is a link, which could lead outside the file", path_,
          name);
}

Reader Reader::group(const std::string& name) const {
  require_member(name);
  Reader reader = *this;
  reader.path_ += "/" + name;
  reader.group_ = at_member(reader.path_, [&] { return std::make_shared<H5::Group>(group_->openGroup(name)); });
  return reader;
}

H5::Attribute Reader::open_attribute(const char* name) const {
  require(has_attribute(name), "{}/ has no attribute '{}'", path_, name);
  return group_->openAttribute(name);
}

void Reader::attribute(const char* name, std::string& text) const {
  text = read_text(open_attribute(name));
  *record += text + '\n';
}

void Reader::attribute(const char* name, std::vector<int32_t>& values) const {
  const H5::Attribute attribute = open_attribute(name);
  const hssize_t count = attribute.getSpace().getSimpleExtentNpoints();
  require(attribute.getTypeClass() == H5T_INTEGER && count <= kMaxSide, "{}/: '{}' is not a list of integers", path_,
          name);
  values.resize(count);
  if (count > 0) attribute.read(element_type<int32_t>(), values.data());
  *record += record_line(values);
}

void Reader::attribute(const char* name, int64_t& value) const {
  const H5::Attribute attribute = open_attribute(name);
  require(attribute.getTypeClass() == H5T_INTEGER && attribute.getSpace().getSimpleExtentNpoints() == 1,
          "{}/: '{}' is not one integer", path_, name);
  attribute.read(element_type<int64_t>(), &value);
  *record += fmt::format("{}\n", value);
}

void Reader::attribute(const char* name, int32_t& value) const {
  const auto wide = get<int64_t>(name);
  require(std::in_range<int32_t>(wide), "{}/: '{}' is too large", path_, name);
  value = static_cast<int32_t>(wide);
}

H5::DataSet Reader::open_dataset(const std::string& name) const {
  require_member(name);
  return at_member(path_ + "/" + name, [&] {
    H5::DataSet dataset = group_->openDataSet(name);
    require_readable(dataset);
    return dataset;
  });
}

Dimensions Reader::dataset(const std::string& name, IntegerArray& values, size_t rank) const {
  const H5::DataSet stored = open_dataset(name);
  const std::optional<Storage> storage =
      at_member(path_ + "/" + name, [&] { return number_type_of(stored).storage(); });
  require(storage && (storage->is_signed || storage->bytes < 8), "{}/{} has a type that goldvec does not write", path_,
          name);
  read(name, element_type(*storage), rank, [&](const Dimensions& dimensions) {
    values.resize(std::accumulate(dimensions.begin(), dimensions.end(), size_t{1}, std::multiplies{}), *storage);
    return values.data();
  });
  return dimensions_of(stored);
}

void Reader::dataset(const std::string& name, Tensor& tensor) const {
  const Shape shape = tensor.shape();
  read(name, element_type(tensor.storage()), 3, [&](const Dimensions& dimensions) {
    require(dimensions == tensor_dimensions(shape), "it is {}, but the model's is {}", fmt::join(dimensions, "x"),
            fmt::join(tensor_dimensions(shape), "x"));
    return tensor.data();
  });
}

std::map<std::string, Dimensions> Reader::list_arrays() const {
  std::vector<std::string> paths;
  // The visit follows no link but hard ones.
  const auto note = [](hid_t, const char* path, const H5L_info_t* link, void* found) -> herr_t {
    if (link->type == H5L_TYPE_HARD) static_cast<std::vector<std::string>*>(found)->emplace_back(path);
    return 0;
  };
  require(H5Lvisit(group_->getId(), H5_INDEX_NAME, H5_ITER_NATIVE, note, &paths) >= 0, "{}", kUnreadable);
  std::map<std::string, Dimensions> arrays;
  for (const std::string& path : paths) {
    if (group_->childObjType(path) != H5O_TYPE_DATASET) continue;
    const H5::DataSet dataset = group_->openDataSet(path);
    const bool is_numeric = dataset.getTypeClass() == H5T_INTEGER || dataset.getTypeClass() == H5T_FLOAT;
    if (is_numeric && !is_virtual(dataset)) arrays[path] = dimensions_of(dataset);
  }
  return arrays;
}

NumberArray Reader::read_array(const std::string& path) const {
  return at_member("/" + printable(path), [&] {
    const H5::DataSet dataset = group_->openDataSet(path);
    const NumberType type = number_type_of(dataset);
    std::string bytes(readable_count(dataset, type.bytes) * type.bytes, '\0');
    const H5::PredType& real = type.bytes == 4 ? H5::PredType::NATIVE_FLOAT : H5::PredType::NATIVE_DOUBLE;
    const std::optional<Storage> storage = type.storage();
    dataset.read(bytes.data(), storage ? element_type(*storage) : real);
    const Dimensions dimensions = dimensions_of(dataset);
    return NumberArray::owning({dimensions.begin(), dimensions.end()}, type, std::move(bytes));
  });
}

void Reader::read(const std::string& name, const H5::PredType& type, size_t rank,
                  const std::function<void*(const Dimensions&)>& allocate) const {
  require_member(name);
  at_member(path_ + "/" + name, [&] {
    const H5::DataSet dataset = group_->openDataSet(name);
    const size_t bytes = readable_count(dataset, type.getSize()) * type.getSize();
    const Dimensions dimensions = dimensions_of(dataset);
    require(dimensions.size() == rank, "expected {} dimensions", rank);
    void* data = allocate(dimensions);
    if (bytes > 0) dataset.read(data, type);
    const std::string sum = digest(data, bytes);
    require(dataset.attrExists("digest") && read_text(dataset.openAttribute("digest")) == sum, "{}", kWrongDigest);
    *record += sum + '\n';
  });
}

}  // namespace goldvec::hdf5
