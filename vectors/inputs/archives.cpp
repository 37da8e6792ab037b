// Files of several arrays: HDF5 and NumPy's npz.

#include <minizip/unzip.h>

#include "goldvec/sim/graph/graph.hpp"
#include "goldvec/vectors/hdf5/group.hpp"
#include "goldvec/vectors/inputs/arrays.hpp"
#include "goldvec/vectors/inputs/input_array.hpp"

namespace goldvec {
namespace {

using SidesByName = std::map<std::string, std::vector<size_t>>;

/// The keys of `arrays` do not start with '/'.
std::string choose_array(const SidesByName& arrays, const ArrayChoice& choice) {
  const auto is_wanted = [&](const std::string& place, std::span<const size_t> sides) {
    if (!choice.path.empty()) return choice.path == "/" + place;
    return choice.is_only_input ? InputArray::fits(sides, choice.spec) : choice.spec.is_named(place);
  };
  std::vector<std::string> held;
  std::vector<std::string> chosen;
  for (const auto& [place, sides] : arrays) {
    if (held.size() < 8) held.push_back(fmt::format("/{} ({})", printable(place), fmt::join(sides, "x")));
    if (is_wanted(place, sides)) chosen.push_back(place);
  }
  if (chosen.size() == 1) return chosen[0];
  const std::string wanted = choice.path.empty() ? choice.spec.name : printable(choice.path);
  const bool goes_by_shape = choice.path.empty() && choice.is_only_input;
  reject("{}; name one as FILE:/PATH. It holds: {}",
         goes_by_shape ? counted(std::ssize(chosen), "array") + " in it would fit the network's input"
                       : "it has no array " + wanted,
         fmt::join(held, ", "));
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

NumberArray read_hdf5_array(const fs::path& path, const ArrayChoice& choice) {
  return hdf5::access(path, hdf5::kUnreadable, [&] {
    const hdf5::Reader file = hdf5::Reader::open(path);
    SidesByName arrays;
    for (const auto& [place, dimensions] : file.list_arrays())
      arrays[place].assign(dimensions.begin(), dimensions.end());
    return file.read_array(choose_array(arrays, choice));
  });
}

NumberArray read_npz_array(const fs::path& path, const ArrayChoice& choice) {
  constexpr std::string_view kSuffix = ".npy";
  constexpr uint64_t kLongestHeader = 1 << 16;
  return located(path.string(), [&] {
    ZipFile zip(path);
    SidesByName arrays;
    zip.for_each_member([&](const std::string& member) {
      if (member.ends_with(kSuffix))
        arrays[member.substr(0, member.size() - kSuffix.size())] = read_npy_header(zip.read(kLongestHeader)).sides;
    });
    const std::string chosen = choose_array(arrays, choice).append(kSuffix);
    NumberArray array;
    zip.for_each_member([&](const std::string& member) {
      if (member == chosen) array = parse_npy(zip.read_whole());
    });
    return array;
  });
}

}  // namespace goldvec
