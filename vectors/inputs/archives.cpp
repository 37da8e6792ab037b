// Files of several arrays: HDF5 and NumPy's npz.

#include <minizip/unzip.h>

#include "goldvec/sim/graph/graph.hpp"
#include "goldvec/vectors/hdf5/group.hpp"
#include "goldvec/vectors/inputs/arrays.hpp"

namespace goldvec {
namespace {

using SidesByName = std::map<std::string, std::vector<size_t>>;

/// `name` starts with '/', and the keys of `arrays` do not.
std::string choose_array(const SidesByName& arrays, const std::string& name, const ShapeTest& fits) {
  std::vector<std::string> held;
  std::vector<std::string> chosen;
  for (const auto& [place, sides] : arrays) {
    if (held.size() < 8) held.push_back(fmt::format("/{} ({})", printable(place), fmt::join(sides, "x")));
    if (name.empty() ? fits(sides) : name == "/" + place) chosen.push_back(place);
  }
  require(chosen.size() == 1, "{}; name one as FILE:/PATH. It holds: {}",
          !name.empty() ? "it has no array " + printable(name)
                        : counted(std::ssize(chosen), "array") + " in it would fit the network's input",
          fmt::join(held, ", "));
  return chosen[0];
}

class ZipFile {
 public:
  explicit ZipFile(const fs::path& path) : zip_(unzOpen64(path.c_str()), unzClose) {
    require(zip_ != nullptr, "not an npz file, or a damaged one");
  }

  /// Each visit may read the member whose name it gets.
  void for_each_member(const std::function<void(const std::string&)>& visit) {
    for (int status = unzGoToFirstFile(zip_.get()); status == UNZ_OK; status = unzGoToNextFile(zip_.get())) {
      std::array<char, 1024> name{};
      require_sound(unzGetCurrentFileInfo64(zip_.get(), &member_, name.data(), name.size() - 1, nullptr, 0, nullptr,
                                            0) == UNZ_OK);
      visit(name.data());
    }
  }

  /// Up to `limit` bytes of the current member. Its checksum is tested if that is all of it.
  std::string read(uint64_t limit) {
    std::string bytes(std::min<uint64_t>(limit, member_.uncompressed_size), '\0');
    require_sound(unzOpenCurrentFile(zip_.get()) == UNZ_OK);
    require_sound(unzReadCurrentFile(zip_.get(), bytes.data(), bytes.size()) == std::ssize(bytes));
    require_sound(unzCloseCurrentFile(zip_.get()) == UNZ_OK);
    return bytes;
  }

  std::string read_whole() {
    require(member_.uncompressed_size <= kMaxNetworkElements, "an array is over the limit of {} bytes",
            kMaxNetworkElements);
    return read(kMaxNetworkElements);
  }

 private:
  static void require_sound(bool is_sound) { require(is_sound, "the npz file is damaged"); }

  std::unique_ptr<void, decltype(&unzClose)> zip_;
  unz_file_info64 member_{};
};

}  // namespace

StoredArray read_hdf5_array(const fs::path& path, const std::string& name, const ShapeTest& fits) {
  return hdf5::access(path, hdf5::kUnreadable, [&] {
    const hdf5::Reader file = hdf5::Reader::open(path);
    SidesByName arrays;
    for (const auto& [place, dimensions] : file.list_arrays())
      arrays[place].assign(dimensions.begin(), dimensions.end());
    StoredArray array;
    array.type =
        file.read_array(choose_array(arrays, name, fits), [&](const hdf5::Dimensions& dimensions, size_t count) {
          array.dimensions.assign(dimensions.begin(), dimensions.end());
          array.values.resize(count);
          return array.values.data();
        });
    return array;
  });
}

StoredArray read_npz_array(const fs::path& path, const std::string& name, const ShapeTest& fits) {
  constexpr std::string_view kSuffix = ".npy";
  constexpr uint64_t kLongestHeader = 1 << 16;
  return located(path.string(), [&] {
    ZipFile zip(path);
    SidesByName arrays;
    zip.for_each_member([&](const std::string& member) {
      if (member.ends_with(kSuffix))
        arrays[member.substr(0, member.size() - kSuffix.size())] = read_npy_header(zip.read(kLongestHeader)).dimensions;
    });
    const std::string chosen = choose_array(arrays, name, fits).append(kSuffix);
    StoredArray array;
    zip.for_each_member([&](const std::string& member) {
      if (member == chosen) array = read_npy<float>(zip.read_whole());
    });
    return array;
  });
}

}  // namespace goldvec
